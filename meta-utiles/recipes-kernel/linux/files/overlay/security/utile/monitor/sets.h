/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_MONITOR_SETS_H
#define _SECURITY_UTILE_MONITOR_SETS_H

#include <linux/refcount.h>
#include <linux/utile_inner.h>

#include "core/thread.h"
#include "monitor/rules.h"

struct linux_binprm;
struct seq_buf;

/**
 * struct utile_rule_set - a set of rules, as the processes that it binds hold it
 * @rules: the block, in the inner domain
 * @size: its bytes
 * @older: the set before it, which binds too, or NULL
 * @users: tasks, and newer sets
 * @flags: its UTILE_RESTRICT_*. The block has its own, which decide on calls.
 * @unprivileged: it refuses things, and its author had no CAP_SYS_ADMIN
 * @policy: the id of its author's policy, or empty. A child may have another, or none.
 * @audited: hashes of what has been recorded in audit mode. Races are harmless.
 *
 * The rest is constant once a process has the set.
 */
struct utile_rule_set {
	struct utile_rules *rules;
	size_t size;
	struct utile_rule_set *older;
	refcount_t users;
	u8 flags;
	bool unprivileged;
	char policy[UTILE_NAME_MAX];
	u32 audited[UTILE_AUDITED_MAX];
};

/* NULL, or valid as long as the task's group leader. That is for good if the task is current. */
static inline struct utile_rule_set *utile_rules_of(const struct task_struct *task)
{
	/* The dependency pairs with the release in bind_process(). */
	return READ_ONCE(utile_thread(task->group_leader)->rules);
}

static __always_inline enum utile_verdict utile_match_set(const struct utile_rule_set *set,
							  enum utile_table table, const void *key,
							  u32 number)
{
	const void *rules __free(utile_inner_close) = utile_inner_open(set->rules, set->size);

	return utile_match(rules, table, key, number);
}

int utile_restrict(const struct utile_rule_attr __user *attrs, size_t count, unsigned long flags);

void utile_inherit_rules(struct task_struct *task, u64 clone_flags);
int utile_keep_rules(struct linux_binprm *bprm);
void utile_drop_rules(struct task_struct *task);

bool utile_would_escape(struct task_struct *tracer, struct task_struct *tracee);
void utile_put_rules(struct seq_buf *line, struct task_struct *task);

#endif /* _SECURITY_UTILE_MONITOR_SETS_H */
