// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: a region is a run of whole slots, in arenas.
 *
 * An arena is all that one top-level entry maps. It is set aside when a region
 * first needs it, and stays until the process ends.
 */
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/utile.h>

#include "backend.h"
#include "core/account.h"
#include "core/vma.h"
#include "tables/alloc.h"

/* Far below the mmap area and the program, so that private stacks lie below ordinary ones. */
void utile_hw_init_space(struct utile_space *space)
{
	unsigned long slots = TASK_SIZE_64 / 2 / UTILE_SLOT_SIZE;

	if (current->flags & PF_RANDOMIZE)
		slots -= get_random_u32_below(slots / 2);
	space->hw.ceiling = slots * UTILE_SLOT_SIZE;
	mt_init_flags(&space->hw.slots, MT_FLAGS_ALLOC_RANGE);
}

void utile_hw_exit_space(struct utile_space *space)
{
	mtree_destroy(&space->hw.slots);
}

static unsigned long slot_number(unsigned long addr)
{
	return addr / UTILE_SLOT_SIZE;
}

static bool is_taken(struct mm_struct *mm, unsigned long arena)
{
	return !utile_arch_is_arena(mm, arena) &&
	       find_vma_intersection(mm, arena, arena + UTILE_ARENA_SIZE);
}

static int add_arenas(struct mm_struct *mm, const struct utile_region *draft)
{
	int err = utile_arch_prepare_mm(mm);
	struct vm_area_struct *vma;
	unsigned long addr;

	utile_for_each_arena(addr, draft->start, draft->end) {
		if (err || utile_arch_is_arena(mm, addr))
			continue;

		vma = utile_install_vma(mm, addr, UTILE_ARENA_SIZE, VM_UTILE_ARENA);
		err = PTR_ERR_OR_ZERO(vma);
		if (!err)
			utile_arch_add_arena(mm, addr);
	}
	return err;
}

static size_t slots_size(const struct utile_region *region)
{
	return utile_count_slots(region) * sizeof(struct utile_slot);
}

static int describe_slots(struct utile_space *space, struct utile_region *draft)
{
	unsigned long addr = draft->start;
	struct utile_slot *slot;

	draft->hw.slots = utile_alloc(space->account, slots_size(draft));
	if (!draft->hw.slots)
		return -ENOMEM;

	utile_for_each_slot(slot, draft) {
		slot->next = slot + 1;
		slot->addr = addr;
		slot->descriptor = utile_arch_descriptor(utile_leaves(draft, addr));
		addr += UTILE_SLOT_SIZE;
	}
	return 0;
}

static int take_slots(struct utile_space *space, struct utile_region *draft, unsigned long start,
		      unsigned long size)
{
	int err;

	draft->start = start;
	draft->end = start + size;
	err = mtree_insert_range(&space->hw.slots, slot_number(start), slot_number(draft->end) - 1,
				 xa_mk_value(0), GFP_KERNEL_ACCOUNT);
	if (err)
		return err;

	/* The tables first, so that a size past the limits sets no arena aside. */
	err = utile_alloc_leaves(space, draft);
	if (err) {
		mtree_erase(&space->hw.slots, slot_number(start));
		return err;
	}

	err = describe_slots(space, draft) ?: add_arenas(space->mm, draft);
	if (err)
		utile_hw_release(space, draft);
	return err;
}

/* The highest free slots below @ceiling whose arenas exist or could. Returns 0 for none. */
static unsigned long find_slots(struct utile_space *space, unsigned long ceiling,
				unsigned long size)
{
	MA_STATE(mas, &space->hw.slots, 0, 0);
	unsigned long addr, start;
	int err;

again:
	/* The first entry has the null pointer, and programs that cannot move. */
	if (ceiling < UTILE_ARENA_SIZE + size)
		return 0;

	mas_reset(&mas);
	mas_lock(&mas);
	err = mas_empty_area_rev(&mas, slot_number(UTILE_ARENA_SIZE), slot_number(ceiling) - 1,
				 slot_number(size));
	mas_unlock(&mas);
	if (err)
		return 0;

	start = mas.index * UTILE_SLOT_SIZE;
	utile_for_each_arena(addr, start, start + size) {
		if (is_taken(space->mm, addr)) {
			ceiling = addr;
			goto again;
		}
	}
	return start;
}

bool utile_hw_reserve_below(struct utile_space *space, struct utile_region *draft,
			    unsigned long ceiling, unsigned long len)
{
	unsigned long size = ALIGN(len + 2 * UTILE_GUARD_SIZE, UTILE_SLOT_SIZE);
	unsigned long start = find_slots(space, min(ceiling, space->hw.ceiling), size) ?:
			      find_slots(space, space->hw.ceiling, size) ?:
			      find_slots(space, TASK_SIZE_64, size);

	return start && !take_slots(space, draft, start, size);
}

bool utile_hw_reserve(struct utile_space *space, struct utile_region *draft, unsigned long len,
		      bool plain)
{
	return utile_hw_reserve_below(space, draft, TASK_SIZE_64, len);
}

/* A hint is no reason to set a whole arena aside. */
bool utile_hw_reserve_at(struct utile_space *space, struct utile_region *draft, unsigned long addr,
			 unsigned long len)
{
	unsigned long start = ALIGN_DOWN(addr - UTILE_GUARD_SIZE, UTILE_SLOT_SIZE);
	unsigned long end = ALIGN(addr + len + UTILE_GUARD_SIZE, UTILE_SLOT_SIZE);
	unsigned long arena;

	if (end > TASK_SIZE_64)
		return false;

	utile_for_each_arena(arena, start, end)
		if (!utile_arch_is_arena(space->mm, arena))
			return false;
	return !take_slots(space, draft, start, end - start);
}

int utile_hw_reserve_copy(struct utile_space *space, struct utile_region *draft,
			  const struct utile_region *from)
{
	return take_slots(space, draft, from->start, from->end - from->start);
}

void utile_hw_release(struct utile_space *space, const struct utile_region *region)
{
	if (region->hw.slots)
		utile_free(space->account, region->hw.slots, slots_size(region));
	utile_free_leaves(space, region);
	/* If this runs out of memory, the addresses stay out of use. */
	mtree_erase(&space->hw.slots, slot_number(region->start));
}
