// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: running code in a sandbox.
 *
 * The caller is trusted and the sandbox is not, so the caller can keep the
 * sandbox's registers. Threads, callbacks and coroutines inside are its affair.
 */
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/time_namespace.h>
#include <linux/uaccess.h>
#include <linux/utile_inner.h>

#include "backend.h"
#include "core/account.h"
#include "policy/rights.h"
#include "policy/sandbox.h"
#include "policy/syscalls.h"

/* What a run writes back. */
#define RESULT_START	offsetof(struct utile_run_attr, signal)
#define RESULT_SIZE	(sizeof(struct utile_run_attr) - RESULT_START)

static void set_listed(struct utile_allow_list *hidden, unsigned int nr, bool listed)
{
	typeof(hidden) list __free(utile_inner_close) = utile_inner_open(hidden, sizeof(*list));

	__assign_bit(array_index_nospec(nr, __NR_syscalls), list->syscalls, listed);
}

static bool is_listed(struct utile_allow_list *hidden, unsigned int nr)
{
	typeof(hidden) list __free(utile_inner_close) = utile_inner_open(hidden, sizeof(*list));

	return test_bit(array_index_nospec(nr, __NR_syscalls), list->syscalls);
}

int utile_allow(struct utile_space *space, int id, unsigned long nr, unsigned long allowed)
{
	struct utile_allow_list *list;
	struct utile_tile *tile;

	if (allowed > 1)
		return -EINVAL;
	if (nr >= __NR_syscalls || !utile_syscall_is_eligible(nr))
		return -EOPNOTSUPP;

	guard(mutex)(&space->mutex);
	tile = utile_require(space, id, UTILE_KIND_SANDBOX, UTILE_OWN);
	if (IS_ERR(tile))
		return PTR_ERR(tile);

	list = tile->allow_list ?: utile_alloc_hidden(space->account, sizeof(*list));
	if (!list)
		return -ENOMEM;

	guard(spinlock)(&space->lock);
	tile->allow_list = list;
	set_listed(list, nr, allowed);
	return 0;
}

/* Waking a futex touches no memory, so nothing else keeps a sandbox from its host's. */
static bool is_foreign_futex(struct utile_space *space, struct utile_call *call, unsigned int nr)
{
	struct utile_region *region;

	if (!utile_arch_syscall_is_futex(nr))
		return false;

	region = utile_find_region(space, utile_arch_syscall_argument(current_pt_regs(), 0));
	return !region ||
	       (region->tile->id != call->id && region->tile->id != utile_thread(current)->shared);
}

bool utile_sandbox_allows(struct utile_call *call, unsigned int nr)
{
	struct utile_space *space = utile_current_space();
	struct utile_allow_list *list;

	if (utile_syscall_is_basic(nr))
		return true;
	if (nr >= __NR_syscalls)
		return false;

	guard(spinlock)(&space->lock);
	list = call->hold ? call->hold->tile->allow_list : NULL;
	return list && is_listed(list, nr) && !is_foreign_futex(space, call, nr);
}

/* Needs the space's lock. */
static bool may_share(int id)
{
	struct utile_hold *hold = utile_my_hold(id);

	return hold && hold->tile->kind == UTILE_KIND_TILE && utile_is_unlocked(hold) &&
	       (hold->access & UTILE_READ);
}

static int confine(struct utile_space *space, int id, int shared)
{
	struct utile_hold *hold = utile_lock_callee(space, id, UTILE_KIND_SANDBOX);
	struct utile_thread *thread = utile_thread(current);

	if (IS_ERR(hold))
		return PTR_ERR(hold);

	if (shared && !may_share(shared)) {
		spin_unlock(&space->lock);
		return -EACCES;
	}

	thread->shared = shared;
	thread->call->stack = 0;
	utile_begin_call(thread->call, hold);
	utile_hw_confine(space);
	utile_hw_enter(space, hold);
	spin_unlock(&space->lock);
	return 0;
}

/* On success, the system call "returns" into the sandbox. */
long utile_run(struct utile_space *space, int id, const struct utile_run_attr *attr,
	       struct utile_run_attr __user *uattr)
{
	struct utile_call *call;
	int err = confine(space, id, attr->shared);

	if (err)
		return err;

	call = utile_thread(current)->call;
	call->made_syscall = false;
	call->user_run = uattr;
	call->run.deadline_ns = attr->deadline_ns;
	call->run.signal = 0;
	call->run.code = 0;
	call->run.addr = 0;
	current->restart_block.fn = do_no_restart_syscall;

	if (attr->deadline_ns) {
		ktime_t deadline = min_t(u64, attr->deadline_ns, KTIME_MAX);

		call->started = ktime_get();
		hrtimer_start(&call->deadline, timens_ktime_to_host(CLOCK_MONOTONIC, deadline),
			      HRTIMER_MODE_ABS);
	}

	utile_arch_switch_registers(&call->caller, &attr->regs);
	return utile_arch_result(&attr->regs);
}

void utile_leave_sandbox(struct utile_call *call, int reason)
{
	struct utile_space *space = utile_current_space();

	if (call->run.deadline_ns) {
		hrtimer_cancel(&call->deadline);
		/* The caller cannot time the run, as it may be stopped before it sees a clock. */
		if (reason != UTILE_EXIT_FAULT)
			call->run.addr = ktime_sub(ktime_get(), call->started);
	}

	scoped_guard(spinlock, &space->lock) {
		if (call->hold) {
			call->hold->inside = 0;
			utile_hw_close(call->hold);
		}
		utile_hw_unconfine();
	}

	utile_arch_switch_registers(&call->run.regs, &call->caller);
	utile_finish_call(call);

	if (reason > 0 && !(current->flags & PF_EXITING) &&
	    copy_to_user((void __user *)call->user_run + RESULT_START,
			 (void *)&call->run + RESULT_START, RESULT_SIZE))
		reason = -EFAULT;
	utile_arch_set_result(reason);
}
