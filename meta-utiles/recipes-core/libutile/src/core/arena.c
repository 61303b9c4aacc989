// SPDX-License-Identifier: MIT
#include "arena.h"
#include "call.h"

struct block_index empty_index;

long arena_map(struct arena *arena, int id, uint32_t size)
{
	struct utile_map_attr attr = { .len = size, .prot = PROT_READ | PROT_WRITE };
	long ret = call_raw(UTILE_OP_MAP, id, (uintptr_t)&attr, sizeof(attr));
	struct span span = { (char *)(uintptr_t)attr.addr, size };

	if (ret < 0)
		return ret;
	block_init(span);
	arena->base = span.base;
	arena->size = span.size;
	return 0;
}

long arena_unmap(struct arena *arena, int id)
{
	struct span span = arena_span(arena);
	long ret;

	/* The addresses may be another mapping's as soon as the kernel has them back. */
	arena->size = 0;
	ret = call_raw(UTILE_OP_UNMAP, id, (uintptr_t)span.base, span.size);
	if (ret < 0)
		arena->size = span.size;
	else
		arena_vacate(arena);
	return ret;
}

void arena_vacate(struct arena *arena)
{
	arena->size = 0;
	arena->base = (char *)&empty_index;
	arena->used = 0;
	arena->peak = 0;
	arena->classes = 0;
	arena->edge = 0;
	arena->wiped = false;
	arena->deferred = 0;
	arena->deferred_count = 0;
}

uint32_t arena_collect(struct arena *arena, uint32_t live)
{
	uint32_t offset = atomic_exchange(&arena->deferred, 0);
	struct span span = arena_span(arena);

	while (offset) {
		volatile struct block *block = block_at(span, offset, BLOCK_DEFERRED);
		uint32_t next = block->next;

		/* A forged link must not make an arena that is in use look empty. */
		if (!live-- || !atomic_fetch_sub(&arena->deferred_count, 1))
			heap_corrupted();
		block->state = BLOCK_USED;
		block_free(span, offset);
		offset = next;
	}
	return live;
}

struct span arena_visit(struct arena *arena)
{
	struct span span;

	arena->guests++;
	/* The reverse of the order in which arena_map() sets them. */
	span.size = arena->size;
	span.base = arena->base;
	return span;
}

void arena_defer(struct arena *arena, struct span span, volatile struct block *block)
{
	uint32_t offset = (volatile char *)block - span.base;
	uint32_t head = arena->deferred;

	block->state = BLOCK_DEFERRED;
	arena->deferred_count++;
	do {
		block->next = head;
	} while (!atomic_compare_exchange_weak(&arena->deferred, &head, offset));
}

void arena_end_visit(struct arena *arena)
{
	arena->guests--;
}
