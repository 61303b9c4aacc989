// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: judging faults.
 *
 * A fault in a tile is a violation, or else the page is untouched, or the back
 * end has yet to open the tile for this access.
 */
#include <linux/oom.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <linux/utile.h>

#include "backend.h"
#include "memory/pages.h"
#include "policy/rights.h"
#include "policy/signal.h"
#include "policy/violation.h"

struct fault {
	struct utile_space *space;
	unsigned long addr;
	unsigned int access;
	bool user;
	bool mmap_locked;
	/* The back end serves another thread for now. */
	bool must_wait;
	/* Has a cause if there is a violation to report. */
	struct utile_event *event;
};

/* Needs either of the space's locks. */
static enum utile_cause page_cause(const struct utile_region *region, unsigned long addr,
				   unsigned int access)
{
	unsigned long index = utile_page_index(region, addr);

	if (!test_bit(index, region->mapped))
		return UTILE_CAUSE_UNMAPPED;
	if (!(region->prot[index] & region->tile->prot & access))
		return UTILE_CAUSE_PROTECTION;
	return UTILE_CAUSE_NONE;
}

/* Opens the tile if that is all that the access needs. Needs the space's lock. */
static bool reopen(struct utile_space *space, unsigned long addr, unsigned int access)
{
	struct utile_region *region = utile_find_region(space, addr);
	struct utile_hold *hold = region ? utile_my_hold(region->tile->id) : NULL;

	return hold && page_cause(region, addr, access) == UTILE_CAUSE_NONE &&
	       utile_hw_reopen(space, hold, access);
}

/* The region, if the access lacks nothing but perhaps its page. Needs the space's lock. */
static struct utile_region *may_add_page(const struct fault *fault)
{
	struct utile_region *region = utile_find_region(fault->space, fault->addr);
	struct utile_hold *hold = region ? utile_my_hold(region->tile->id) : NULL;

	if (hold && (utile_usable(hold) & fault->access) &&
	    utile_page_allows(region, fault->addr, fault->access) &&
	    utile_hw_takes_page(region->tile, fault->access))
		return region;
	return NULL;
}

/* Without the mutex, which a thread of any priority may hold for as long as a large wipe. */
static int first_touch(const struct fault *fault)
{
	struct utile_space *space = fault->space;
	struct page *page = utile_alloc_page();

	if (!page)
		return -ENOMEM;

	scoped_guard(spinlock, &space->lock) {
		struct utile_region *region = may_add_page(fault);
		unsigned long addr = fault->addr & PAGE_MASK;

		if (region && !utile_insert_page(space, region, addr, page, true)) {
			current->min_flt++;
			return 0;
		}
	}
	utile_free_page(page);
	return -EAGAIN;
}

/* The rest need the space's mutex. @hold is the caller's, or NULL. */
static enum utile_cause find_cause(const struct fault *fault, const struct utile_region *region,
				   const struct utile_hold *hold)
{
	if (hold && (utile_usable(hold) & fault->access))
		return page_cause(region, fault->addr, fault->access);
	if (!(utile_my_rights(region->tile) & fault->access))
		return UTILE_CAUSE_NO_RIGHT;
	return hold && utile_is_unlocked(hold) ? UTILE_CAUSE_LABEL : UTILE_CAUSE_LOCKED;
}

/* The kernel reads strings a word at a time, and tries bytes if that runs off the page. */
static bool may_be_read_ahead(const struct fault *fault, const struct utile_region *region)
{
	return !fault->user && fault->access == UTILE_READ &&
	       offset_in_page(fault->addr) < sizeof(long) &&
	       !test_bit(utile_page_index(region, fault->addr), region->mapped);
}

static enum utile_fault_result deny(const struct fault *fault, struct utile_tile *tile,
				    enum utile_cause cause)
{
	return utile_judge_violation(fault->space, tile, cause, fault->event);
}

static enum utile_fault_result allow(struct fault *fault, struct utile_region *region,
				     struct utile_hold *hold)
{
	struct utile_space *space = fault->space;
	struct utile_tile *tile = region->tile;
	int err = utile_hw_admit(space, hold, fault->access);

	if (err) {
		fault->must_wait = err == -EAGAIN;
		return fault->must_wait ? UTILE_FAULT_RETRY : UTILE_FAULT_OOM;
	}

	err = utile_fault_in_page(space, region, fault->addr & PAGE_MASK);
	if (err)
		return err == -EDQUOT ? deny(fault, tile, UTILE_CAUSE_LIMIT) : UTILE_FAULT_OOM;

	guard(spinlock)(&space->lock);
	fault->must_wait = !utile_hw_open_at_fault(space, hold);
	return UTILE_FAULT_RETRY;
}

static enum utile_fault_result resolve(struct fault *fault)
{
	struct utile_space *space = fault->space;
	struct utile_region *region = utile_find_region(space, fault->addr);
	struct utile_hold *hold;
	enum utile_cause cause;

	if (!region && utile_arch_is_confined(current))
		return utile_judge_escape(space, NULL, UTILE_CAUSE_CONFINED, fault->event);

	/* Set aside but in no region, or else just given back: the retry finds what is there. */
	if (!region)
		return utile_hw_owns(space->mm, fault->addr) ? UTILE_FAULT_UNMAPPED :
							       UTILE_FAULT_RETRY;
	if (may_be_read_ahead(fault, region))
		return UTILE_FAULT_UNMAPPED;

	hold = utile_my_hold(region->tile->id);
	cause = find_cause(fault, region, hold);
	/* The program has asked mprotect() for this fault, and may well handle it. */
	if (cause == UTILE_CAUSE_PROTECTION && region->tile->heap && !utile_in_call())
		return UTILE_FAULT_DENIED;
	if (cause != UTILE_CAUSE_NONE)
		return deny(fault, region->tile, cause);
	return allow(fault, region, hold);
}

/* A tile may be locked only because the kernel has yet to notice a jump out of a handler. */
static void settle_if_locked(struct utile_space *space, unsigned long addr)
{
	struct utile_region *region;
	struct utile_hold *hold;

	if (likely(!utile_thread(current)->frame))
		return;

	scoped_guard(spinlock, &space->lock) {
		region = utile_find_region(space, addr);
		hold = region ? utile_my_hold(region->tile->id) : NULL;
		if (!hold || utile_is_unlocked(hold))
			return;
	}
	utile_settle_signals(space);
}

static enum utile_fault_result resolve_and_report(struct fault *fault)
{
	struct utile_event event = {
		.addr = fault->addr,
		.access = fault->access,
		.user = fault->user,
	};
	struct utile_space *space = fault->space;
	enum utile_fault_result result;

	if (mutex_lock_killable(&space->mutex))
		return UTILE_FAULT_RETRY;
	fault->event = &event;
	result = resolve(fault);
	fault->event = NULL;
	mutex_unlock(&space->mutex);

	if (event.cause != UTILE_CAUSE_NONE)
		utile_report_violation(space, &event, fault->mmap_locked);
	if (fault->must_wait)
		utile_hw_wait();
	return result;
}

static __always_inline enum utile_fault_result handle_fault(struct fault *fault)
{
	struct utile_space *space = fault->space;
	struct utile_region *region;
	bool untouched;
	int err;

	might_sleep();
	settle_if_locked(space, fault->addr);

	/* Without sleeping, because a back end favours the tiles of threads that run. */
	scoped_guard(spinlock, &space->lock) {
		if (reopen(space, fault->addr, fault->access))
			return UTILE_FAULT_RETRY;
		region = may_add_page(fault);
		untouched = region && !utile_hw_page(region, fault->addr & PAGE_MASK);
	}

	err = untouched ? first_touch(fault) : -EAGAIN;
	if (err == -EAGAIN)
		return resolve_and_report(fault);
	return err ? UTILE_FAULT_OOM : UTILE_FAULT_RETRY;
}

static enum utile_fault_result handle_own_fault(unsigned long addr, unsigned int access, bool user)
{
	struct fault fault = {
		.space = utile_current_space(),
		.addr = addr,
		.access = access,
		.user = user,
	};

	return handle_fault(&fault);
}

/**
 * utile_handle_user_fault() - handle a fault in a tile, from user mode
 * @addr: the address
 * @access: UTILE_READ, UTILE_WRITE or UTILE_EXEC
 *
 * Context: may sleep, and take mmap_lock as any fault does.
 * Return: the code of a SIGSEGV to send, or 0. A violation has been recorded.
 */
int utile_handle_user_fault(unsigned long addr, unsigned int access)
{
	switch (handle_own_fault(addr, access, true)) {
	case UTILE_FAULT_DENIED:
		return SEGV_ACCERR;
	case UTILE_FAULT_UNMAPPED:
		return SEGV_MAPERR;
	case UTILE_FAULT_OOM:
		pagefault_out_of_memory();
		return 0;
	default:
		return 0;
	}
}

/**
 * utile_handle_kernel_fault() - handle a fault in a tile, from a uaccess
 * @addr: the address
 * @access: UTILE_READ or UTILE_WRITE
 *
 * A caller that has disabled page faults will fault a whole range in and try again.
 * If that spans more tiles than can be open at once, the first is closed again by
 * then. So even for such a caller this opens the tile, though it records nothing.
 *
 * Context: a task, with interrupts on. May sleep unless page faults are disabled.
 * Return: whether the access is worth trying again.
 */
bool utile_handle_kernel_fault(unsigned long addr, unsigned int access)
{
	struct utile_space *space = utile_current_space();

	if (!faulthandler_disabled())
		return handle_own_fault(addr, access, false) == UTILE_FAULT_RETRY &&
		       !fatal_signal_pending(current);

	/* A tracer may have stopped the holder of the lock. */
	scoped_guard(spinlock_try, &space->lock)
		return reopen(space, addr, access);
	return false;
}

/* For fixup_user_fault(), whose callers try their access again until this fails. */
int utile_fixup_fault(struct mm_struct *mm, unsigned long addr, unsigned int fault_flags)
{
	struct fault fault = {
		.space = mm->utile_space,
		.addr = addr,
		.access = fault_flags & FAULT_FLAG_WRITE ? UTILE_WRITE : UTILE_READ,
		.mmap_locked = true,
	};

	if (mm != current->mm)
		return -EFAULT;

	switch (handle_fault(&fault)) {
	case UTILE_FAULT_RETRY:
		return fatal_signal_pending(current) ? -EINTR : 0;
	case UTILE_FAULT_OOM:
		return -ENOMEM;
	default:
		return -EFAULT;
	}
}
