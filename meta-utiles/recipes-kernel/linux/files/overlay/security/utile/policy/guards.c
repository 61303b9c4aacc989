// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: paths that reach a tile through a thread that has it unlocked.
 *
 * Root is not exempt from the rules on registers. A server that runs as root
 * has tiles because it does not trust all of its own threads.
 */
#define pr_fmt(fmt) "utile: " fmt

#include <linux/capability.h>
#include <linux/printk.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/utile.h>

#include <asm/syscall.h>

#include "core/sysctl.h"
#include "policy/guards.h"
#include "policy/label.h"
#include "policy/signal.h"

static bool hides_registers(struct mm_struct *mm)
{
	return mm && READ_ONCE(mm->utile_space) && !utile_allows_debug();
}

/* Safe in any context: only the thread itself changes its mm. */
bool utile_hides_own_registers(void)
{
	return hides_registers(current->mm);
}

bool utile_hides_registers(struct task_struct *task)
{
	guard(task_lock)(task);
	return hides_registers(task->mm);
}

/* Every thread has stopped for good. */
void utile_coredump(struct core_state *core_state)
{
	struct core_thread *thread;

	if (!utile_hides_own_registers())
		return;

	for (thread = &core_state->dumper; thread; thread = thread->next)
		utile_arch_scrub_registers(thread->task);
}

/* Called with task_lock(@child) held. */
int utile_ptrace_access_check(struct task_struct *child, unsigned int mode)
{
	if (!(mode & PTRACE_MODE_ATTACH) || !hides_registers(child->mm))
		return 0;

	/* So that root can see what an over-read would. GUP still refuses every tile. */
	if ((mode & PTRACE_MODE_UTILE_PEEK) && has_capability_noaudit(current, CAP_SYS_PTRACE))
		return 0;
	return -EPERM;
}

int utile_ptrace_traceme(struct task_struct *parent)
{
	return utile_hides_own_registers() ? -EPERM : 0;
}

int utile_check_untraced(struct task_struct *task)
{
	if (!READ_ONCE(task->ptrace) || utile_allows_debug())
		return 0;

	pr_notice_ratelimited("no tile for traced process %d: kernel.utile.allow_debug is 0\n",
			      task_tgid_nr(task));
	return -EPERM;
}

/*
 * Any thread can write a request into a ring, and the request then runs with the
 * rights of the thread that submits it, at a time that this thread does not
 * choose. So a thread may unlock tiles or use io_uring, never both.
 */
bool utile_forbids_io_uring(void)
{
	return current->mm && utile_current_space() && utile_thread(current)->has_unlocked;
}

/* A traced process can share the mm of one that made the space. */
int utile_check_may_unlock(void)
{
#ifdef CONFIG_IO_URING
	if (current->io_uring)
		return -EBUSY;
#endif
	return utile_check_untraced(current);
}

int utile_begin_unlocking(void)
{
	struct utile_thread *thread = utile_thread(current);
	int err = thread->has_unlocked ? 0 : utile_check_may_unlock();

	if (!err)
		thread->has_unlocked = true;
	return err;
}

/* The hook cannot tell: a sender chooses its own si_code. */
static bool is_for_one_thread(void)
{
	int nr = syscall_get_nr(current, current_pt_regs());

	return nr == __NR_tkill || nr == __NR_tgkill || nr == __NR_rt_tgsigqueueinfo;
}

static bool may_signal(struct task_struct *task)
{
	if (READ_ONCE(task->flags) & (PF_EXITING | PF_USER_WORKER))
		return true;
	return utile_may_flow(utile_my_labels(), rcu_dereference(utile_thread(task)->labels));
}

static bool follows_flow_rule(int sig)
{
	/* glibc would take a refusal for a dead thread, and leave that one root. */
	if (!sig || sig == UTILE_SIGCANCEL || sig == UTILE_SIGSETXID)
		return false;
	return utile_in_use() && READ_ONCE(utile_current_space()->options[UTILE_OPT_SIGNAL_FLOW]);
}

/* A signal to the caller's own process, which any of its threads may get. */
bool utile_forbids_process_signal(int sig)
{
	struct task_struct *thread;

	if (!follows_flow_rule(sig))
		return false;

	guard(rcu)();
	for_each_thread(current, thread)
		if (!may_signal(thread))
			return true;
	return false;
}

/* Called under tasklist_lock at times, so it cannot take the space's locks. */
int utile_task_kill(struct task_struct *task, struct kernel_siginfo *info, int sig,
		    const struct cred *cred)
{
	/* With @cred the sender is not the caller. */
	if (cred || !same_thread_group(task, current) || !follows_flow_rule(sig))
		return 0;

	if (!is_for_one_thread())
		return utile_forbids_process_signal(sig) ? -EPERM : 0;

	guard(rcu)();
	return may_signal(task) ? 0 : -EPERM;
}
