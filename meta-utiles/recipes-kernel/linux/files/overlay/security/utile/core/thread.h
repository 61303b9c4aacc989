/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_CORE_THREAD_H
#define _SECURITY_UTILE_CORE_THREAD_H

#include <linux/lsm_hooks.h>

#include "core/holder.h"
#include "core/limits.h"
#include "core/space.h"

/**
 * struct utile_thread - the task blob; threads share creds, so those will not do
 *
 * Only the thread itself uses a field that has no other rule.
 */
struct utile_thread {
	/**
	 * @recent: Holds that lock and unlock may switch with no further check,
	 * by id. Empty while @depth is not 0. Under the space's lock.
	 */
	struct utile_hold *recent[UTILE_RECENT_HOLDS];
	/** @holder: Its rights. */
	struct utile_holder holder;
	/** @labels: Replaced by the thread, under the space's mutex. */
	struct utile_labels __rcu *labels;
	/** @offer: Capabilities for the next new thread. */
	const struct utile_cap_attr __user *offer;
	/** @offer_len: Their number. */
	unsigned int offer_len;
	/** @call: NULL until its first. Others may use it while a hold of the thread is inside. */
	struct utile_call *call;
	/** @shared: While it is confined, the tile that it shares. Under the space's lock. */
	int shared;
	/** @frame: The innermost signal handler that it is in. */
	struct utile_frame *frame;
	/** @left_frame: The last one that it seemed to jump out of. */
	struct utile_frame *left_frame;
	/** @depth: Frames from @frame on. Written under the space's lock. */
	u8 depth;
	/** @outcast: It has left UTILE_PROCESS. Written under the space's mutex. */
	bool outcast;
	/** @has_unlocked: It has had a tile unlocked since exec. */
	bool has_unlocked;
	/** @doomed: It exits instead of returning to user mode. */
	bool doomed;
	/** @rules: The newest set. Only the group leader's counts; see monitor/sets.c. */
	struct utile_rule_set *rules;
	/** @hw: The back end's, with rules of its own. */
	struct utile_hw_thread hw;
};

extern struct lsm_blob_sizes utile_blob_sizes;

static inline struct utile_thread *utile_thread(const struct task_struct *task)
{
	return task->security + utile_blob_sizes.lbs_task;
}

static inline struct utile_thread *utile_holder_thread(struct utile_holder *holder)
{
	return container_of(holder, struct utile_thread, holder);
}

static inline struct utile_hold **utile_recent_hold(struct utile_thread *thread, int id)
{
	return &thread->recent[id & (UTILE_RECENT_HOLDS - 1)];
}

struct task_struct *utile_get_sibling(pid_t tid);

#endif /* _SECURITY_UTILE_CORE_THREAD_H */
