// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the state of a process, from its first tile to the end of its mm.
 */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/utile.h>

#include "backend.h"
#include "core/account.h"
#include "policy/guards.h"
#include "policy/hold.h"
#include "policy/lockdown.h"
#include "policy/note.h"
#include "policy/options.h"
#include "policy/space.h"
#include "policy/tile.h"

/* Guards the list, and the counters left by processes that are gone. */
DEFINE_MUTEX(utile_spaces_mutex);
LIST_HEAD(utile_spaces);
static u64 last_serial;
static struct utile_stats_attr past_stats;

static struct utile_space *space_alloc(struct mm_struct *mm, struct pid *pid)
{
	struct utile_account *account = utile_account_get(current_uid());
	struct utile_space *space;

	if (!account)
		return NULL;

	space = utile_alloc(account, sizeof(*space));
	if (!space) {
		utile_account_put(account);
		return NULL;
	}

	spin_lock_init(&space->lock);
	init_waitqueue_head(&space->stack_wait);
	mutex_init(&space->mutex);
	INIT_LIST_HEAD(&space->retired);
	space->process_view.view = UTILE_PROCESS;
	utile_default_options(space);
	space->mm = mm;
	space->account = account;
	space->pid = get_pid(pid);
	utile_hw_init_space(space);
	return space;
}

static void space_free(struct utile_space *space)
{
	struct utile_account *account = space->account;

	utile_hw_exit_space(space);
	utile_free_policy(space);
	put_pid(space->pid);
	mutex_destroy(&space->mutex);
	utile_free(account, space, sizeof(*space));
	utile_account_put(account);
}

/*
 * No tracer can attach once the mm has a space, and none may be there already.
 * PTRACE_ATTACH checks and links under cred_guard_mutex, PTRACE_TRACEME under
 * tasklist_lock.
 */
static int space_publish(struct utile_space *space)
{
	struct task_struct *thread;
	int err = 0;

	if (mutex_lock_killable(&current->signal->cred_guard_mutex))
		return -EINTR;

	read_lock(&tasklist_lock);
	for_each_thread(current, thread)
		err = err ?: utile_check_untraced(thread);
	if (!err && cmpxchg(&space->mm->utile_space, NULL, space))
		err = -EEXIST;
	read_unlock(&tasklist_lock);

	mutex_unlock(&current->signal->cred_guard_mutex);
	return err;
}

static struct utile_space *space_list(struct utile_space *space)
{
	guard(mutex)(&utile_spaces_mutex);
	space->serial = ++last_serial;
	list_add_tail(&space->node, &utile_spaces);
	return space;
}

struct utile_space *utile_space_get_or_create(void)
{
	struct utile_space *space = utile_current_space();
	int err;

	if (space)
		return space;

	space = space_alloc(current->mm, task_tgid(current));
	if (!space)
		return ERR_PTR(-ENOMEM);

	err = space_publish(space);
	if (err) {
		space_free(space);
		return err == -EEXIST ? utile_current_space() : ERR_PTR(err);
	}
	return space_list(space);
}

/* Nothing else can see @mm yet. NULL if memory is short. */
struct utile_space *utile_space_for_child(struct mm_struct *mm, struct pid *pid)
{
	mm->utile_space = space_alloc(mm, pid);
	return mm->utile_space ? space_list(mm->utile_space) : NULL;
}

void utile_end_change(struct utile_space *space)
{
	bool reap = !list_empty(&space->retired);

	scoped_guard(spinlock, &space->lock)
		utile_hw_sync(space);
	mutex_unlock(&space->mutex);

	if (reap)
		utile_reap_tiles(space);
}

void utile_space_stats(struct utile_space *space, struct utile_stats_attr *stats)
{
	guard(spinlock)(&space->lock);
	*stats = space->stats;
}

/* @space is NULL for a process that has none, whose violations count only in the total. */
void utile_count_violation(struct utile_space *space)
{
	if (space) {
		guard(spinlock)(&space->lock);
		space->stats.violations++;
	} else {
		guard(mutex)(&utile_spaces_mutex);
		past_stats.violations++;
	}
}

static void add_stats(struct utile_stats_attr *sum, struct utile_space *space)
{
	struct utile_stats_attr stats;

	utile_space_stats(space, &stats);
	sum->tiles += stats.tiles;
	sum->mapped_bytes += stats.mapped_bytes;
	sum->resident_bytes += stats.resident_bytes;
	sum->hits += stats.hits;
	sum->misses += stats.misses;
	sum->evictions += stats.evictions;
	sum->mode_switches += stats.mode_switches;
	sum->violations += stats.violations;
}

/* Summed on demand, so that unlock counts only once. Returns the processes. */
unsigned int utile_total_stats(struct utile_stats_attr *total)
{
	struct utile_space *space;

	guard(mutex)(&utile_spaces_mutex);
	*total = past_stats;
	list_for_each_entry(space, &utile_spaces, node)
		add_stats(total, space);
	return list_count_nodes(&utile_spaces);
}

/* What is left is held by UTILE_PROCESS, or was half copied by a fork that failed. */
void utile_mm_exit(struct mm_struct *mm)
{
	struct utile_space *space = mm->utile_space;

	if (likely(!space))
		return;

	utile_kill_all(space);
	utile_free_spare_holds(space);
	utile_free_lockdown(space);

	scoped_guard(mutex, &utile_spaces_mutex) {
		list_del(&space->node);
		add_stats(&past_stats, space);
	}
	mm->utile_space = NULL;
	space_free(space);
}
