// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: what comes of a denied access.
 */
#include <linux/ptrace.h>
#include <linux/resume_user_mode.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

#include "events/site.h"
#include "policy/call.h"
#include "policy/rights.h"
#include "policy/space.h"
#include "policy/violation.h"

static bool try_audit(struct utile_space *space, struct utile_tile *tile, unsigned int access,
		      enum utile_cause cause)
{
	struct utile_hold *hold;

	if (cause != UTILE_CAUSE_NO_RIGHT && cause != UTILE_CAUSE_LOCKED &&
	    cause != UTILE_CAUSE_LABEL)
		return false;

	if (tile->kind & UTILE_CALLABLE_KINDS)
		return false;

	/* It is retired, and about to be freed. */
	if (!tile->nr_holders)
		return false;

	hold = utile_get_my_hold(space, tile);
	if (IS_ERR(hold))
		return false;

	guard(spinlock)(&space->lock);
	hold->audited |= access | UTILE_READ;
	/* So that the next lock takes the path that ends an audit. */
	*utile_recent_hold(utile_thread(current), tile->id) = NULL;
	return true;
}

/* These never return to this program, and may hold nothing in it. */
static bool is_outsider(void)
{
	return (current->flags & (PF_KTHREAD | PF_USER_WORKER | PF_EXITING)) || current->in_execve;
}

static enum utile_action choose_action(struct utile_space *space, struct utile_tile *tile,
				       unsigned int access, bool user, enum utile_cause cause)
{
	enum utile_action denial = user ? UTILE_ACTION_SIGNAL : UTILE_ACTION_EFAULT;

	if (is_outsider())
		return denial;
	if (user && utile_in_call())
		denial = UTILE_ACTION_END_CALL;

	switch (space->options[UTILE_OPT_VIOLATION]) {
	case UTILE_VIOLATION_AUDIT:
		return try_audit(space, tile, access, cause) ? UTILE_ACTION_AUDIT : denial;
	case UTILE_VIOLATION_KILL_THREAD:
		return UTILE_ACTION_KILL_THREAD;
	case UTILE_VIOLATION_KILL_PROCESS:
		return UTILE_ACTION_KILL_PROCESS;
	default:
		return denial;
	}
}

static void describe(struct utile_space *space, struct utile_event *event,
		     const struct utile_tile *tile, enum utile_cause cause,
		     enum utile_action action)
{
	event->tile = tile->id;
	event->kind = tile->kind;
	event->cause = cause;
	event->action = action;
	memcpy(event->name, tile->name, sizeof(event->name));
	utile_count_violation(space);
}

/* As below, for a thread in a sandbox. @tile is NULL for memory that is in no tile. */
enum utile_fault_result utile_judge_escape(struct utile_space *space, struct utile_tile *tile,
					   enum utile_cause cause, struct utile_event *event)
{
	struct utile_call *call = utile_thread(current)->call;
	struct utile_tile *sandbox = utile_find_tile(space, call->id);

	if (tile != sandbox)
		cause = UTILE_CAUSE_CONFINED;

	/* A system call may try again before it gives up, and a revocation is not its fault. */
	if (sandbox && !atomic_read(&call->stop))
		describe(space, event, sandbox, cause, UTILE_ACTION_END_CALL);

	utile_fail_call(SIGSEGV, cause == UTILE_CAUSE_UNMAPPED ? SEGV_MAPERR : SEGV_ACCERR,
			event->addr);
	return UTILE_FAULT_KILLED;
}

/**
 * utile_judge_violation() - act on an access by the calling thread that is denied
 * @space: its mutex is held
 * @tile: the tile
 * @cause: why it is denied
 * @event: has the address, the access and its origin; gets a cause if it is to be reported
 *
 * Return: what the fault handler does next.
 */
enum utile_fault_result utile_judge_violation(struct utile_space *space, struct utile_tile *tile,
					      enum utile_cause cause, struct utile_event *event)
{
	if (unlikely(utile_arch_is_confined(current)))
		return utile_judge_escape(space, tile, cause, event);

	/* A gate's system call has lost its stack to a revocation, which is not its fault. */
	if (utile_in_call() && atomic_read(&utile_thread(current)->call->stop))
		return UTILE_FAULT_KILLED;

	/* Both at once, or a back end might make the owner and a reader take turns. */
	if (tile->open && event->access != UTILE_EXEC && !is_outsider() &&
	    try_audit(space, tile, UTILE_READ | UTILE_WRITE, cause))
		return UTILE_FAULT_RETRY;

	describe(space, event, tile, cause,
		 choose_action(space, tile, event->access, event->user, cause));

	switch (event->action) {
	case UTILE_ACTION_AUDIT:
		return UTILE_FAULT_RETRY;
	case UTILE_ACTION_KILL_THREAD:
		/* Not here: a system call may hold locks. */
		utile_thread(current)->doomed = true;
		set_notify_resume(current);
		/* KVM clears the first flag on its own, and leaves its loop only for this one. */
		set_notify_signal(current);
		return UTILE_FAULT_KILLED;
	case UTILE_ACTION_KILL_PROCESS:
		force_exit_sig(SIGSEGV);
		return UTILE_FAULT_KILLED;
	default:
		return cause == UTILE_CAUSE_UNMAPPED ? UTILE_FAULT_UNMAPPED : UTILE_FAULT_DENIED;
	}
}

/* Records @event as the calling thread's, and takes over @site. */
void utile_record_violation(struct utile_event *event, char *site)
{
	utile_name_caller(event);
	utile_record_event(event, site);
}

/* Records what utile_judge_violation() found. That can need mmap_lock, so the mutex is not held. */
void utile_report_violation(struct utile_space *space, struct utile_event *event,
			    bool mmap_locked)
{
	event->pc = instruction_pointer(current_pt_regs());
	utile_record_violation(event, utile_describe_site(space, mmap_locked,
							  !utile_arch_is_confined(current)));
}

/* Records a system call that a gate or sandbox may not make. */
int utile_report_syscall(struct utile_space *space, int id, enum utile_kind kind, unsigned int nr,
			 unsigned long pc)
{
	struct utile_event event = {
		.addr = pc,
		.pc = pc,
		.syscall = nr,
		.access = UTILE_EXEC,
		.user = true,
	};

	scoped_guard(mutex, &space->mutex) {
		struct utile_tile *tile = utile_require(space, id, kind, UTILE_CALL);

		if (IS_ERR(tile))
			return PTR_ERR(tile);
		describe(space, &event, tile, UTILE_CAUSE_SYSCALL, UTILE_ACTION_END_CALL);
	}

	utile_record_violation(&event, utile_describe_site(space, false, kind == UTILE_KIND_GATE));
	return 0;
}

/* On the way to user mode. Ends a doomed thread as seccomp's SECCOMP_RET_KILL_THREAD would. */
void __utile_notify_resume(void)
{
	if (likely(!utile_thread(current)->doomed))
		return;

	if (atomic_read(&current->signal->live) > 1)
		do_exit(SIGSEGV);
	force_exit_sig(SIGSEGV);
}
