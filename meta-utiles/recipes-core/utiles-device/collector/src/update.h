/* SPDX-License-Identifier: MIT */
/*
 * Stands between the dashboard's offers and the installer, which runs as root and trusts only a
 * bundle's signature. For the uplink's thread alone.
 */
#ifndef UPDATE_H
#define UPDATE_H

#include "api.h"

/* Returns the installer's status as a report has it, or NULL if there is no installer. */
json_object *update_status(void);

/* Whether the status has moved on enough since update_status() to be worth a report. */
bool update_has_news(void);

/* Asks the installer for @offer, unless that is empty, under way or has been tried. */
void update_take(const struct dashboard *dashboard, const struct offer *offer);

#endif /* UPDATE_H */
