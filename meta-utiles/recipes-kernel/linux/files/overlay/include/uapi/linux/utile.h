/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Tiles: memory that is private to chosen threads of a process.
 *
 * Every operation is prctl(PR_UTILE, op, a, b, c). Arguments that an operation
 * does not use must be zero. A kernel without tiles answers EINVAL.
 */
#ifndef _UAPI_LINUX_UTILE_H
#define _UAPI_LINUX_UTILE_H

#include <linux/types.h>

#define PR_UTILE		0x5554494c	/* "UTIL" */

/* Grows by one whenever a release adds to this file. */
#define UTILE_ABI_VERSION	1

/*				   a		b		c	result  */
#define UTILE_OP_VERSION	0  /*					version */
#define UTILE_OP_CREATE		1  /* name or 0				id      */
#define UTILE_OP_KILL		2  /* id					*/
#define UTILE_OP_LOCK		3  /* id					*/
#define UTILE_OP_UNLOCK		4  /* id				state   */
#define UTILE_OP_GET		5  /* id				state   */
#define UTILE_OP_MAP		6  /* id	map_attr	size		*/
#define UTILE_OP_UNMAP		7  /* id	address		length		*/
#define UTILE_OP_PROTECT	8  /* id	PROT_*				*/
#define UTILE_OP_TRANSFER	9  /* caps	count		tid		*/
#define UTILE_OP_REVOKE		10 /* caps	count		tid		*/
#define UTILE_OP_OFFER		11 /* caps	count				*/
#define UTILE_OP_SET_NAME	12 /* id	name				*/
#define UTILE_OP_GET_NAME	13 /* id	buffer		size		*/
#define UTILE_OP_STATS		14 /* stats_attr size				*/

/* Rights. The first three have the values of PROT_READ, _WRITE and _EXEC. */
#define UTILE_READ		0x01
#define UTILE_WRITE		0x02
#define UTILE_EXEC		0x04
#define UTILE_ALLOC		0x08
#define UTILE_OWN		0x10

/*
 * A state is the caller's view of a tile as it was before the call: its rights,
 * whether it had the tile unlocked, and the tile's protection. Ignore other bits.
 */
#define UTILE_STATE_RIGHTS	0x0fff
#define UTILE_STATE_UNLOCKED	0x1000
#define UTILE_STATE_PROT_SHIFT	16
#define UTILE_STATE_PROT	(7 << UTILE_STATE_PROT_SHIFT)

/* In place of a tid, for UTILE_OP_REVOKE. */
#define UTILE_SELF		0
#define UTILE_OTHER_THREADS	(-1)

/* Bytes in a name, with its terminator. */
#define UTILE_NAME_MAX		32

/* Capabilities in one call. */
#define UTILE_CAPS_MAX		1024

/**
 * struct utile_cap_attr - rights on one tile
 * @id: the tile
 * @rights: UTILE_READ and so on
 */
struct utile_cap_attr {
	__s32 id;
	__u32 rights;
};

/**
 * struct utile_map_attr - argument of UTILE_OP_MAP; may grow at its end
 * @addr: a hint or 0 on the way in, the mapping's address on the way out
 * @len: bytes to map, rounded up to whole pages
 * @prot: PROT_NONE, or PROT_READ with PROT_WRITE, PROT_EXEC or both
 * @flags: must be 0
 */
struct utile_map_attr {
	__aligned_u64 addr;
	__aligned_u64 len;
	__u32 prot;
	__u32 flags;
};

/**
 * struct utile_stats_attr - counters of the calling process; may grow at its end
 * @tiles: live tiles
 * @mapped_bytes: memory mapped in them
 * @resident_bytes: the part of it that has been touched
 * @hits: unlocks that found their tile in a domain
 * @misses: times that a tile had to be loaded into a domain
 * @evictions: misses that took the domain from another tile
 * @mode_switches: times that a tile changed hands between threads with
 *	different rights
 * @violations: accesses that were denied
 */
struct utile_stats_attr {
	__aligned_u64 tiles;
	__aligned_u64 mapped_bytes;
	__aligned_u64 resident_bytes;
	__aligned_u64 hits;
	__aligned_u64 misses;
	__aligned_u64 evictions;
	__aligned_u64 mode_switches;
	__aligned_u64 violations;
};

#endif /* _UAPI_LINUX_UTILE_H */
