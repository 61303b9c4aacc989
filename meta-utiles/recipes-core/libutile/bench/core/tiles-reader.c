// SPDX-License-Identifier: MIT
/* A writer and a thread that may only read take turns with a tile, and with ordinary memory. */
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "tiles.h"

/* What each touches in a turn. Few, so that the cost of changing threads shows. */
#define WORDS	64

static int tile;
static volatile unsigned int *_Atomic words;
/* Odd while it is the reader's turn. */
static atomic_uint turn;
/* Whether they sleep between turns, on the semaphore of their parity, or else yield. */
static bool sleeping;
static sem_t wakes[2];

static void await_turn(unsigned int parity)
{
	MUST(!sleeping || sem_wait(&wakes[parity]) == 0);
	while (turn % 2 != parity)
		sched_yield();
}

static void end_turn(void)
{
	const unsigned int next = ++turn;

	MUST(!sleeping || sem_post(&wakes[next % 2]) == 0);
}

static void *read_in_turn(void *unused)
{
	MUST(!tile || utile_unlock(tile) == 0);
	for (await_turn(1); words; await_turn(1)) {
		const volatile unsigned int *from = words;
		const unsigned int expected = turn - 1;

		for (int i = 0; i < WORDS; i++)
			MUST(from[i] == expected);
		end_turn();
	}
	return unused;
}

static void write_in_turn(unsigned int n)
{
	while (n--) {
		volatile unsigned int *to = words;
		const unsigned int value = turn;

		for (int i = 0; i < WORDS; i++)
			to[i] = value;
		end_turn();
		await_turn(0);
	}
}

static double measure_turns(void *memory)
{
	const struct utile_cap cap = { tile, UTILE_READ };
	pthread_t reader;
	double result;

	words = memory;
	turn = 0;
	MUST(utile_clone(&reader, NULL, &cap, !!tile, read_in_turn, NULL) == 0);
	result = measure(write_in_turn, sleeping ? 20 : 200);
	words = NULL;
	end_turn();
	MUST(utile_join(reader, NULL) == 0);
	return result;
}

static void compare(const char *row, size_t size)
{
	void *memory = map_plain(size, PROT_RW);
	double base;

	touch(memory, size);
	base = measure_turns(memory);
	MUST(munmap(memory, size) == 0);

	tile = new_tile();
	memory = map_tile(tile, size);
	touch(memory, size);
	report_row(row, "", measure_turns(memory), base);
	MUST(utile_kill(tile) == 0);
	tile = 0;
}

void bench_reader(void)
{
	MUST(sem_init(&wakes[0], 0, 0) == 0 && sem_init(&wakes[1], 0, 0) == 0);
	compare("writer_and_reader", PAGE);
	sleeping = true;
	compare("sleeping_reader_4k", PAGE);
	compare("sleeping_reader_1m", MB);
	compare("sleeping_reader_64m", 64 * MB);
}
