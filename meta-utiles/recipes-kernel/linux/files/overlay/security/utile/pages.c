// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: their pages and page table entries.
 *
 * The entry is the only reference to a page. Pages are on no LRU list and in no
 * reverse map, so nothing can swap, migrate or share them, and the only way out
 * of a tile is through utile_wipe_pages().
 */
#include <linux/highmem.h>
#include <linux/mm.h>

#include <asm/tlbflush.h>

#include "limits.h"
#include "pages.h"

static_assert(UTILE_READ == VM_READ && UTILE_WRITE == VM_WRITE && UTILE_EXEC == VM_EXEC);

/* Young and dirty from the start: nothing ages these pages or writes them back. */
static pte_t make_pte(struct page *page, unsigned int prot)
{
	return pte_mkdirty(pte_mkyoung(mk_pte(page, vm_get_page_prot(prot | VM_SHARED))));
}

/* One pass over the entries of a region. */
struct walk {
	struct utile_region *region;
	/* The entries that were changed, for the flush. */
	unsigned long start, end;
	/* For rewrite_pte(). */
	unsigned int limit;
	/* For take_pte(). */
	struct list_head pages;
};

static void set_walked_pte(struct walk *walk, unsigned long addr, pte_t *ptep, pte_t pte)
{
	struct mm_struct *mm = walk->region->vma->vm_mm;

	if (pte_none(pte))
		pte_clear(mm, addr, ptep);
	else
		set_pte_at(mm, addr, ptep, pte);

	if (!walk->end)
		walk->start = addr;
	walk->end = addr + PAGE_SIZE;
}

static void walk_ptes(struct walk *walk, unsigned long first, unsigned long count, pte_fn_t fn)
{
	apply_to_existing_page_range(walk->region->vma->vm_mm,
				     utile_page_addr(walk->region, first), count << PAGE_SHIFT,
				     fn, walk);
}

static void flush_walk(struct walk *walk)
{
	struct vm_area_struct *vma = walk->region->vma;

	if (walk->end - walk->start > UTILE_FLUSH_PAGES_MAX * PAGE_SIZE)
		flush_tlb_mm(vma->vm_mm);
	else if (walk->end)
		flush_tlb_range(vma, walk->start, walk->end);
}

static int rewrite_pte(pte_t *ptep, unsigned long addr, void *data)
{
	struct walk *walk = data;
	unsigned int prot = walk->region->prot[utile_page_index(walk->region, addr)];
	pte_t old = ptep_get(ptep);
	pte_t new = make_pte(pte_page(old), prot & walk->limit);

	if (!pte_same(old, new))
		set_walked_pte(walk, addr, ptep, new);
	return 0;
}

/* Gives every page as much of its protection as @limit allows, on every CPU. */
void utile_rewrite_pages(struct utile_tile *tile, unsigned int limit)
{
	struct utile_region *region;
	unsigned long first, end;

	list_for_each_entry(region, &tile->regions, link) {
		struct walk walk = { .region = region, .limit = limit };

		for_each_set_bitrange(first, end, region->mapped, utile_region_pages(region))
			walk_ptes(&walk, first, end - first, rewrite_pte);
		flush_walk(&walk);
	}
}

static int take_pte(pte_t *ptep, unsigned long addr, void *data)
{
	struct walk *walk = data;

	list_add(&pte_page(ptep_get(ptep))->lru, &walk->pages);
	set_walked_pte(walk, addr, ptep, __pte(0));
	return 0;
}

/* Wipes and frees those pages of the range that were touched, and counts them. */
unsigned long utile_wipe_pages(struct utile_region *region, unsigned long first,
			       unsigned long count)
{
	struct walk walk = { .region = region, .pages = LIST_HEAD_INIT(walk.pages) };
	unsigned long resident = 0;
	struct page *page, *next;

	/* Flush first, or another CPU could write to a page after its wipe. */
	walk_ptes(&walk, first, count, take_pte);
	flush_walk(&walk);

	list_for_each_entry_safe(page, next, &walk.pages, lru) {
		clear_highpage(page);
		__free_page(page);
		resident++;
		cond_resched();
	}

	if (resident)
		add_mm_counter(region->vma->vm_mm, MM_ANONPAGES, -resident);
	return resident;
}

/* Makes a mapped page present, with all the access that the tile now allows. */
int utile_fault_in_page(struct utile_space *space, struct utile_region *region,
			unsigned long addr)
{
	struct walk walk = { .region = region, .limit = region->tile->prot & region->tile->mode };
	unsigned long index = utile_page_index(region, addr);
	struct mm_struct *mm = space->mm;
	struct page *page;
	spinlock_t *ptl; /* of the page table */
	pte_t *ptep;
	bool present;

	ptep = get_locked_pte(mm, addr, &ptl);
	if (!ptep)
		return -ENOMEM;
	present = !pte_none(ptep_get(ptep));
	if (present)
		rewrite_pte(ptep, addr, &walk);
	pte_unmap_unlock(ptep, ptl);

	if (present) {
		flush_walk(&walk);
		return 0;
	}

	/* Not movable: migration would leave a copy behind. */
	page = alloc_page(GFP_HIGHUSER | __GFP_ACCOUNT | __GFP_ZERO);
	if (!page)
		return -ENOMEM;

	ptep = get_locked_pte(mm, addr, &ptl);
	if (!ptep) {
		__free_page(page);
		return -ENOMEM;
	}
	/* Other CPUs must see the zeroes before they see the entry. */
	smp_wmb();
	set_pte_at(mm, addr, ptep, make_pte(page, region->prot[index] & walk.limit));
	pte_unmap_unlock(ptep, ptl);

	/* So that ps and the OOM killer see the memory. */
	inc_mm_counter(mm, MM_ANONPAGES);
	current->min_flt++;

	guard(spinlock)(&space->lock);
	space->stats.resident_bytes += PAGE_SIZE;
	return 0;
}
