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
#include "site.h"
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
	/* Both at once, or the owner and a reader would take turns at the tile's mode. */
	if (tile->open && event->access != UTILE_EXEC && !is_outsider() &&
	    try_audit(space, tile, UTILE_READ | UTILE_WRITE, cause))
		return UTILE_FAULT_RETRY;

	event->tile = tile->id;
	event->cause = cause;
	event->action = choose_action(space, tile, event->access, event->user, cause);
	memcpy(event->name, tile->name, sizeof(event->name));
	scoped_guard(spinlock, &space->lock)
		space->stats.violations++;

	switch (event->action) {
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

/* Records what utile_judge_violation() found. That can need mmap_lock, so the mutex is not held. */
void utile_report_violation(struct utile_space *space, struct utile_event *event,
			    bool mmap_locked)
{
	event->pid = task_tgid_nr(current);
	event->tid = task_pid_nr(current);
	event->uid = current_uid();
	event->pc = instruction_pointer(current_pt_regs());
	get_task_comm(event->comm, current);
	utile_record_event(event, utile_describe_site(space, mmap_locked));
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
