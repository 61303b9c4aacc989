// SPDX-License-Identifier: MIT
#include "pack.h"

#include "handler.h"

uintptr_t slot_of(const void *addr)
{
	return (uintptr_t)addr / MIB;
}

int use_slots(int count)
{
	/* With its guard pages. One mapping is quicker than many, and a stack's is not charged. */
	return stack_new(count * MIB - 2 * PAGE).id;
}

struct tile neighbour_of(struct tile tile)
{
	for (int i = 0; i < STRIPES; i++) {
		const struct tile next = tile_new(PAGE, PROT_RW);

		if (slot_of(next.mem) == slot_of(tile.mem)) {
			tile_fill(next);
			return next;
		}
	}
	FAIL("none of %d tiles shares the slot of %p", STRIPES, tile.mem);
}
