// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: faults.
 *
 * A fault in a slot is a violation, or else the tile was evicted, the page is
 * untouched, or the tile's mode suits another thread.
 */
#include <linux/delay.h>
#include <linux/sched/signal.h>
#include <linux/utile.h>

#include "cache.h"
#include "events.h"
#include "hold.h"
#include "pages.h"
#include "region.h"

struct fault {
	struct utile_space *space;
	unsigned long addr;
	unsigned int access;
	bool user;
	/* Set by authorise(). */
	struct utile_region *region;
	enum utile_fault_result result;
};

static enum utile_cause find_cause(const struct fault *fault, const struct utile_hold *hold)
{
	const struct utile_region *region = fault->region;
	unsigned long index = utile_page_index(region, fault->addr);

	if (!hold || !(hold->rights & fault->access))
		return UTILE_CAUSE_NO_RIGHT;
	if (!hold->unlocked)
		return UTILE_CAUSE_LOCKED;
	if (!test_bit(index, region->mapped))
		return UTILE_CAUSE_UNMAPPED;
	if (!(region->prot[index] & region->tile->prot & fault->access))
		return UTILE_CAUSE_PROTECTION;
	return UTILE_CAUSE_NONE;
}

/* Returns the hold that allows the access, or NULL with the fault's result set. */
static struct utile_hold *authorise(struct fault *fault)
{
	struct utile_space *space = fault->space;
	struct utile_hold *hold;
	enum utile_cause cause;

	lockdep_assert_held(&space->lock);
	fault->region = utile_find_region(space, fault->addr);
	if (!fault->region)
		return NULL;	/* just removed: the retry finds what is there now */

	hold = utile_find_hold(current, fault->region->tile->id);
	cause = find_cause(fault, hold);
	if (cause == UTILE_CAUSE_NONE)
		return hold;

	space->stats.violations++;
	utile_record_violation(fault->region->tile, fault->addr, fault->access, fault->user, cause);
	fault->result = cause == UTILE_CAUSE_UNMAPPED ? UTILE_FAULT_UNMAPPED : UTILE_FAULT_DENIED;
	return NULL;
}

/*
 * A thread that has just switched the mode keeps it for a moment. Otherwise a
 * reader could take it back between every ldrex and strex of a writer.
 */
static bool mode_is_held(const struct utile_tile *tile)
{
	return tile->mode_setter != current && ktime_before(ktime_get(), tile->mode_until);
}

/* No entry may ever allow more than the mode, so entries shrink first and grow last. */
static void switch_mode(struct utile_space *space, struct utile_tile *tile, unsigned int mode)
{
	if (tile->mode & ~mode)
		utile_rewrite_pages(tile, tile->prot & tile->mode & mode);

	scoped_guard(spinlock, &space->lock) {
		tile->mode = mode;
		utile_close_unfit(space, tile);
		if (tile->holds.first && tile->holds.first->next)
			space->stats.mode_switches++;
	}

	tile->mode_setter = current;
	tile->mode_until = ktime_add_us(ktime_get(), UTILE_MODE_HOLD_US);
}

/* Returns false if it must wait for another thread's turn to end. */
static bool fix_mode_and_page(struct fault *fault)
{
	struct utile_space *space = fault->space;
	struct utile_hold *hold;
	struct utile_tile *tile;
	unsigned int mode;

	scoped_guard(spinlock, &space->lock) {
		hold = authorise(fault);
		if (!hold)
			return true;
		tile = hold->tile;
		mode = (tile->mode & hold->rights) | fault->access;
	}

	if (mode != tile->mode) {
		if (mode_is_held(tile))
			return false;
		switch_mode(space, tile, mode);
	}

	if (utile_fault_in_page(space, fault->region, fault->addr & PAGE_MASK)) {
		fault->result = UTILE_FAULT_OOM;
		return true;
	}

	/* The hold may have gone meanwhile. If so, the retry reports it. */
	guard(spinlock)(&space->lock);
	hold = utile_find_hold(current, tile->id);
	if (hold)
		utile_try_open(space, hold);
	return true;
}

/**
 * utile_handle_fault() - handle a fault of the calling thread in a slot
 * @addr: the address
 * @access: UTILE_READ, UTILE_WRITE or UTILE_EXEC
 * @user: the access came from user mode, not from a system call
 *
 * Context: may sleep. mmap_lock may be held.
 * Return: what to do next. A violation has been recorded.
 */
enum utile_fault_result utile_handle_fault(unsigned long addr, unsigned int access, bool user)
{
	struct fault fault = {
		.space = utile_current_space(),
		.addr = addr,
		.access = access,
		.user = user,
		.result = UTILE_FAULT_RETRY,
	};
	struct utile_space *space = fault.space;
	bool done;

	might_sleep();

	/* An evicted tile comes back without sleeping, so its thread stays a runner. */
	scoped_guard(spinlock, &space->lock) {
		struct utile_hold *hold = authorise(&fault);

		if (!hold)
			return fault.result;
		if (!utile_is_open(hold) && (hold->tile->mode & access) &&
		    utile_try_open(space, hold))
			return UTILE_FAULT_RETRY;
	}

	if (mutex_lock_killable(&space->mutex))
		return UTILE_FAULT_RETRY;
	done = fix_mode_and_page(&fault);
	mutex_unlock(&space->mutex);

	if (!done)
		usleep_range(UTILE_MODE_HOLD_US, 2 * UTILE_MODE_HOLD_US);
	return fault.result;
}

/* For fixup_user_fault(), whose callers try their access again until this fails. */
int utile_fixup_fault(struct mm_struct *mm, unsigned long addr, unsigned int fault_flags)
{
	unsigned int access = fault_flags & FAULT_FLAG_WRITE ? UTILE_WRITE : UTILE_READ;

	if (mm != current->mm)
		return -EFAULT;

	switch (utile_handle_fault(addr, access, false)) {
	case UTILE_FAULT_RETRY:
		return fatal_signal_pending(current) ? -EINTR : 0;
	case UTILE_FAULT_OOM:
		return -ENOMEM;
	default:
		return -EFAULT;
	}
}
