// SPDX-License-Identifier: MIT
/* Splitting and merging blocks: a segregated fit with boundary tags. */
#include <stdio.h>
#include <stdlib.h>

#include "block.h"

void heap_corrupted(void)
{
	(void)fputs("libutile: a tile's heap is corrupted\n", stderr);
	abort();
}

void heap_bad_free(void)
{
	(void)fputs("libutile: utile_free: not a block in use in this tile\n", stderr);
	abort();
}

static inline uint32_t payload_for(uint32_t size)
{
	uint32_t mask = BLOCK_ALIGN - 1;

	if (size <= PAYLOAD_MIN)
		return PAYLOAD_MIN;
	/* A block on a quick list must be able to serve the whole of its class. */
	if (size <= QUICK_MAX)
		mask |= (1U << (28 - __builtin_clz((size - 1) | 64))) - 1;
	return (size + mask) & ~mask;
}

/* The largest class that a block of @size can serve in full. */
static inline uint32_t bin_of(uint32_t size)
{
	return size_class(size + 1) - 1;
}

/* The block that starts where another ends, or NULL at the end of the span. */
static inline volatile struct block *block_above(struct span span, uint32_t end)
{
	return end <= span.size - BLOCK_MIN ? (volatile struct block *)(span.base + end) : NULL;
}

/* The last word below the block at @offset. */
static inline volatile uint32_t *footer_below(struct span span, uint32_t offset)
{
	return (volatile uint32_t *)(span.base + offset) - 1;
}

static inline void bin_insert(struct span span, uint32_t offset, uint32_t size)
{
	volatile struct block *block = (volatile struct block *)(span.base + offset);
	volatile struct block_index *index = index_of(span);
	uint32_t end = offset + BLOCK_HEADER + size;
	volatile struct block *above = block_above(span, end);
	uint32_t bin = bin_of(size);
	uint32_t next = index->bins[bin];

	if (next)
		block_at(span, next, BLOCK_FREE)->prev = offset;
	else
		index->bin_map[bin / 32] |= 1U << (bin % 32);
	index->bins[bin] = offset;

	block->size = size;
	block->state = BLOCK_FREE;
	block->trimmed = false;
	block->prev_free = false;
	block->next = next;
	block->prev = 0;
	/* The last block has no footer, so that the span's last page stays untouched. */
	if (above) {
		*footer_below(span, end) = size;
		above->prev_free = true;
	}
}

static inline void bin_remove(struct span span, volatile struct block *block, uint32_t size)
{
	volatile struct block_index *index = index_of(span);
	uint32_t next = block->next;
	uint32_t prev = block->prev;

	if (next)
		block_at(span, next, BLOCK_FREE)->prev = prev;
	if (prev) {
		block_at(span, prev, BLOCK_FREE)->next = next;
	} else {
		uint32_t bin = bin_of(size);

		index->bins[bin] = next;
		if (!next)
			index->bin_map[bin / 32] &= ~(1U << (bin % 32));
	}
}

/* Returns the offset of a free block of at least @size, or 0. */
static inline uint32_t bin_find(struct span span, uint32_t size)
{
	volatile struct block_index *index = index_of(span);
	uint32_t bin = bin_of(size);
	uint32_t offset = index->bins[bin];
	uint32_t mask;

	if (offset && block_at(span, offset, BLOCK_FREE)->size >= size)
		return offset;

	bin++;
	mask = ~0U << (bin % 32);
	for (uint32_t word = bin / 32; word < BIN_WORDS; word++, mask = ~0U) {
		uint32_t bits = index->bin_map[word] & mask;

		if (!bits)
			continue;
		bin = word * 32 + __builtin_ctz(bits);
		if (bin >= BINS)
			heap_corrupted();
		return index->bins[bin];
	}
	return 0;
}

uint32_t block_span_size(uint32_t size)
{
	return FIRST_BLOCK + BLOCK_HEADER + payload_for(size);
}

void block_init(struct span span)
{
	bin_insert(span, FIRST_BLOCK, span.size - FIRST_BLOCK - BLOCK_HEADER);
}

void *block_alloc(struct span span, uint32_t size, uint32_t edge)
{
	uint32_t class = QUICK_CLASSES;
	volatile struct block *block;
	uint32_t offset, found;

	if (size <= QUICK_MAX) {
		class = size_class(size);
		if (index_of(span)->quick[class]) {
			void *ptr = quick_pop(span, size);

			if (!ptr)
				heap_corrupted();
			return ptr;
		}
	}

	size = payload_for(size);
	offset = bin_find(span, size);
	if (!offset || offset + size > edge)
		return NULL;
	block = block_at(span, offset, BLOCK_FREE);
	found = block_size(span, offset, block);
	if (found < size)
		heap_corrupted();
	bin_remove(span, block, found);
	block->state = BLOCK_USED;
	block->size_class = class;

	if (found - size >= BLOCK_MIN) {
		block->size = size;
		bin_insert(span, offset + BLOCK_HEADER + size, found - size - BLOCK_HEADER);
		found = size;
	} else {
		volatile struct block *above = block_above(span, offset + BLOCK_HEADER + found);

		if (above)
			above->prev_free = false;
	}
	index_of(span)->used += BLOCK_HEADER + found;
	return (char *)block + BLOCK_HEADER;
}

static void merge(struct span span, uint32_t offset, enum block_state state)
{
	volatile struct block *block = block_at(span, offset, state);
	uint32_t end = offset + BLOCK_HEADER + block_size(span, offset, block);
	volatile struct block *above = block_above(span, end);

	/* If the header ends up inside a larger block, this still shows up a second free. */
	block->state = BLOCK_FREE;
	index_of(span)->used -= end - offset;

	if (above && above->state == BLOCK_FREE) {
		uint32_t size = block_size(span, end, above);

		bin_remove(span, above, size);
		end += BLOCK_HEADER + size;
	}
	if (block->prev_free) {
		uint32_t size = *footer_below(span, offset);

		offset -= BLOCK_HEADER + size;
		block = block_at(span, offset, BLOCK_FREE);
		/* A size that lies within the span from there cannot have wrapped round. */
		if (block_size(span, offset, block) != size)
			heap_corrupted();
		bin_remove(span, block, size);
	}
	bin_insert(span, offset, end - offset - BLOCK_HEADER);
}

void block_free(struct span span, uint32_t offset)
{
	volatile struct block *block = block_at(span, offset, BLOCK_USED);

	if (quick_push(span, block))
		return;
	if (block->size_class < QUICK_CLASSES)
		block_merge_quick(span);
	merge(span, offset, BLOCK_USED);
}

void block_merge_quick(struct span span)
{
	volatile struct block_index *index = index_of(span);
	/* More blocks than fit in the span would mean that a list is a cycle. */
	uint32_t budget = span.size / BLOCK_MIN;

	if (!index->quick_bytes)
		return;
	index->quick_bytes = 0;

	for (uint32_t class = 0; class < QUICK_CLASSES; class++) {
		uint32_t offset = index->quick[class];

		if (!offset)
			continue;
		index->quick[class] = 0;
		while (offset) {
			uint32_t next = block_at(span, offset, BLOCK_QUICK)->next;

			if (!budget--)
				heap_corrupted();
			merge(span, offset, BLOCK_QUICK);
			offset = next;
		}
	}
}

void *block_align(char *ptr, size_t align)
{
	const uint32_t skip = -(uintptr_t)ptr & (align - 1);
	volatile struct block *inner = (volatile struct block *)(ptr + skip - BLOCK_HEADER);

	inner->size = skip;
	inner->state = BLOCK_INNER;
	return ptr + skip;
}

/* The block in use that holds @ptr. Sets @skip to how far into its payload that is. */
static volatile struct block *block_around(struct span span, const char *ptr, uint32_t *skip)
{
	const uintptr_t payload = (uintptr_t)ptr - (uintptr_t)span.base;
	const volatile struct block *inner;

	*skip = 0;
	if (!payload || payload >= span.size || payload % BLOCK_ALIGN)
		return NULL;
	inner = (const volatile struct block *)(ptr - BLOCK_HEADER);
	if (inner->state == BLOCK_INNER)
		*skip = inner->size;
	return *skip < payload ? block_of(span, ptr - *skip) : NULL;
}

volatile struct block *block_to_free(struct span span, void *ptr)
{
	uint32_t skip;
	volatile struct block *block = block_around(span, ptr, &skip);

	/* Or a second free could find the outer block in use again. */
	if (block && skip)
		((volatile struct block *)((char *)ptr - BLOCK_HEADER))->state = BLOCK_FREE;
	return block;
}

uint32_t block_room(struct span span, const void *ptr)
{
	uint32_t skip = 0, size;
	volatile struct block *block = block_of(span, ptr) ?: block_around(span, ptr, &skip);

	if (!block)
		return 0;
	size = block_size(span, (volatile char *)block - span.base, block);
	return size > skip ? size - skip : 0;
}
