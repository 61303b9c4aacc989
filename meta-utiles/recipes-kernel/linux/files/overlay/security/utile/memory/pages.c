// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: their pages.
 *
 * A page table entry is the only user of a page, but for a moment during a copy,
 * which page->private counts under the space's mutex. Pages are on no LRU list and
 * in no reverse map, so nothing can swap, migrate or share them. They are hidden
 * in the inner domain from before their first use until after their wipe.
 */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/utile_inner.h>

#include "backend.h"
#include "core/account.h"
#include "memory/contents.h"
#include "memory/pages.h"

/* Not movable: migration would leave a copy behind. */
#define GFP_TILE	(GFP_HIGHUSER | __GFP_ACCOUNT)

static struct page *alloc_hidden_page(gfp_t gfp)
{
	struct page *page = alloc_page(GFP_TILE | gfp);

	if (page)
		utile_hide_page(page);
	return page;
}

/* Zeroed, for utile_insert_page(). */
struct page *utile_alloc_page(void)
{
	return alloc_hidden_page(__GFP_ZERO);
}

/* For a page that has nothing in it. */
void utile_free_page(struct page *page)
{
	utile_show_page(page);
	__free_page(page);
}

/* The last user wipes it, since a copy may go on writing after the page is unmapped. */
void utile_put_page(struct page *page)
{
	if (page_private(page)) {
		page->private--;
		return;
	}
	utile_arch_wipe_page(page);
	utile_free_page(page);
}

/* Wipes and frees those pages of the range that were touched. */
void utile_wipe_pages(struct utile_space *space, struct utile_region *region,
		      unsigned long first, unsigned long count)
{
	unsigned long resident = 0;
	struct page *page, *next;
	LIST_HEAD(pages);

	/* This flushes first, or another CPU could write to a page after its wipe. */
	utile_hw_take_pages(region, first, count, &pages);

	list_for_each_entry_safe(page, next, &pages, lru) {
		/* The copy that has it may be waiting for a fault. */
		if (page_private(page))
			utile_arch_wipe_page(page);
		utile_put_page(page);
		resident++;
		cond_resched();
	}
	if (!resident)
		return;

	add_mm_counter(space->mm, MM_ANONPAGES, -resident);
	if (utile_is_lazy(region->tile))
		utile_uncharge(space->account, resident << PAGE_SHIFT);

	guard(spinlock)(&space->lock);
	region->tile->nr_resident -= resident;
	space->stats.resident_bytes -= resident << PAGE_SHIFT;
}

/* Takes @page unless the result is -EEXIST, or -EDQUOT for a stack or heap at a limit. */
int utile_insert_page(struct utile_space *space, struct utile_region *region, unsigned long addr,
		      struct page *page, bool for_fault)
{
	lockdep_assert_held(&space->lock);
	if (utile_hw_page(region, addr))
		return -EEXIST;
	if (utile_is_lazy(region->tile) && __utile_charge(space->account, PAGE_SIZE, for_fault))
		return -EDQUOT;

	utile_hw_add_page(region, addr, page);
	/* So that ps and the OOM killer see the memory. */
	inc_mm_counter(space->mm, MM_ANONPAGES);
	region->tile->nr_resident++;
	space->stats.resident_bytes += PAGE_SIZE;
	return 0;
}

/* Puts a copy of @from, or zeroes, at @addr, unless another thread's first touch is faster. */
static int add_page(struct utile_space *space, struct utile_region *region, unsigned long addr,
		    struct page *from, bool for_fault)
{
	struct page *page = alloc_hidden_page(from ? 0 : __GFP_ZERO);
	int err;

	if (!page)
		return -ENOMEM;
	if (from)
		utile_copy_page(page, from);

	scoped_guard(spinlock, &space->lock)
		err = utile_insert_page(space, region, addr, page, for_fault);
	if (err)
		utile_put_page(page);
	return err == -EEXIST ? 0 : err;
}

/* Makes every page of the range present that is mapped and allows some access. */
int utile_populate_pages(struct utile_space *space, struct utile_region *region,
			 unsigned long first, unsigned long count)
{
	unsigned long index = first;

	for_each_set_bit_from(index, region->mapped, first + count) {
		unsigned long addr = utile_page_addr(region, index);

		if (fatal_signal_pending(current))
			return -EINTR;
		if (region->prot[index] && !utile_hw_page(region, addr) &&
		    add_page(space, region, addr, NULL, false))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

/* Makes a mapped page present, with all the access that the tile now allows. */
int utile_fault_in_page(struct utile_space *space, struct utile_region *region,
			unsigned long addr)
{
	if (utile_hw_refresh_page(region, addr))
		return 0;

	current->min_flt++;
	return add_page(space, region, addr, NULL, true);
}

/*
 * Prepares the page at @addr to be run. Returns whether it may have been run
 * before: if so, the caller ends with utile_arch_forget_code().
 */
bool utile_clean_page(const struct utile_region *region, unsigned long addr)
{
	struct page *page = utile_hw_page(region, addr);

	if (!page)
		return false;

	utile_arch_clean_page(page);
	/* Making it executable later empties the instruction cache anyway. */
	return region->prot[utile_page_index(region, addr)] & UTILE_EXEC;
}

/* Keeps the page at @addr, which is mapped, until utile_put_page(). */
struct page *utile_get_page(struct utile_space *space, struct utile_region *region,
			    unsigned long addr)
{
	struct page *page = utile_hw_page(region, addr);

	if (!page) {
		if (add_page(space, region, addr, NULL, false))
			return ERR_PTR(-ENOMEM);
		page = utile_hw_page(region, addr);
	}

	page->private++;
	return page;
}

/* Copies those pages of the range that were touched from the same region of the parent. */
int utile_copy_pages(struct utile_space *space, struct utile_region *region,
		     struct utile_region *from, unsigned long first, unsigned long count)
{
	unsigned long index;

	for (index = first; index < first + count; index++) {
		unsigned long addr = utile_page_addr(region, index);
		struct page *page = utile_hw_page(from, addr);

		if (!page)
			continue;
		if (fatal_signal_pending(current))
			return -EINTR;
		if (add_page(space, region, addr, page, false))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}
