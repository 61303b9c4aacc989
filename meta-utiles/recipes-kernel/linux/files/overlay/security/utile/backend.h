/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tiles: the back end, which makes the hardware enforce them.
 *
 * The Makefile chooses one folder. Its backend-state.h has the structures
 * utile_hw_{space,tile,region,thread,hold} and UTILE_HW_SPARE_SIZE, the
 * largest empty region that a tile keeps. Its backend-inline.h defines whichever
 * of the functions below are to be inline.
 *
 * Every back end promises this:
 *
 * - A tile is open for a thread to no more than utile_usable() allows, and not
 *   at all while its protection is none. That goes for uaccess too. Whoever
 *   lowers either one calls a function here that closes or narrows.
 * - It may leave a tile closed, or close it at any time, because the thread's
 *   next access faults and asks again.
 * - Its addresses are in a VMA from utile_install_vma(), and the architecture
 *   sends every fault there to policy/fault.c.
 * - No aligned 32 KB has memory of two tiles. libutile relies on that to find the
 *   tile that an address is in.
 */
#ifndef _SECURITY_UTILE_BACKEND_H
#define _SECURITY_UTILE_BACKEND_H

#include "backend-inline.h"
#include "core/hold.h"
#include "core/region.h"

/* NULL, or why this machine cannot have tiles. */
const char *utile_hw_obstacle(void);

/* Beginnings and ends. The structures come in zeroed, and a tile with its kind. */
void utile_hw_init_space(struct utile_space *space);
void utile_hw_exit_space(struct utile_space *space);
/* Every new task, whether it has a space or not, starts with nothing open. */
void utile_hw_init_thread(struct task_struct *task);
/* @task has no hold left. It is the caller, or has never run. */
void utile_hw_exit_thread(struct utile_space *space, struct task_struct *task);
void utile_hw_init_tile(struct utile_tile *tile);
/* @tile has neither holds nor regions left. Needs both of the space's locks. */
void utile_hw_exit_tile(struct utile_space *space, struct utile_tile *tile);

/*
 * Opening and closing. All of these need the space's lock.
 */

/* The next four take a hold of the caller's. This one returns whether the tile is open. */
bool utile_hw_open(struct utile_space *space, struct utile_hold *hold);
/* The same, for a hold that has just been unlocked. */
void utile_hw_unlock(struct utile_space *space, struct utile_hold *hold);
/* The same, for a caller that has just gone inside the tile, and so has all access to it. */
void utile_hw_enter(struct utile_space *space, struct utile_hold *hold);
void utile_hw_close(struct utile_hold *hold);

/* Any thread's @hold may allow less than it did. Other CPUs may lag until the next sync. */
void utile_hw_narrow(struct utile_space *space, struct utile_hold *hold);
void utile_hw_sync(struct utile_space *space);
/* Narrows every hold on @tile, and syncs. */
void utile_hw_narrow_tile(struct utile_space *space, struct utile_tile *tile);
/* Narrows every hold of the caller's, at a cost that grows only with those that are open. */
void utile_hw_narrow_self(struct utile_space *space);
/* Closes any thread's @hold. On return that thread has entered the kernel, or is not running. */
void utile_hw_expel(struct utile_space *space, struct utile_hold *hold);

/* Before the caller's first call of a gate or sandbox. Needs the mutex, and not the lock. */
int utile_hw_prepare_calls(struct utile_space *space);
/* Closes ordinary memory for the caller, as utile_arch_is_confined() then says, and narrows. */
void utile_hw_confine(struct utile_space *space);
void utile_hw_unconfine(void);

/* The number that securityfs shows, or -1 for none. */
int utile_hw_domain(const struct utile_tile *tile);

/*
 * Faults of the caller, at a page whose protection allows @access.
 */

/* Opens @hold, if it allows @access and nothing else is missing. Needs the space's lock. */
bool utile_hw_reopen(struct utile_space *space, struct utile_hold *hold, unsigned int access);

/*
 * Otherwise, for an access that @hold allows: admit, make the page present, and
 * open. All three need the space's mutex, and the last its lock too. -EAGAIN from
 * the first, or false from the last, means that it is another thread's turn. The
 * caller then drops its locks, and waits before it tries again.
 */
int utile_hw_admit(struct utile_space *space, struct utile_hold *hold, unsigned int access);
bool utile_hw_open_at_fault(struct utile_space *space, struct utile_hold *hold);
void utile_hw_wait(void);

/*
 * Addresses.
 *
 * To reserve is to fill in the start, end and hw of a @draft that has only its
 * tile, with room for @len bytes between the guards. That and releasing need
 * mmap_lock for writing, and the space's mutex.
 */

/* Anywhere. A @plain mapping has no hint and is not code. */
bool utile_hw_reserve(struct utile_space *space, struct utile_region *draft, unsigned long len,
		      bool plain);
bool utile_hw_reserve_at(struct utile_space *space, struct utile_region *draft, unsigned long addr,
			 unsigned long len);
/* As high as possible below @ceiling, or else anywhere. */
bool utile_hw_reserve_below(struct utile_space *space, struct utile_region *draft,
			    unsigned long ceiling, unsigned long len);
/* In a forked child, where @from is in its parent. -EEXIST if that place is taken. */
int utile_hw_reserve_copy(struct utile_space *space, struct utile_region *draft,
			  const struct utile_region *from);
/* For a draft, or a region that is detached. */
void utile_hw_release(struct utile_space *space, const struct utile_region *region);

/* @region has no pages, and has just been linked or unlinked. Both locks are still held. */
void utile_hw_attach(struct utile_space *space, struct utile_region *region);
void utile_hw_detach(struct utile_space *space, struct utile_region *region);

/* Whether @addr is set aside for tiles, in a region or not. Needs no lock. */
bool utile_hw_owns(struct mm_struct *mm, unsigned long addr);

/*
 * Page table entries. What these take away is gone from every CPU when they return.
 */

/* NULL if the page is untouched. Needs either of the space's locks. */
struct page *utile_hw_page(const struct utile_region *region, unsigned long addr);
/* Needs the space's lock, and either its mutex or a yes from the next. */
void utile_hw_add_page(struct utile_region *region, unsigned long addr, struct page *page);
/* Whether a new entry would allow @access, and none is being narrowed. Needs the space's lock. */
bool utile_hw_takes_page(const struct utile_tile *tile, unsigned int access);

/* The rest need the space's mutex. */

/* Gives a page all the access that its tile now allows. False if it is untouched. */
bool utile_hw_refresh_page(struct utile_region *region, unsigned long addr);
/* Moves those pages of the range that were touched to @pages, linked by their lru. */
void utile_hw_take_pages(struct utile_region *region, unsigned long first, unsigned long count,
			 struct list_head *pages);

/* After a change to the protection that @region records for these pages. */
void utile_hw_protect_pages(struct utile_region *region, unsigned long first, unsigned long count);
/* The same for every page of @tile, whose own protection is about to become @prot. */
void utile_hw_protect_tile(struct utile_tile *tile, unsigned int prot);
bool utile_hw_allows_code(const struct utile_tile *tile);

#endif /* _SECURITY_UTILE_BACKEND_H */
