/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_REGION_H
#define _SECURITY_UTILE_REGION_H

#include <linux/bitmap.h>
#include <linux/mm.h>

#include "space.h"
#include "tile.h"

/* At each end of a region, so that an overrun never leaves or enters a tile. */
#define UTILE_GUARD_PAGES	1

/**
 * struct utile_region - a run of whole slots that belongs to one tile
 * @start: its first address
 * @end: the address after it
 * @tile: its tile
 * @vma: reserves the addresses; sealed, so it is never split, moved or freed
 * @node: in the space's regions
 * @link: in the tile's regions
 * @nr_mapped: bits set in @mapped
 * @prot: the protection of each page that is mapped
 * @mapped: a bit for each page
 *
 * Written under both of the space's locks, so either is enough to read it.
 */
struct utile_region {
	unsigned long start;
	unsigned long end;
	struct utile_tile *tile;
	struct vm_area_struct *vma;
	struct rb_node node;
	struct list_head link;
	unsigned long nr_mapped;
	u8 *prot;
	unsigned long mapped[];
};

static inline unsigned long utile_region_pages(const struct utile_region *region)
{
	return (region->end - region->start) >> PAGE_SHIFT;
}

static inline unsigned long utile_page_index(const struct utile_region *region, unsigned long addr)
{
	return (addr - region->start) >> PAGE_SHIFT;
}

static inline unsigned long utile_page_addr(const struct utile_region *region, unsigned long index)
{
	return region->start + (index << PAGE_SHIFT);
}

struct utile_region *utile_find_region(struct utile_space *space, unsigned long addr);

/* These need mmap_lock for writing, and the space's mutex. */
struct utile_region *utile_create_region(struct utile_space *space, struct utile_tile *tile,
					 unsigned long addr, unsigned long len);
void utile_destroy_region(struct utile_space *space, struct utile_region *region);

/* These need the space's mutex. */
void utile_map_pages(struct utile_space *space, struct utile_region *region,
		     unsigned long first, unsigned long count, unsigned int prot);
void utile_unmap_pages(struct utile_space *space, struct utile_region *region,
		       unsigned long first, unsigned long count);

#endif /* _SECURITY_UTILE_REGION_H */
