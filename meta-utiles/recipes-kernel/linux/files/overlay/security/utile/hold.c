// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the record of which thread has which rights. rights.c decides who may
 * change it.
 */
#include <linux/sched/signal.h>
#include <linux/utile.h>

#include "account.h"
#include "cache.h"
#include "hold.h"

#define to_hold(n)	rb_entry(n, struct utile_hold, node)

static int hold_cmp(const void *key, const struct rb_node *node)
{
	int id = (long)key, other = to_hold(node)->id;

	return id < other ? -1 : id > other;
}

static bool hold_less(struct rb_node *a, const struct rb_node *b)
{
	return to_hold(a)->id < to_hold(b)->id;
}

struct utile_hold *utile_search_hold(struct utile_thread *thread, int id)
{
	struct rb_node *node = rb_find((void *)(long)id, &thread->holds, hold_cmp);

	if (!node)
		return NULL;

	*utile_recent_hold(thread, id) = to_hold(node);
	return to_hold(node);
}

static void push_spare(struct utile_space *space, struct utile_hold *hold)
{
	hlist_add_head(&hold->link, &space->spare_holds);
	space->nr_spare_holds++;
}

static struct utile_hold *pop_spare(struct utile_space *space)
{
	struct utile_hold *hold = hlist_entry(space->spare_holds.first, struct utile_hold, link);

	hlist_del(&hold->link);
	space->nr_spare_holds--;
	return hold;
}

/* Takes the space's lock, unless it fails, with enough to add @count holds under it. */
int utile_lock_with_spare_holds(struct utile_space *space, unsigned int count)
{
	struct utile_hold *hold;

	spin_lock(&space->lock);
	while (space->nr_spare_holds < count) {
		spin_unlock(&space->lock);
		hold = utile_alloc(space->account, sizeof(*hold));
		if (!hold)
			return -ENOMEM;

		spin_lock(&space->lock);
		push_spare(space, hold);
	}
	return 0;
}

void utile_free_spare_holds(struct utile_space *space)
{
	while (space->nr_spare_holds)
		utile_free(space->account, pop_spare(space), sizeof(struct utile_hold));
}

/* Needs a spare hold. A new hold starts locked. */
struct utile_hold *utile_add_rights(struct utile_space *space, struct task_struct *task,
				    struct utile_tile *tile, unsigned int rights)
{
	struct utile_hold *hold = utile_find_hold(task, tile->id);

	lockdep_assert_held(&space->lock);
	if (hold) {
		hold->rights |= rights;
		return hold;
	}

	hold = pop_spare(space);
	hold->id = tile->id;
	hold->rights = rights;
	hold->unlocked = false;
	hold->tile = tile;
	hold->task = task;
	hlist_add_head(&hold->link, &tile->holds);
	rb_add(&hold->node, &utile_thread(task)->holds, hold_less);
	return hold;
}

static void delete_hold(struct utile_space *space, struct utile_hold *hold)
{
	struct utile_thread *thread = utile_thread(hold->task);

	*utile_recent_hold(thread, hold->id) = NULL;
	rb_erase(&hold->node, &thread->holds);
	hlist_del(&hold->link);
	if (hlist_empty(&hold->tile->holds))
		utile_retire_tile(space, hold->tile);

	if (space->nr_spare_holds < UTILE_SPARE_HOLDS_MAX)
		push_spare(space, hold);
	else
		utile_free(space->account, hold, sizeof(*hold));
}

/*
 * @hold goes with its last right, and the tile is retired with its last hold.
 * Call utile_cache_sync() before dropping the lock.
 */
void utile_remove_rights(struct utile_space *space, struct utile_hold *hold, unsigned int rights)
{
	lockdep_assert_held(&space->lock);
	hold->rights &= ~rights;
	if (!utile_may_open(hold))
		utile_close(space, hold);
	if (!hold->rights)
		delete_hold(space, hold);
}

/* @task is the caller or has never run, so no other CPU has its domains open. */
void utile_drop_holds(struct utile_space *space, struct task_struct *task)
{
	struct rb_root *holds = &utile_thread(task)->holds;
	bool reap;

	spin_lock(&space->lock);
	while (holds->rb_node) {
		utile_remove_rights(space, to_hold(holds->rb_node), UTILE_ALL_RIGHTS);
		if (holds->rb_node)
			cond_resched_lock(&space->lock);
	}
	reap = !list_empty(&space->retired);
	spin_unlock(&space->lock);

	/* A dying process leaves this to utile_mm_exit(), which need not unmap. */
	if (reap && !(current->signal->flags & SIGNAL_GROUP_EXIT))
		utile_reap_tiles(space);
}

/* @task is the caller, which leaves @mm by exit or exec. */
void utile_mm_release(struct task_struct *task, struct mm_struct *mm)
{
	struct utile_thread *thread;
	struct utile_space *space;

	/* Orders PF_EXITING before the load below. Pairs with check_receiver(). */
	smp_mb();
	space = mm ? READ_ONCE(mm->utile_space) : NULL;
	if (likely(!space))
		return;

	utile_drop_holds(space, task);
	thread = utile_thread(task);
	thread->offer_len = 0;
	thread->has_unlocked = false;
}
