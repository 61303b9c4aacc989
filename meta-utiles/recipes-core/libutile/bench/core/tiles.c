// SPDX-License-Identifier: MIT
/* Each operation on tiles, beside what a program would do without them. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tiles.h"

static const struct group {
	const char *name;
	void (*run)(void);
} groups[] = {
	{ "lock", bench_lock },	    { "mprotect", bench_mprotect }, { "evicted", bench_evicted },
	{ "malloc", bench_malloc }, { "mmap", bench_mmap },	    { "clone", bench_clone },
	{ "gate", bench_gate },	    { "scale", bench_scale },	    { "reader", bench_reader },
	{ "fork", bench_fork },
};

void report_row(const char *row, const char *suffix, double tile, double base)
{
	report(tile, "%s%s.tile", row, suffix);
	report(base, "%s%s.base", row, suffix);
}

int new_tile(void)
{
	int id = utile_create();

	if (id < 0)
		err(1, "utile_create");
	return id;
}

void *map_tile(int id, size_t len)
{
	void *addr = utile_mmap(id, NULL, len, PROT_RW);

	MUST(addr != MAP_FAILED);
	return addr;
}

/* A new process, so that no group sees the threads, tiles or mappings of another. */
static void run_group(const struct group *group)
{
	pid_t child = fork();
	int status;

	MUST(child >= 0);
	if (child == 0) {
		group->run();
		_exit(0);
	}
	MUST(waitpid(child, &status, 0) == child);
	if (status != 0)
		errx(1, "the group \"%s\" failed with wait status %#x", group->name, status);
}

static const struct group *find_group(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		if (groups[i].run && strcmp(groups[i].name, name) == 0)
			return &groups[i];
	}
	errx(2, "usage: tiles [lock|mprotect|evicted|malloc|mmap|clone|gate|scale|reader|fork]...");
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		run_group(find_group(argv[i]));
	for (size_t i = 0; argc == 1 && i < ARRAY_SIZE(groups); i++) {
		if (groups[i].run)
			run_group(&groups[i]);
	}
	return 0;
}
