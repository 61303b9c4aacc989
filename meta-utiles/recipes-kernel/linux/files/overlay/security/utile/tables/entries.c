// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: their last-level entries, which all threads share.
 *
 * An entry allows all that its page does, and each thread's descriptor takes away
 * what that thread may not do. An empty entry is filled under the space's lock, and
 * any other is changed under its mutex, so no write is lost. As with
 * MADV_DONTNEED, an entry that is discarded may be filled again before the flush.
 */
#include <linux/mm.h>
#include <linux/utile_inner.h>

#include <asm/tlbflush.h>

#include "backend.h"
#include "tables/alloc.h"

static_assert(UTILE_READ == VM_READ && UTILE_WRITE == VM_WRITE && UTILE_EXEC == VM_EXEC);

/* Entries that are changed in one visit to the inner domain, which holds interrupts off. */
#define BATCH	128

static pte_t *open_leaves(const struct utile_region *region, unsigned long addr)
{
	return utile_inner_open(utile_leaves(region, addr), PAGE_SIZE);
}

/* As __sync_icache_dcache() does through the linear map. Returns whether there was work. */
static bool prepare_code(pte_t pte)
{
	if (!pte_user_exec(pte) || test_bit(PG_dcache_clean, &pte_page(pte)->flags.f))
		return false;

	utile_arch_clean_page(pte_page(pte));
	set_bit(PG_dcache_clean, &pte_page(pte)->flags.f);
	return true;
}

/* Nothing ages these pages or writes them back, so they are young and dirty from the start. */
static pte_t make_pte(const struct utile_region *region, unsigned long addr, struct page *page,
		      unsigned int limit)
{
	unsigned int prot = region->prot[utile_page_index(region, addr)] & limit;

	return pte_mkyoung(pte_mkdirty(mk_pte(page, vm_get_page_prot(prot | VM_SHARED))));
}

struct page *utile_hw_page(const struct utile_region *region, unsigned long addr)
{
	pte_t *leaves __free(utile_inner_close) = open_leaves(region, addr);
	pte_t pte = __ptep_get(leaves + pte_index(addr));

	/* Pairs with utile_hw_add_page(), for a caller that has only the mutex. */
	smp_rmb();
	return pte_none(pte) ? NULL : pte_page(pte);
}

void utile_hw_add_page(struct utile_region *region, unsigned long addr, struct page *page)
{
	pte_t *leaves __free(utile_inner_close) = open_leaves(region, addr);
	pte_t pte = make_pte(region, addr, page, region->tile->prot);

	prepare_code(pte);
	/* Other CPUs must see the contents before they see the entry. */
	smp_wmb();
	__set_pte_nosync(leaves + pte_index(addr), pte);
	dsb(nshst);
}

static void flush_pages(const struct utile_region *region, unsigned long start, unsigned long end)
{
	unsigned long addr;

	__flush_tlb_range_nosync(region->hw.mm, start, end, PAGE_SIZE, true, TLBI_TTL_UNKNOWN);
	dsb(ish);
	for (addr = ALIGN_DOWN(start, UTILE_SLOT_SIZE); addr < end; addr += UTILE_SLOT_SIZE)
		utile_model_check_leaves(utile_leaves(region, addr), false);
}

/* Moves pages to @taken or, without that, gives them as much as @limit allows. */
struct change {
	struct utile_region *region;
	unsigned int limit;
	struct list_head *taken;
	/* What has to be flushed. */
	unsigned long start;
	unsigned long end;
};

/* For a range in one slot. Returns how far it got. */
static unsigned long change_batch(struct change *change, unsigned long addr, unsigned long end)
{
	pte_t *leaves __free(utile_inner_close) = open_leaves(change->region, addr);

	for (; addr < end; addr += PAGE_SIZE) {
		pte_t *ptep = leaves + pte_index(addr);
		pte_t new = __pte(0), old = __ptep_get(ptep);

		if (pte_none(old))
			continue;

		if (change->taken) {
			list_add(&pte_page(old)->lru, change->taken);
		} else {
			new = make_pte(change->region, addr, pte_page(old), change->limit);
			if (pte_same(old, new))
				continue;
			/* That takes as long as a whole batch. */
			if (prepare_code(new))
				end = addr + PAGE_SIZE;
		}
		__set_pte_nosync(ptep, new);
		change->start = change->start ?: addr;
		change->end = addr + PAGE_SIZE;
	}
	return end;
}

static void change_pages(struct utile_region *region, unsigned long first, unsigned long count,
			 unsigned int limit, struct list_head *taken)
{
	struct change change = { .region = region, .limit = limit, .taken = taken };
	unsigned long addr, next, end = utile_page_addr(region, first + count);

	for (addr = utile_page_addr(region, first); addr < end; addr = next) {
		next = change_batch(&change, addr, min(end, ALIGN(addr + 1, BATCH * PAGE_SIZE)));
		if (change.end > addr)
			utile_model_narrow_page(utile_leaves(region, addr));
		if (next < end)
			cond_resched();
	}
	if (change.end)
		flush_pages(region, change.start, change.end);
}

void utile_hw_take_pages(struct utile_region *region, unsigned long first, unsigned long count,
			 struct list_head *pages)
{
	change_pages(region, first, count, 0, pages);
}

void utile_hw_protect_pages(struct utile_region *region, unsigned long first, unsigned long count)
{
	change_pages(region, first, count, region->tile->prot, NULL);
}

bool utile_hw_refresh_page(struct utile_region *region, unsigned long addr)
{
	if (!utile_hw_page(region, addr))
		return false;

	utile_hw_protect_pages(region, utile_page_index(region, addr), 1);
	return true;
}

void utile_hw_protect_tile(struct utile_tile *tile, unsigned int prot)
{
	struct utile_region *region;
	unsigned long first, end;

	list_for_each_entry(region, &tile->regions, link)
		for_each_set_bitrange(first, end, region->mapped, utile_region_pages(region))
			change_pages(region, first, end - first, prot, NULL);
}
