// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: map, unmap and protect.
 */
#include <linux/mman.h>
#include <linux/security.h>

#include "account.h"
#include "cache.h"
#include "hold.h"
#include "memory.h"
#include "pages.h"
#include "region.h"
#include "rights.h"

static_assert(UTILE_READ == PROT_READ && UTILE_WRITE == PROT_WRITE && UTILE_EXEC == PROT_EXEC);

static int check_prot(struct mm_struct *mm, unsigned int prot)
{
	if ((prot & ~UTILE_ACCESS_RIGHTS) || !utile_enforceable(prot))
		return -EINVAL;
	if (!(prot & PROT_EXEC))
		return 0;

	/* A tile must be no way round a ban on making code at run time. */
	if (mm_flags_test(MMF_HAS_MDWE, mm))
		return -EACCES;
	return security_mmap_file(NULL, prot, MAP_PRIVATE | MAP_ANONYMOUS);
}

/* The caller's hold, if it has one of @rights and has the tile unlocked. */
static struct utile_hold *require_unlocked(struct utile_space *space, int id, unsigned int rights)
{
	struct utile_hold *hold = utile_require(space, id, rights);

	return IS_ERR(hold) || hold->unlocked ? hold : ERR_PTR(-EACCES);
}

/* Saves the caller the fault that its next access would take. */
static void reopen(struct utile_space *space, int id)
{
	struct utile_hold *hold = utile_find_hold(current, id);

	if (hold)
		utile_try_open(space, hold);
}

struct map_request {
	int id;
	/* The hint, then the result. */
	unsigned long addr;
	unsigned long pages;
	unsigned int prot;
	/* mmap_lock is held for writing. */
	bool may_add_region;
};

/* The first free run from page @from on, or 0, which is a guard page. */
static unsigned long find_free_run(struct utile_region *region, unsigned long from,
				   unsigned long pages)
{
	unsigned long end = utile_region_pages(region) - UTILE_GUARD_PAGES;
	unsigned long first;

	if (region->nr_mapped + pages > end)
		return 0;

	from = max(from, UTILE_GUARD_PAGES);
	first = bitmap_find_next_zero_area(region->mapped, end, from, pages, 0);
	return first + pages <= end ? first : 0;
}

/* The two placers return NULL if there is no room, and -EAGAIN for want of mmap_lock. */
static struct utile_region *place_at_hint(struct utile_space *space, struct utile_tile *tile,
					  struct map_request *req)
{
	struct utile_region *region = utile_find_region(space, req->addr);
	unsigned long index;

	if (!region) {
		if (!req->may_add_region)
			return ERR_PTR(-EAGAIN);
		return utile_create_region(space, tile, req->addr, req->pages << PAGE_SHIFT);
	}

	index = utile_page_index(region, req->addr);
	if (region->tile == tile && index && find_free_run(region, index, req->pages) == index)
		return region;
	return NULL;
}

static struct utile_region *place_anywhere(struct utile_space *space, struct utile_tile *tile,
					   struct map_request *req)
{
	struct utile_region *region;

	list_for_each_entry(region, &tile->regions, link) {
		unsigned long first = find_free_run(region, 0, req->pages);

		if (first) {
			req->addr = utile_page_addr(region, first);
			return region;
		}
	}

	if (!req->may_add_region)
		return ERR_PTR(-EAGAIN);

	region = utile_create_region(space, tile, 0, req->pages << PAGE_SHIFT);
	if (region)
		req->addr = utile_page_addr(region, UTILE_GUARD_PAGES);
	return region;
}

static int try_map(struct utile_space *space, struct map_request *req)
{
	struct utile_region *region = NULL;
	struct utile_tile *tile;
	bool had_regions;
	int err;

	guard(mutex)(&space->mutex);
	scoped_guard(spinlock, &space->lock) {
		struct utile_hold *hold = require_unlocked(space, req->id, UTILE_ALLOC | UTILE_OWN);

		if (IS_ERR(hold))
			return PTR_ERR(hold);
		if (!(hold->rights & UTILE_OWN) && (req->prot & ~hold->rights))
			return -EPERM;
		tile = hold->tile;
	}

	/* Charged now, not when touched, so that the limit shows as an errno. */
	err = utile_charge(space->account, req->pages << PAGE_SHIFT);
	if (err)
		return err;

	had_regions = !list_empty(&tile->regions);
	if (req->addr)
		region = place_at_hint(space, tile, req);
	if (!region)
		region = place_anywhere(space, tile, req);
	if (IS_ERR_OR_NULL(region)) {
		utile_uncharge(space->account, req->pages << PAGE_SHIFT);
		return region ? PTR_ERR(region) : -ENOMEM;
	}

	utile_map_pages(space, region, utile_page_index(region, req->addr), req->pages, req->prot);
	if (!had_regions) {
		tile->page_prot = req->prot;
		scoped_guard(spinlock, &space->lock)
			reopen(space, req->id);
	} else if (tile->page_prot != req->prot) {
		tile->page_prot = UTILE_PROT_MIXED;
	}
	return 0;
}

int utile_map(struct utile_space *space, int id, unsigned long *addr, unsigned long len,
	      unsigned int prot)
{
	struct map_request req = { .id = id, .prot = prot };
	int err;

	err = len ? check_prot(space->mm, prot) : -EINVAL;
	if (err)
		return err;
	if (len > TASK_SIZE)
		return -ENOMEM;

	req.pages = PFN_UP(len);
	if (*addr < TASK_SIZE - len)
		req.addr = *addr & PAGE_MASK;

	err = try_map(space, &req);
	if (err == -EAGAIN) {
		if (mmap_write_lock_killable(space->mm))
			return -EINTR;
		req.may_add_region = true;
		err = try_map(space, &req);
		mmap_write_unlock(space->mm);
	}

	*addr = req.addr;
	return err;
}

/* A tile keeps one small empty region, so that map and unmap in turn need no VMA. */
static bool is_surplus(struct utile_region *region)
{
	struct utile_region *other;

	if (region->nr_mapped)
		return false;
	if (region->end - region->start > UTILE_SPARE_SLOTS_MAX * UTILE_SLOT_SIZE)
		return true;

	/* The larger one stays, because it serves the smaller one's mappings too. */
	list_for_each_entry(other, &region->tile->regions, link)
		if (other != region && !other->nr_mapped &&
		    utile_region_pages(other) >= utile_region_pages(region) &&
		    other->end - other->start <= UTILE_SPARE_SLOTS_MAX * UTILE_SLOT_SIZE)
			return true;
	return false;
}

static bool has_surplus(struct utile_tile *tile)
{
	struct utile_region *region;

	list_for_each_entry(region, &tile->regions, link)
		if (is_surplus(region))
			return true;
	return false;
}

static void trim_regions(struct utile_space *space, int id)
{
	struct utile_region *region, *next;
	struct utile_tile *tile;

	mmap_write_lock(space->mm);
	mutex_lock(&space->mutex);
	scoped_guard(spinlock, &space->lock)
		tile = utile_find_tile(space, id);

	if (tile)
		list_for_each_entry_safe(region, next, &tile->regions, link)
			if (is_surplus(region))
				utile_destroy_region(space, region);
	mutex_unlock(&space->mutex);
	mmap_write_unlock(space->mm);
}

int utile_unmap(struct utile_space *space, int id, unsigned long addr, unsigned long len)
{
	struct utile_region *region;
	unsigned long first, end;
	struct utile_tile *tile;

	if (!len || !PAGE_ALIGNED(addr))
		return -EINVAL;

	scoped_guard(mutex, &space->mutex) {
		scoped_guard(spinlock, &space->lock) {
			struct utile_hold *hold = require_unlocked(space, id, UTILE_OWN);

			if (IS_ERR(hold))
				return PTR_ERR(hold);
			tile = hold->tile;
		}

		region = utile_find_region(space, addr);
		if (!region || region->tile != tile || len > region->end - addr)
			return -EINVAL;

		first = utile_page_index(region, addr);
		end = first + PFN_UP(len);
		if (find_next_zero_bit(region->mapped, end, first) < end)
			return -EINVAL;

		utile_unmap_pages(space, region, first, end - first);
		if (region->nr_mapped || !has_surplus(tile))
			return 0;
	}

	trim_regions(space, id);
	return 0;
}

int utile_protect(struct utile_space *space, int id, unsigned int prot)
{
	struct utile_region *region;
	struct utile_tile *tile;
	int err;

	err = check_prot(space->mm, prot);
	if (err)
		return err;

	guard(mutex)(&space->mutex);
	scoped_guard(spinlock, &space->lock) {
		struct utile_hold *hold = require_unlocked(space, id, UTILE_OWN);

		if (IS_ERR(hold))
			return PTR_ERR(hold);
		tile = hold->tile;

		/* To and from no access is the domain's work: the entries stay as they are. */
		if (prot == PROT_NONE || prot == tile->page_prot) {
			tile->prot = prot;
			if (!utile_try_open(space, hold))
				utile_close_unfit(space, tile);
			return 0;
		}

		list_for_each_entry(region, &tile->regions, link)
			memset(region->prot, prot, utile_region_pages(region));
	}

	/* Before a tile with no access opens again, on entries that allow too much. */
	utile_rewrite_pages(tile, prot & tile->mode);
	tile->page_prot = prot;

	guard(spinlock)(&space->lock);
	tile->prot = prot;
	reopen(space, id);
	return 0;
}
