/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_SPACE_H
#define _SECURITY_UTILE_SPACE_H

#include <linux/cpumask.h>
#include <linux/mm_types.h>
#include <linux/mutex.h>
#include <linux/rbtree.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#include <uapi/linux/utile.h>

#include <asm/utile.h>

/**
 * struct utile_space - the tiles of one address space
 *
 * Locks nest as mmap_lock, then @mutex, then @lock. No user memory is touched
 * under the last two, because a fault in a tile takes both.
 */
struct utile_space {
	/**
	 * @lock: Guards every field without a rule of its own, all holds, and
	 * the open domains of all threads. Held while waiting for an IPI, so
	 * never taken with interrupts off.
	 */
	spinlock_t lock;
	/** @clock: Ticks at each use of a domain, for the LRU order. */
	u32 clock;
	/** @stats: The counters of the process. */
	struct utile_stats_attr stats;
	/** @cached: The tile in each domain, or NULL. */
	struct utile_tile *cached[UTILE_NR_DOMAINS];
	/** @stale_cpus: Those that may still have a closed domain open. */
	struct cpumask stale_cpus;
	/** @stale_tlb: A slot has changed domain since the last flush. */
	bool stale_tlb;
	/** @tiles: Live tiles, by id. */
	struct rb_root tiles;
	/** @retired: Tiles that no thread can reach, waiting to be wiped. */
	struct list_head retired;
	/** @regions: Those of all tiles, by address. */
	struct rb_root regions;
	/** @spare_holds: Charged, and ready for use under @lock. */
	struct hlist_head spare_holds;
	/** @nr_spare_holds: The length of @spare_holds. */
	unsigned int nr_spare_holds;
	/**
	 * @mutex: Guards the page table entries of tiles. No tile or region is
	 * freed while it is held.
	 */
	struct mutex mutex;
	/** @mm: Constant. */
	struct mm_struct *mm;
	/** @account: Constant. */
	struct utile_account *account;
	/** @pid: The process that made the first tile. Constant. */
	struct pid *pid;
	/** @node: In the list of all spaces, under that list's lock. */
	struct list_head node;
};

/* NULL until the process creates a tile. */
static inline struct utile_space *utile_current_space(void)
{
	return READ_ONCE(current->mm->utile_space);
}

struct utile_space *utile_space_get_or_create(void);
void utile_space_stats(struct utile_space *space, struct utile_stats_attr *stats);
unsigned int utile_total_stats(struct utile_stats_attr *total);

/* Every space there is. */
extern struct list_head utile_spaces;
extern struct mutex utile_spaces_mutex;

#endif /* _SECURITY_UTILE_SPACE_H */
