// SPDX-License-Identifier: MIT
/* malloc() and its relatives. */
#include <stdlib.h>

#include "work.h"

#define LIVE	4096
#define LARGE	(16 * MB)

/* Or the compiler would leave out a block that nothing reads. */
static char *used(char *block, size_t offset)
{
	MUST(block);
	((volatile char *)block)[offset] = 1;
	return block;
}

static void small_blocks(unsigned int n)
{
	while (n--)
		free(used(malloc(64), 0));
}

/* Replaces a live block at random. Each doubling from 16 bytes to 4 KB is equally likely. */
static void mixed_blocks(unsigned int n)
{
	static unsigned int state = 1;
	static char *live[LIVE];

	while (n--) {
		char **slot;

		state = state * 1664525 + 1013904223;
		slot = &live[(state >> 20) % LIVE];
		free(*slot);
		*slot = used(malloc((16 + (state >> 12) % 16) << (state >> 16) % 8), 0);
	}
}

static void zeroed_small(unsigned int n)
{
	while (n--)
		free(used(calloc(10, 20), 0));
}

static void zeroed_large(unsigned int n)
{
	while (n--)
		free(used(calloc(1, LARGE), LARGE / 2));
}

static void grow(size_t step, unsigned int n)
{
	char *block = NULL;

	for (size_t size = step; n--; size += step)
		block = used(realloc(block, size), size - 1);
	free(block);
}

static void grow_by_bytes(unsigned int n)
{
	grow(24, n);
}

static void grow_by_pages(unsigned int n)
{
	grow(4 * KB, n);
}

static void grow_by_doubling(unsigned int n)
{
	while (n--) {
		char *block = NULL;

		for (size_t size = 64; size <= LARGE; size *= 2) {
			block = used(realloc(block, size), size - 1);
			touch(block + size / 2, size / 2);
		}
		free(block);
	}
}

void work_heap(void)
{
	work_row("malloc_small", small_blocks, 2000);
	work_row("calloc_small", zeroed_small, 2000);
	work_row("realloc_by_bytes", grow_by_bytes, 2000);
	work_row("calloc_large", zeroed_large, 4);
	work_row("realloc_by_pages", grow_by_pages, LARGE / (4 * KB));
	work_row("realloc_by_doubling", grow_by_doubling, 1);
	/* The fastest batch should not be one that finds its slots empty. */
	mixed_blocks(8 * LIVE);
	work_row("malloc_mixed", mixed_blocks, 2 * LIVE);
}
