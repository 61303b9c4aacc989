// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the sets of rules that bind a process.
 *
 * A process has a chain of sets, which only grows, and each must allow a call.
 * The chain hangs from the group leader, which outlasts the other threads. So one
 * store binds them all, io_uring's workers included, and they read it with no lock.
 */
#include <linux/binfmts.h>
#include <linux/capability.h>
#include <linux/sched/signal.h>
#include <linux/security.h>
#include <linux/seq_buf.h>
#include <linux/slab.h>

#include "monitor/draft.h"
#include "monitor/sets.h"

#define SUBJECTS	(UTILE_RESTRICT_CONNECT | UTILE_RESTRICT_IOCTL)

#define for_each_set(set, task) \
	for (set = utile_rules_of(task); set; set = set->older)

static struct utile_rule_set *get_set(struct utile_rule_set *set)
{
	if (set)
		refcount_inc(&set->users);
	return set;
}

/* The last task may be freed in a softirq. */
static void put_set(struct utile_rule_set *set)
{
	while (set && refcount_dec_and_test(&set->users)) {
		struct utile_rule_set *older = set->older;

		utile_inner_free(set->rules, set->size);
		kfree(set);
		set = older;
	}
}

static void write_rules(struct utile_rule_set *set, const struct utile_draft *draft,
			unsigned int flags)
{
	void *rules __free(utile_inner_close) = utile_inner_open(set->rules, set->size);

	utile_write_rules(rules, draft->list, draft->count, flags);
}

static bool same_rules(const struct utile_rule_set *a, const struct utile_rule_set *b)
{
	const void *first __free(utile_inner_close) = utile_inner_open(a->rules, a->size);
	const void *second __free(utile_inner_close) = utile_inner_open(b->rules, b->size);

	return utile_same_rules(first, second);
}

static struct utile_rule_set *new_set(const struct utile_draft *draft, unsigned int flags)
{
	const struct utile_space *space = utile_current_space();
	const struct utile_policy *policy = space ? utile_space_policy(space) : NULL;
	size_t size = utile_rules_size(draft->list, draft->count);
	struct utile_rule_set *set;

	if (size > UTILE_RULES_SIZE_MAX)
		return ERR_PTR(-E2BIG);

	set = kzalloc(sizeof(*set), GFP_KERNEL_ACCOUNT);
	if (!set)
		return ERR_PTR(-ENOMEM);

	set->size = size;
	set->rules = utile_inner_alloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!set->rules) {
		kfree(set);
		return ERR_PTR(-ENOMEM);
	}
	write_rules(set, draft, flags);

	refcount_set(&set->users, 1);
	set->flags = flags;
	if (policy)
		strscpy(set->policy, policy->id);
	set->unprivileged = !(flags & UTILE_RESTRICT_AUDIT) &&
			    !ns_capable_noaudit(current_user_ns(), CAP_SYS_ADMIN);
	return set;
}

/* Under cred_guard_mutex, which also keeps out an exec that would change the leader. */
static int bind_process(struct utile_rule_set *new)
{
	struct utile_thread *leader = utile_thread(current->group_leader);
	struct utile_rule_set *set;
	unsigned int count = 0;

	/* A program that executes itself gives the same rules each time. */
	for_each_set(set, current) {
		if (same_rules(set, new))
			return 0;
		count++;
	}
	if (count == UTILE_RULE_SETS_MAX)
		return -E2BIG;

	new->older = leader->rules;
	/* Pairs with utile_rules_of(). */
	smp_store_release(&leader->rules, get_set(new));
	return 0;
}

int utile_restrict(const struct utile_rule_attr __user *attrs, size_t count, unsigned long flags)
{
	struct utile_draft draft = {};
	struct utile_rule_set *set;
	int err;

	if (!(flags & SUBJECTS) || (flags & ~(SUBJECTS | UTILE_RESTRICT_AUDIT)))
		return -EINVAL;

	err = utile_read_draft(&draft, attrs, count, flags);
	set = err ? ERR_PTR(err) : new_set(&draft, flags);
	utile_free_draft(&draft);
	if (IS_ERR(set))
		return PTR_ERR(set);

	err = mutex_lock_killable(&current->signal->cred_guard_mutex);
	if (!err) {
		err = bind_process(set);
		mutex_unlock(&current->signal->cred_guard_mutex);
	}
	put_set(set);
	return err;
}

void utile_inherit_rules(struct task_struct *task, u64 clone_flags)
{
	if (!(clone_flags & CLONE_THREAD))
		utile_thread(task)->rules = get_set(utile_rules_of(current));
}

/* At the start of an exec, under cred_guard_mutex. */
int utile_keep_rules(struct linux_binprm *bprm)
{
	struct utile_thread *thread = utile_thread(current);
	struct utile_rule_set *set;

	/* The caller is about to become the leader. */
	if (!thread_group_leader(current)) {
		put_set(thread->rules);
		thread->rules = get_set(utile_rules_of(current));
	}

	/* Or any user could make chosen calls of a setuid program fail, such as those that log. */
	for_each_set(set, current) {
		if (set->unprivileged) {
			task_set_no_new_privs(current);
			bprm->unsafe |= LSM_UNSAFE_NO_NEW_PRIVS;
		}
	}
	return 0;
}

void utile_drop_rules(struct task_struct *task)
{
	put_set(utile_thread(task)->rules);
}

/* Whether @tracer could make @tracee do what its own rules refuse. */
bool utile_would_escape(struct task_struct *tracer, struct task_struct *tracee)
{
	struct utile_rule_set *own, *set;

	guard(rcu)();
	for_each_set(own, tracer)
		if (!(own->flags & UTILE_RESTRICT_AUDIT))
			break;
	if (!own)
		return false;

	/* A task that has been reaped has no leader to ask. */
	if (!pid_alive(tracee))
		return true;

	for_each_set(set, tracee)
		if (set == own)
			return false;
	return true;
}

/* Adds a field for each subject on which @task has rules. */
void utile_put_rules(struct seq_buf *line, struct task_struct *task)
{
	unsigned int checked = 0, enforced = 0;
	struct utile_rule_set *set;

	guard(rcu)();
	if (!pid_alive(task))
		return;

	for_each_set(set, task) {
		checked |= set->flags;
		if (!(set->flags & UTILE_RESTRICT_AUDIT))
			enforced |= set->flags;
	}
	if (checked & UTILE_RESTRICT_CONNECT)
		seq_buf_printf(line, " connect=%s",
			       enforced & UTILE_RESTRICT_CONNECT ? "enforce" : "audit");
	if (checked & UTILE_RESTRICT_IOCTL)
		seq_buf_printf(line, " ioctl=%s",
			       enforced & UTILE_RESTRICT_IOCTL ? "enforce" : "audit");
}
