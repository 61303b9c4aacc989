// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: who may lock, unlock, pass and revoke.
 */
#include <linux/cleanup.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "cache.h"
#include "guards.h"
#include "hold.h"
#include "rights.h"

int utile_lock(struct utile_space *space, int id)
{
	struct utile_hold *hold;

	guard(spinlock)(&space->lock);
	hold = utile_find_hold(current, id);
	if (unlikely(!hold))
		return utile_no_hold(space, id);

	hold->unlocked = false;
	utile_clear_domain(current, hold->tile);
	return 0;
}

int utile_unlock(struct utile_space *space, int id)
{
	struct utile_thread *thread = utile_thread(current);
	struct utile_hold *hold;
	int state;

	guard(spinlock)(&space->lock);
	hold = utile_find_hold(current, id);
	if (unlikely(!hold))
		return utile_no_hold(space, id);

	if (unlikely(!thread->has_unlocked)) {
		int err = utile_check_no_io_uring();

		if (err)
			return err;
		thread->has_unlocked = true;
	}

	state = utile_state(hold);
	hold->unlocked = true;
	if (likely(hold->tile->domain_mask && utile_may_open(hold))) {
		space->stats.hits++;
		utile_open_cached(space, hold->tile);
	} else {
		/* If the mode does not suit the thread, its first access switches it. */
		utile_try_open(space, hold);
	}
	return state;
}

int utile_get(struct utile_space *space, int id)
{
	struct utile_hold *hold;
	struct utile_tile *tile;

	guard(spinlock)(&space->lock);
	hold = utile_find_hold(current, id);
	if (hold)
		return utile_state(hold);

	tile = utile_find_tile(space, id);
	return tile ? tile->prot << UTILE_STATE_PROT_SHIFT : -ENOENT;
}

/* The kernel's copy of a list of capabilities. Most are short enough for the stack. */
struct cap_list {
	struct utile_cap_attr *caps;
	size_t count;
	struct utile_cap_attr few[8];
};

static void put_caps(struct cap_list *list)
{
	if (list->caps != list->few)
		kfree(list->caps);
}

/* Call put_caps() afterwards, whatever this returns. */
static int get_caps(struct cap_list *list, const struct utile_cap_attr __user *ucaps,
		    size_t count, unsigned int allowed)
{
	size_t i;

	list->caps = list->few;
	list->count = count;
	if (count > UTILE_CAPS_MAX)
		return -E2BIG;

	if (count > ARRAY_SIZE(list->few)) {
		list->caps = kmalloc_array(count, sizeof(*ucaps), GFP_KERNEL_ACCOUNT);
		if (!list->caps)
			return -ENOMEM;
	}
	if (copy_from_user(list->caps, ucaps, count * sizeof(*ucaps)))
		return -EFAULT;

	for (i = 0; i < count; i++)
		if (!list->caps[i].rights || (list->caps[i].rights & ~allowed))
			return -EINVAL;
	return 0;
}

static unsigned int with_implied(unsigned int rights)
{
	return rights & UTILE_ALLOC ? rights | UTILE_READ | UTILE_WRITE : rights;
}

static unsigned int with_dependent(unsigned int rights)
{
	if (rights & UTILE_READ)
		rights |= UTILE_WRITE | UTILE_EXEC;
	return rights & UTILE_WRITE ? rights | UTILE_ALLOC : rights;
}

static struct task_struct *get_sibling(pid_t tid)
{
	struct task_struct *task = find_get_task_by_vpid(tid);

	if (task && !same_thread_group(task, current)) {
		put_task_struct(task);
		return NULL;
	}
	return task;
}

static int check_receiver(struct task_struct *task)
{
	/*
	 * Either we see PF_EXITING, or the thread sees the space on its way out,
	 * waits for the lock and drops what we add. Pairs with utile_mm_release().
	 */
	smp_mb();

	/* Workers of io_uring and vhost act for every thread of the process. */
	return READ_ONCE(task->flags) & (PF_EXITING | PF_USER_WORKER) ? -ESRCH : 0;
}

static int check_pass(struct utile_space *space, const struct utile_cap_attr *cap)
{
	unsigned int rights = with_implied(cap->rights);
	struct utile_hold *hold;

	if (!utile_enforceable(rights))
		return -EINVAL;

	hold = utile_find_hold(current, cap->id);
	if (!hold)
		return utile_no_hold(space, cap->id);
	return rights & ~hold->rights ? -EPERM : 0;
}

static int pass_caps(struct utile_space *space, const struct cap_list *list,
		     struct task_struct *task)
{
	const struct utile_cap_attr *cap, *end = list->caps + list->count;
	int err;

	err = utile_lock_with_spare_holds(space, list->count);
	if (err)
		return err;

	err = check_receiver(task);
	for (cap = list->caps; !err && cap < end; cap++)
		err = check_pass(space, cap);
	for (cap = list->caps; !err && cap < end; cap++)
		utile_add_rights(space, task, utile_find_hold(current, cap->id)->tile,
				 with_implied(cap->rights));
	spin_unlock(&space->lock);
	return err;
}

int utile_transfer(struct utile_space *space, const struct utile_cap_attr __user *ucaps,
		   size_t count, pid_t tid)
{
	struct task_struct *task __free(put_task) = get_sibling(tid);
	struct cap_list list;
	int err;

	if (!task)
		return -ESRCH;

	err = get_caps(&list, ucaps, count, UTILE_ALL_RIGHTS & ~UTILE_OWN) ?:
	      pass_caps(space, &list, task);
	put_caps(&list);
	return err;
}

/* The list is read at the clone, when the rights behind it must be checked anyway. */
int utile_offer(const struct utile_cap_attr __user *ucaps, size_t count)
{
	struct utile_thread *thread = utile_thread(current);

	if (count > UTILE_CAPS_MAX)
		return -E2BIG;

	thread->offer = ucaps;
	thread->offer_len = count;
	return 0;
}

int utile_take_offer(struct task_struct *child)
{
	struct utile_thread *thread = utile_thread(current);
	struct cap_list list;
	int err;

	err = get_caps(&list, thread->offer, thread->offer_len, UTILE_ALL_RIGHTS) ?:
	      pass_caps(utile_current_space(), &list, child);
	put_caps(&list);
	thread->offer_len = 0;
	return err;
}

/* From @task, or from every thread but the caller if that is NULL. */
static void revoke_cap(struct utile_space *space, const struct utile_cap_attr *cap,
		       struct task_struct *task)
{
	unsigned int rights = with_dependent(cap->rights);
	struct utile_hold *hold;
	struct hlist_node *next;

	if (task) {
		hold = utile_find_hold(task, cap->id);
		if (hold)
			utile_remove_rights(space, hold, rights);
		return;
	}

	hlist_for_each_entry_safe(hold, next, &utile_find_tile(space, cap->id)->holds, link)
		if (hold->task != current)
			utile_remove_rights(space, hold, rights);
}

static int revoke_caps(struct utile_space *space, const struct cap_list *list,
		       struct task_struct *task)
{
	const struct utile_cap_attr *cap, *end = list->caps + list->count;
	unsigned int needed = task == current ? UTILE_ALL_RIGHTS : UTILE_OWN;
	bool reap;

	scoped_guard(spinlock, &space->lock) {
		for (cap = list->caps; cap < end; cap++) {
			struct utile_hold *hold = utile_require(space, cap->id, needed);

			if (IS_ERR(hold))
				return PTR_ERR(hold);
		}

		for (cap = list->caps; cap < end; cap++)
			revoke_cap(space, cap, task);
		utile_cache_sync(space);
		reap = !list_empty(&space->retired);
	}

	if (reap)
		utile_reap_tiles(space);
	return 0;
}

int utile_revoke(struct utile_space *space, const struct utile_cap_attr __user *ucaps,
		 size_t count, pid_t tid)
{
	struct task_struct *task __free(put_task) = NULL;
	struct cap_list list;
	int err;

	if (tid != UTILE_OTHER_THREADS) {
		task = tid == UTILE_SELF ? get_task_struct(current) : get_sibling(tid);
		if (!task)
			return -ESRCH;
	}

	err = get_caps(&list, ucaps, count, UTILE_ALL_RIGHTS) ?: revoke_caps(space, &list, task);
	put_caps(&list);
	return err;
}
