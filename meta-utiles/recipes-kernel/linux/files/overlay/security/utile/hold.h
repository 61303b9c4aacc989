/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_HOLD_H
#define _SECURITY_UTILE_HOLD_H

#include <linux/err.h>
#include <linux/lsm_hooks.h>
#include <linux/rbtree.h>

#include "limits.h"
#include "space.h"
#include "tile.h"

/**
 * struct utile_hold - the rights of one thread on one tile
 * @id: the tile's, here to save a load in lookups
 * @rights: never 0
 * @unlocked: what the thread asked for; whether the domain is open also depends
 *	on the cache and on the tile's mode
 * @tile: the tile
 * @task: the thread, which drops its holds before it goes
 * @link: in the tile's holds, or the space's spare ones
 * @node: in the thread's holds
 *
 * Guarded by the space's lock.
 */
struct utile_hold {
	int id;
	u8 rights;
	bool unlocked;
	struct utile_tile *tile;
	struct task_struct *task;
	struct hlist_node link;
	struct rb_node node;
};

/**
 * struct utile_thread - the task blob; threads share creds, so those will not do
 * @recent: holds that were looked up lately, by id; under the space's lock
 * @holds: all of them, by id; under the space's lock
 * @offer: capabilities for the next new thread; only the thread uses it
 * @offer_len: their number
 * @has_unlocked: it has had a tile unlocked since exec; only the thread uses it
 */
struct utile_thread {
	struct utile_hold *recent[UTILE_RECENT_HOLDS];
	struct rb_root holds;
	const struct utile_cap_attr __user *offer;
	unsigned int offer_len;
	bool has_unlocked;
};

extern struct lsm_blob_sizes utile_blob_sizes;

static inline struct utile_thread *utile_thread(const struct task_struct *task)
{
	return task->security + utile_blob_sizes.lbs_task;
}

static inline struct utile_hold **utile_recent_hold(struct utile_thread *thread, int id)
{
	return &thread->recent[id & (UTILE_RECENT_HOLDS - 1)];
}

struct utile_hold *utile_search_hold(struct utile_thread *thread, int id);

static __always_inline struct utile_hold *utile_find_hold(struct task_struct *task, int id)
{
	struct utile_thread *thread = utile_thread(task);
	struct utile_hold *hold = *utile_recent_hold(thread, id);

	if (likely(hold && hold->id == id))
		return hold;
	return utile_search_hold(thread, id);
}

/* The error for a caller that has no hold on @id. */
static inline int utile_no_hold(struct utile_space *space, int id)
{
	return utile_find_tile(space, id) ? -EPERM : -ENOENT;
}

/* The caller's hold on @id, if it has one of @rights. */
static inline struct utile_hold *utile_require(struct utile_space *space, int id,
					       unsigned int rights)
{
	struct utile_hold *hold = utile_find_hold(current, id);

	lockdep_assert_held(&space->lock);
	if (!hold)
		return ERR_PTR(utile_no_hold(space, id));
	return hold->rights & rights ? hold : ERR_PTR(-EPERM);
}

int utile_lock_with_spare_holds(struct utile_space *space, unsigned int count);
void utile_free_spare_holds(struct utile_space *space);

struct utile_hold *utile_add_rights(struct utile_space *space, struct task_struct *task,
				    struct utile_tile *tile, unsigned int rights);
void utile_remove_rights(struct utile_space *space, struct utile_hold *hold, unsigned int rights);
void utile_drop_holds(struct utile_space *space, struct task_struct *task);

#endif /* _SECURITY_UTILE_HOLD_H */
