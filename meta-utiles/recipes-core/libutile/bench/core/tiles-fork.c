// SPDX-License-Identifier: MIT
/* A fork whose child gets a copy of each tile, against one that shares ordinary memory. */
#include <sys/wait.h>

#include "tiles.h"

#define MANY	1000

static void forks(unsigned int n)
{
	while (n--) {
		const pid_t child = fork();

		if (child == 0)
			_exit(0);
		MUST(child > 0 && waitpid(child, NULL, 0) == child);
	}
}

static void compare(const char *row, size_t count, size_t size)
{
	void *plain = map_plain(count * size, PROT_RW);
	int tiles[MANY];
	double base;

	touch(plain, count * size);
	base = measure(forks, 1);
	MUST(munmap(plain, count * size) == 0);

	for (size_t i = 0; i < count; i++) {
		tiles[i] = new_tile();
		touch(map_tile(tiles[i], size), size);
		MUST(utile_set_fork_mode(tiles[i], UTILE_FORK_COPY) == 0);
	}
	report_row(row, "", measure(forks, 1), base);
	for (size_t i = 0; i < count; i++)
		MUST(utile_kill(tiles[i]) == 0);
}

void bench_fork(void)
{
	compare("fork_16m", 1, 16 * MB);
	compare("fork_1000_tiles", MANY, PAGE);
}
