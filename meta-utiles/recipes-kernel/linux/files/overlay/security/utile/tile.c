// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: their creation, names and end.
 *
 * A tile ends in two steps. It is retired, under the space's lock, when its last
 * hold goes: from then on no thread can reach it. It is reaped afterwards, where
 * sleeping is allowed.
 */
#include <linux/mm.h>
#include <linux/string.h>

#include "account.h"
#include "cache.h"
#include "guards.h"
#include "hold.h"
#include "region.h"
#include "sysctl.h"
#include "tile.h"

#define to_tile(n)	rb_entry(n, struct utile_tile, node)

static int tile_cmp(const void *key, const struct rb_node *node)
{
	int id = (long)key, other = to_tile(node)->id;

	return id < other ? -1 : id > other;
}

static bool tile_less(struct rb_node *a, const struct rb_node *b)
{
	return to_tile(a)->id < to_tile(b)->id;
}

struct utile_tile *utile_find_tile(struct utile_space *space, int id)
{
	struct rb_node *node = rb_find((void *)(long)id, &space->tiles, tile_cmp);

	lockdep_assert_held(&space->lock);
	return node ? to_tile(node) : NULL;
}

static int add_tile(struct utile_space *space, struct utile_tile *tile)
{
	struct mm_struct *mm = space->mm;
	int ret;

	ret = utile_lock_with_spare_holds(space, 1);
	if (ret)
		return ret;

	/* Ids do not wrap, or a stale one could reach a newer tile. */
	if (space->stats.tiles >= READ_ONCE(utile_max_tiles) || mm->utile_last_id == INT_MAX) {
		ret = -ENOSPC;
	} else {
		ret = ++mm->utile_last_id;
		tile->id = ret;
		rb_add(&tile->node, &space->tiles, tile_less);
		space->stats.tiles++;
		utile_add_rights(space, current, tile, UTILE_ALL_RIGHTS)->unlocked = true;
		utile_thread(current)->has_unlocked = true;
	}
	spin_unlock(&space->lock);
	return ret;
}

int utile_create(const char name[UTILE_NAME_MAX])
{
	struct utile_space *space;
	struct utile_tile *tile;
	int ret;

	/* A traced process can share the mm of one that made the space. */
	ret = utile_check_untraced(current) ?: utile_check_no_io_uring();
	if (ret)
		return ret;

	space = utile_space_get_or_create();
	if (IS_ERR(space))
		return PTR_ERR(space);

	tile = utile_alloc(space->account, sizeof(*tile));
	if (!tile)
		return -ENOMEM;

	tile->domain = UTILE_PARKED;
	tile->prot = UTILE_ACCESS_RIGHTS;
	tile->mode = UTILE_READ | UTILE_WRITE;
	INIT_LIST_HEAD(&tile->regions);
	memcpy(tile->name, name, UTILE_NAME_MAX);

	ret = add_tile(space, tile);
	if (ret < 0)
		utile_free(space->account, tile, sizeof(*tile));
	return ret;
}

void utile_retire_tile(struct utile_space *space, struct utile_tile *tile)
{
	lockdep_assert_held(&space->lock);
	rb_erase(&tile->node, &space->tiles);
	list_add_tail(&tile->retired, &space->retired);
	space->stats.tiles--;
}

static struct utile_tile *next_retired_tile(struct utile_space *space)
{
	struct utile_tile *tile;

	guard(spinlock)(&space->lock);
	tile = list_first_entry_or_null(&space->retired, struct utile_tile, retired);
	if (tile)
		list_del(&tile->retired);
	return tile;
}

/* On return, every tile that was retired before the call is wiped and unmapped. */
void utile_reap_tiles(struct utile_space *space)
{
	struct utile_region *region, *next;
	struct utile_tile *tile;

	mmap_write_lock(space->mm);
	mutex_lock(&space->mutex);
	while ((tile = next_retired_tile(space))) {
		list_for_each_entry_safe(region, next, &tile->regions, link)
			utile_destroy_region(space, region);

		scoped_guard(spinlock, &space->lock)
			utile_cache_forget(space, tile);
		utile_free(space->account, tile, sizeof(*tile));
		cond_resched();
	}
	mutex_unlock(&space->mutex);
	mmap_write_unlock(space->mm);
}

int utile_kill(struct utile_space *space, int id)
{
	struct utile_hold *hold;
	struct hlist_node *next;

	scoped_guard(spinlock, &space->lock) {
		hold = utile_require(space, id, UTILE_OWN);
		if (IS_ERR(hold))
			return PTR_ERR(hold);

		hlist_for_each_entry_safe(hold, next, &hold->tile->holds, link)
			utile_remove_rights(space, hold, UTILE_ALL_RIGHTS);
		utile_cache_sync(space);
	}
	utile_reap_tiles(space);
	return 0;
}

int utile_set_name(struct utile_space *space, int id, const char name[UTILE_NAME_MAX])
{
	struct utile_hold *hold;

	guard(spinlock)(&space->lock);
	hold = utile_require(space, id, UTILE_OWN);
	if (IS_ERR(hold))
		return PTR_ERR(hold);

	memcpy(hold->tile->name, name, UTILE_NAME_MAX);
	return 0;
}

int utile_get_name(struct utile_space *space, int id, char name[UTILE_NAME_MAX])
{
	struct utile_tile *tile;

	guard(spinlock)(&space->lock);
	tile = utile_find_tile(space, id);
	if (!tile)
		return -ENOENT;

	memcpy(name, tile->name, UTILE_NAME_MAX);
	return 0;
}
