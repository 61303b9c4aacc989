// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: their creation, names and end.
 *
 * A tile ends in two steps. It is retired when its last holder goes: from then
 * on no thread can reach it. It is reaped afterwards, because that needs
 * mmap_lock.
 */
#include <linux/mm.h>
#include <linux/string.h>

#include "backend.h"
#include "core/account.h"
#include "core/sysctl.h"
#include "memory/region.h"
#include "policy/gate.h"
#include "policy/guards.h"
#include "policy/label.h"
#include "policy/rights.h"
#include "policy/sandbox.h"
#include "policy/signal.h"
#include "policy/space.h"
#include "policy/tile.h"

static bool tile_less(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct utile_tile, node)->id < rb_entry(b, struct utile_tile, node)->id;
}

const char *utile_kind_name(enum utile_kind kind)
{
	static const char *const names[] = { "tile", "stack", "tag", "view", "gate", "sandbox" };

	static_assert(BIT(ARRAY_SIZE(names)) - 1 == UTILE_ALL_KINDS);
	return names[__ffs(kind)];
}

static void count_tile(struct utile_space *space, struct utile_tile *tile, int delta)
{
	space->nr_ids += delta;
	if (tile->kind & UTILE_MEMORY_KINDS) {
		guard(spinlock)(&space->lock);
		space->stats.tiles += delta;
	}
}

/* The caller gives the tile a holder or retires it, before it drops the mutex. */
struct utile_tile *utile_add_tile(struct utile_space *space, int id, enum utile_kind kind,
				  const char name[UTILE_NAME_MAX], struct utile_labels *labels)
{
	struct utile_tile *tile = utile_alloc(space->account, sizeof(*tile));

	lockdep_assert_held(&space->mutex);
	if (!tile)
		return NULL;

	tile->id = id;
	tile->kind = kind;
	tile->prot = kind & UTILE_MEMORY_KINDS ? UTILE_ACCESS_RIGHTS : 0;
	tile->labels = kind & UTILE_LABELLED_KINDS ? utile_get_labels(labels) : NULL;
	tile->view.view = id;
	INIT_LIST_HEAD(&tile->regions);
	memcpy(tile->name, name, UTILE_NAME_MAX);
	utile_hw_init_tile(tile);

	rb_add(&tile->node, &space->tiles, tile_less);
	count_tile(space, tile, 1);
	return tile;
}

/* Gives the caller every right on @tile, and unlocks it. */
int utile_take_tile(struct utile_space *space, struct utile_tile *tile)
{
	struct utile_thread *thread = utile_thread(current);
	struct utile_hold *hold = utile_get_hold(space, &thread->holder, tile);

	if (IS_ERR(hold))
		return PTR_ERR(hold);

	hold->outright.rights = utile_rights_of_kind(tile) & ~UTILE_MEMBER;
	utile_update_hold(space, hold);
	if (!(tile->kind & UTILE_LOCKABLE_KINDS))
		return 0;

	thread->has_unlocked = true;
	guard(spinlock)(&space->lock);
	hold->unlocked = utile_level(thread);
	if (thread->depth)
		utile_note_switch(thread, hold);
	return 0;
}

int utile_create(enum utile_kind kind, const char name[UTILE_NAME_MAX])
{
	struct mm_struct *mm = current->mm;
	struct utile_space *space;
	struct utile_tile *tile;
	int err;

	err = kind & UTILE_LOCKABLE_KINDS ? utile_check_may_unlock() : 0;
	if (err)
		return err;

	space = utile_space_get_or_create();
	if (IS_ERR(space))
		return PTR_ERR(space);

	guard(utile_change)(space);
	/* Ids do not wrap, or a stale one could reach a newer tile. */
	if (space->nr_ids >= READ_ONCE(utile_max_tiles) || mm->utile_last_id == INT_MAX)
		return -ENOSPC;

	tile = utile_add_tile(space, mm->utile_last_id + 1, kind, name, utile_my_labels());
	if (!tile)
		return -ENOMEM;

	err = utile_take_tile(space, tile);
	if (err)
		utile_retire_tile(space, tile);
	return err ?: ++mm->utile_last_id;
}

/* @tile has no holder. */
void utile_retire_tile(struct utile_space *space, struct utile_tile *tile)
{
	struct utile_hold *hold;
	struct hlist_node *next;

	lockdep_assert_held(&space->mutex);
	hlist_for_each_entry_safe(hold, next, &tile->holds, link) {
		utile_end_audit(space, hold);
		utile_update_hold(space, hold);
	}

	rb_erase(&tile->node, &space->tiles);
	list_add_tail(&tile->retired, &space->retired);
	count_tile(space, tile, -1);

	/* This may retire tiles and tags, but no further view. */
	utile_drop_holds(space, &tile->view);
}

static void free_tile(struct utile_space *space, struct utile_tile *tile)
{
	if (tile->kind == UTILE_KIND_GATE && tile->gate)
		utile_free(space->account, tile->gate, sizeof(*tile->gate));
	if (tile->kind == UTILE_KIND_SANDBOX && tile->allow_list)
		utile_free_hidden(space->account, tile->allow_list, sizeof(*tile->allow_list));
	utile_put_labels(tile->labels);
	utile_free(space->account, tile, sizeof(*tile));
}

/* On return, every tile that was retired before the call is wiped and unmapped. */
void utile_reap_tiles(struct utile_space *space)
{
	struct utile_region *region, *next_region;
	struct utile_tile *tile, *next;

	mmap_write_lock(space->mm);
	mutex_lock(&space->mutex);
	list_for_each_entry_safe(tile, next, &space->retired, retired) {
		list_for_each_entry_safe(region, next_region, &tile->regions, link)
			utile_destroy_region(space, region);

		scoped_guard(spinlock, &space->lock)
			utile_hw_exit_tile(space, tile);
		list_del(&tile->retired);
		free_tile(space, tile);
		cond_resched();
	}
	mutex_unlock(&space->mutex);
	mmap_write_unlock(space->mm);
}

static void kill_tile(struct utile_space *space, struct utile_tile *tile)
{
	struct utile_hold *hold;

	hlist_for_each_entry(hold, &tile->view_holds, link)
		utile_strip_shares(hold, UTILE_ALL_RIGHTS);
	hlist_for_each_entry(hold, &tile->holds, link)
		utile_strip_shares(hold, UTILE_ALL_RIGHTS);
	utile_update_tile(space, tile);
}

void utile_kill_all(struct utile_space *space)
{
	guard(utile_change)(space);
	while (space->tiles.rb_node) {
		kill_tile(space, rb_entry(space->tiles.rb_node, struct utile_tile, node));
		cond_resched();
	}
}

/* What an owner may change whether it has the tile locked or not. */
static struct utile_tile *require_owned(struct utile_space *space, int id)
{
	struct utile_tile *tile = utile_require(space, id, UTILE_ALL_KINDS, UTILE_OWN);
	int err = IS_ERR(tile) ? PTR_ERR(tile) : utile_check_flow_to_tile(tile);

	return err ? ERR_PTR(err) : tile;
}

int utile_kill(struct utile_space *space, int id)
{
	struct utile_tile *tile;

	guard(utile_change)(space);
	tile = require_owned(space, id);
	if (IS_ERR(tile))
		return PTR_ERR(tile);

	kill_tile(space, tile);
	return 0;
}

int utile_set_name(struct utile_space *space, int id, const char name[UTILE_NAME_MAX])
{
	struct utile_tile *tile;

	guard(mutex)(&space->mutex);
	tile = require_owned(space, id);
	if (IS_ERR(tile))
		return PTR_ERR(tile);

	memcpy(tile->name, name, UTILE_NAME_MAX);
	return 0;
}

int utile_get_name(struct utile_space *space, int id, char name[UTILE_NAME_MAX])
{
	struct utile_tile *tile;

	guard(mutex)(&space->mutex);
	tile = utile_find_tile(space, id);
	if (!tile)
		return -ENOENT;

	memcpy(name, tile->name, UTILE_NAME_MAX);
	return 0;
}
