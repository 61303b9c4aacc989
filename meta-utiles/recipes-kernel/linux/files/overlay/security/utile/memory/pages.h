/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_MEMORY_PAGES_H
#define _SECURITY_UTILE_MEMORY_PAGES_H

#include "core/region.h"

/*
 * Pages are charged when they are mapped, so that the limit shows as an errno.
 * Much of a stack or a heap is never used, so its pages are charged when they are
 * touched.
 */
static inline bool utile_is_lazy(const struct utile_tile *tile)
{
	return tile->kind == UTILE_KIND_STACK || tile->heap;
}

static inline size_t utile_map_charge(const struct utile_tile *tile, unsigned long pages)
{
	return utile_is_lazy(tile) ? 0 : pages << PAGE_SHIFT;
}

struct page *utile_alloc_page(void);
void utile_free_page(struct page *page);
/* Needs the space's lock. */
int utile_insert_page(struct utile_space *space, struct utile_region *region, unsigned long addr,
		      struct page *page, bool for_fault);

/* These need the space's mutex. */

int utile_fault_in_page(struct utile_space *space, struct utile_region *region,
			unsigned long addr);
int utile_copy_pages(struct utile_space *space, struct utile_region *region,
		     struct utile_region *from, unsigned long first, unsigned long count);
struct page *utile_get_page(struct utile_space *space, struct utile_region *region,
			    unsigned long addr);
bool utile_clean_page(const struct utile_region *region, unsigned long addr);
void utile_put_page(struct page *page);
int utile_populate_pages(struct utile_space *space, struct utile_region *region,
			 unsigned long first, unsigned long count);
void utile_wipe_pages(struct utile_space *space, struct utile_region *region,
		      unsigned long first, unsigned long count);

#endif /* _SECURITY_UTILE_MEMORY_PAGES_H */
