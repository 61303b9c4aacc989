/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_TABLES_ALLOC_H
#define _SECURITY_UTILE_TABLES_ALLOC_H

#include "core/region.h"

static inline unsigned long utile_count_slots(const struct utile_region *region)
{
	return (region->end - region->start) / UTILE_SLOT_SIZE;
}

#define utile_for_each_slot(slot, region)				\
	for (slot = (region)->hw.slots;					\
	     slot < (region)->hw.slots + utile_count_slots(region); slot++)

#define utile_for_each_arena(addr, start, end) \
	for (addr = ALIGN_DOWN(start, UTILE_ARENA_SIZE); addr < (end); addr += UTILE_ARENA_SIZE)

/* The last-level table for @addr. */
static inline pte_t *utile_leaves(const struct utile_region *region, unsigned long addr)
{
	return region->hw.leaves[(addr - region->start) / UTILE_SLOT_SIZE];
}

/* Whether @root has a place for every slot of @region. Needs either of the space's locks. */
bool utile_has_tables(const struct utile_root *root, const struct utile_region *region);
/* Gives the caller a root with a place for every slot of @tile. Needs either lock too. */
int utile_add_tables(struct utile_space *space, const struct utile_tile *tile, gfp_t gfp);

int utile_alloc_leaves(struct utile_space *space, struct utile_region *draft);
void utile_free_leaves(struct utile_space *space, const struct utile_region *region);

#endif /* _SECURITY_UTILE_TABLES_ALLOC_H */
