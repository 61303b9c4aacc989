/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tiles: what the back end for page tables adds to the structures in core/.
 */
#ifndef _SECURITY_UTILE_TABLES_BACKEND_STATE_H
#define _SECURITY_UTILE_TABLES_BACKEND_STATE_H

#include <linux/maple_tree.h>
#include <linux/types.h>

#include <asm/utile-tables.h>

/* The largest empty region that a tile keeps for its next mapping. */
#define UTILE_HW_SPARE_SIZE	(2 * UTILE_SLOT_SIZE)

/**
 * struct utile_hw_space - the slots of a process
 * @stale: a hold has been withdrawn since the last flush; under the space's lock
 * @ceiling: slots are sought downwards from here; constant
 * @slots: those that are reserved, by number; under the space's mutex
 */
struct utile_hw_space {
	bool stale;
	unsigned long ceiling;
	struct maple_tree slots;
};

/**
 * struct utile_slot - all that a lock or an unlock needs to know of a slot
 * @next: the tile's next, in any of its regions; under the space's lock
 * @addr: constant
 * @descriptor: what links it with all access; constant
 */
struct utile_slot {
	struct utile_slot *next;
	unsigned long addr;
	pmdval_t descriptor;
};

/**
 * struct utile_hw_tile - the slots of a tile
 * @slots: the first, or NULL; under the space's lock
 */
struct utile_hw_tile {
	struct utile_slot *slots;
};

/**
 * struct utile_hw_region - a run of whole slots
 * @leaves: the last-level table of each, which mm->pgd never links; constant
 * @mm: constant
 * @slots: an array; constant
 */
struct utile_hw_region {
	pte_t **leaves;
	struct mm_struct *mm;
	struct utile_slot *slots;
};

/**
 * struct utile_step - two tags that differ by one change to what a thread can reach
 * @from: before the change, or 0
 * @to: after it
 */
struct utile_step {
	u64 from;
	u64 to;
};

/**
 * struct utile_hw_thread - what a thread has open
 * @open: its holds that are open, the newest first
 * @confinement: the closing of ordinary memory
 * @root: unused until the thread first opens a tile
 *
 * Under the space's lock.
 */
struct utile_hw_thread {
	struct hlist_head open;
	struct utile_step confinement;
	struct utile_root root;
};

/**
 * struct utile_hw_hold - how a thread opens a tile
 * @link: in the thread's open holds, while every slot of the tile is linked
 * @step: the opening
 * @table: the thread's middle table, if the tile is known to lie in one; otherwise NULL
 * @limits: what each descriptor takes away
 * @access: what @step and @limits are for
 *
 * Under the space's lock.
 */
struct utile_hw_hold {
	struct hlist_node link;
	struct utile_step step;
	pmd_t *table;
	pmdval_t limits;
	u8 access;
};

#endif /* _SECURITY_UTILE_TABLES_BACKEND_STATE_H */
