/* SPDX-License-Identifier: MIT */
/* The thread that talks to the dashboard. */
#ifndef UPLINK_H
#define UPLINK_H

#include <stdbool.h>

#include "config.h"

void uplink_start(const struct config *config);

/* Says that there may be something to send. Harmless if the thread was not started. */
void uplink_wake(void);

bool uplink_is_connected(void);

#endif /* UPLINK_H */
