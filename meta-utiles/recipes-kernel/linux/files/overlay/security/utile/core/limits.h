/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tiles: limits and tuning. Those that user space relies on are in the UAPI header.
 */
#ifndef _SECURITY_UTILE_CORE_LIMITS_H
#define _SECURITY_UTILE_CORE_LIMITS_H

#include <uapi/linux/utile.h>

#define UTILE_ACCESS_RIGHTS		(UTILE_READ | UTILE_WRITE | UTILE_EXEC)
#define UTILE_ALL_RIGHTS		(UTILE_ACCESS_RIGHTS | UTILE_ALLOC | UTILE_OWN | \
					 UTILE_MEMBER | UTILE_CALL)
#define UTILE_NR_OPTIONS		(UTILE_OPT_LOCKDOWN + 1)
#define UTILE_NR_TALLIES		(UTILE_TALLY_POLICY_MISSING + 1)

/* Defaults of the sysctls. */
#define UTILE_DEFAULT_MAX_TILES		16384
/* With its headroom, one user stays below the limit of all. */
#define UTILE_USER_RAM_PERCENT		66
#define UTILE_UNPRIVILEGED_RAM_PERCENT	80

/* Pages of stacks and heaps may go past a limit by this part of it. */
#define UTILE_HEADROOM_DIVISOR		8

/* Records in the event ring. */
#define UTILE_EVENTS_MAX		256

/*
 * Bytes in an event's line, and in the part of it that gives the site. That has
 * three paths, which escaping can make four times as long; longer ones are left out.
 */
#define UTILE_EVENT_LINE_MAX		4096
#define UTILE_SITE_MAX			(UTILE_EVENT_LINE_MAX - 512)
#define UTILE_PATH_MAX			256

/* Libraries in a line of the file "programs". */
#define UTILE_LIBRARIES_MAX		1024

/* Grants in a chain, grants behind one hold, and views with a hold on one tile. */
#define UTILE_GRANT_DEPTH_MAX		16
#define UTILE_SHARES_MAX		64
#define UTILE_VIEWS_MAX			64

/* Nested signal handlers with a level of locks each. */
#define UTILE_FRAMES_MAX		15

/* Holds that a thread finds without a search. A power of two. */
#define UTILE_RECENT_HOLDS		16

/* Bytes in one set of the monitor's rules. Its offsets have 16 bits. */
#define UTILE_RULES_SIZE_MAX		32768

/* Destinations that an audit remembers having recorded. A power of two. */
#define UTILE_AUDITED_MAX		64

/* Freed holds that a process keeps for its next threads. */
#define UTILE_SPARE_HOLDS_MAX		32

#endif /* _SECURITY_UTILE_CORE_LIMITS_H */
