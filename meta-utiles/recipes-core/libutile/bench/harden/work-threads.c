// SPDX-License-Identifier: MIT
/* Threads that come and go, and more threads taking turns than ARMv7 has domains. */
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>

#include "work.h"

#define RING_MAX	64

/* The thread that measures has the first place. */
static sem_t places[RING_MAX];
static unsigned int ring_size;
static bool over;

static void *use_heap(void *unused)
{
	void *volatile block = malloc(64);

	MUST(block);
	free(block);
	return unused;
}

static void short_lives(unsigned int n)
{
	while (n--)
		MUST(pthread_join(work_thread(use_heap, NULL), NULL) == 0);
}

static void pass_on(const sem_t *place)
{
	use_heap(NULL);
	MUST(sem_post(&places[(size_t)(place - places + 1) % ring_size]) == 0);
}

static void *take_turns(void *place)
{
	for (bool last = false; !last; pass_on(place)) {
		MUST(sem_wait(place) == 0);
		last = over;
	}
	return NULL;
}

static void turns(unsigned int n)
{
	for (n /= ring_size; n; n--) {
		pass_on(places);
		MUST(sem_wait(places) == 0);
	}
}

static void measure_ring(const char *row, unsigned int size)
{
	pthread_t threads[RING_MAX];

	ring_size = size;
	over = false;
	for (unsigned int i = 0; i < size; i++)
		MUST(sem_init(&places[i], 0, 0) == 0);
	for (unsigned int i = 1; i < size; i++)
		threads[i] = work_thread(take_turns, &places[i]);
	work_row(row, turns, 10 * size);
	over = true;
	turns(size);
	for (unsigned int i = 1; i < size; i++)
		MUST(pthread_join(threads[i], NULL) == 0);
}

void work_threads(void)
{
	work_row("thread", short_lives, 30);
	measure_ring("turns_12", 12);
	measure_ring("turns_64", RING_MAX);
}
