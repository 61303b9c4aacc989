/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_VIOLATION_H
#define _SECURITY_UTILE_VIOLATION_H

#include <linux/utile.h>

#include "events.h"
#include "tile.h"

enum utile_fault_result utile_violation(struct utile_space *space, struct utile_tile *tile,
					unsigned long addr, unsigned int access, bool user,
					enum utile_cause cause);

#endif /* _SECURITY_UTILE_VIOLATION_H */
