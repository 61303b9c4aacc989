// SPDX-License-Identifier: MIT
/* A plugin that takes over its host's blocks, and makes some of its own. */
#include <stdlib.h>

void *consumer_grow(void *block, size_t size);
void consumer_free(void *block);
void *consumer_make(void *unused);

/* Twice, so that the second block comes from a call that the thread runtime knows. */
void *consumer_make(void *unused)
{
	void *volatile block = unused;

	for (volatile int i = 0; i < 2; i++) {
		free(block);
		block = malloc(16);
	}
	return block;
}

void *consumer_grow(void *block, size_t size)
{
	return realloc(block, size);
}

void consumer_free(void *block)
{
	free(block);
}
