// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: what comes of a denied access.
 */
#include <linux/cred.h>
#include <linux/ptrace.h>
#include <linux/resume_user_mode.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

#include "hold.h"
#include "violation.h"

static bool try_audit(struct utile_space *space, struct utile_tile *tile, unsigned int access,
		      enum utile_cause cause)
{
	struct utile_hold *hold;

	if (cause != UTILE_CAUSE_NO_RIGHT && cause != UTILE_CAUSE_LOCKED &&
	    cause != UTILE_CAUSE_LABEL)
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

static enum utile_action choose_action(struct utile_space *space, struct utile_tile *tile,
				       unsigned int access, bool user, enum utile_cause cause)
{
	enum utile_action denial = user ? UTILE_ACTION_SIGNAL : UTILE_ACTION_EFAULT;

	/* These never return to this program, and may hold nothing in it. */
	if ((current->flags & (PF_KTHREAD | PF_USER_WORKER | PF_EXITING)) || current->in_execve)
		return denial;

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

/* Records a violation by the calling thread, and acts on it. Needs the space's mutex. */
enum utile_fault_result utile_violation(struct utile_space *space, struct utile_tile *tile,
					unsigned long addr, unsigned int access, bool user,
					enum utile_cause cause)
{
	struct utile_event event = {
		.pid = task_tgid_nr(current),
		.tid = task_pid_nr(current),
		.uid = current_uid(),
		.tile = tile->id,
		.addr = addr,
		.pc = instruction_pointer(current_pt_regs()),
		.access = access,
		.cause = cause,
		.action = choose_action(space, tile, access, user, cause),
		.user = user,
	};

	get_task_comm(event.comm, current);
	memcpy(event.name, tile->name, sizeof(event.name));
	utile_record_event(&event);
	scoped_guard(spinlock, &space->lock)
		space->stats.violations++;

	switch (event.action) {
	case UTILE_ACTION_AUDIT:
		return UTILE_FAULT_RETRY;
	case UTILE_ACTION_KILL_THREAD:
		/* Not here: a system call may hold locks. */
		utile_thread(current)->doomed = true;
		set_notify_resume(current);
		return UTILE_FAULT_KILLED;
	case UTILE_ACTION_KILL_PROCESS:
		force_exit_sig(SIGSEGV);
		return UTILE_FAULT_KILLED;
	default:
		return cause == UTILE_CAUSE_UNMAPPED ? UTILE_FAULT_UNMAPPED : UTILE_FAULT_DENIED;
	}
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
