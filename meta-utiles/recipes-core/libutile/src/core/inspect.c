// SPDX-License-Identifier: MIT
/* From a block to its tile and its size, for allocators that are built on ours. */
#include "atlas.h"
#include "call.h"

static inline bool find_span(struct heap *heap, const void *ptr, struct span *span)
{
	for (struct arena *arena = heap ? heap->arenas : NULL; arena; arena = arena->next) {
		if (span_contains(arena_span(arena), ptr) && arena_true_span(arena, span) &&
		    span_contains(*span, ptr))
			return true;
	}
	return false;
}

int utile_find(const void *ptr)
{
	struct heap *heap = atlas_lookup(ptr);
	struct span span;

	return find_span(heap, ptr, &span) ? heap->id : 0;
}

static inline size_t size_in(int id, const void *ptr)
{
	struct heap *heap = atlas_lookup(ptr);
	struct span span;

	return find_span(heap, ptr, &span) && heap->id == id ? block_room(span, ptr) : 0;
}

size_t utile_try_size(int id, const void *ptr)
{
	return size_in(id, ptr);
}

size_t utile_usable_size(int id, const void *ptr)
{
	const size_t size = size_in(id, ptr);

	if (unlikely(!size) && ptr)
		call_refused(EINVAL);
	return size;
}
