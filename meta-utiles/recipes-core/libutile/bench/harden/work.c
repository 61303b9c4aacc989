// SPDX-License-Identifier: MIT
/*
 * Everyday work of a program that knows nothing of tiles. It is linked with and without the
 * thread runtime, and its first argument names the column of its figures.
 */
#include <string.h>

#include "work.h"

static const struct group {
	const char *name;
	void (*run)(void);
} groups[] = { { "threads", work_threads }, { "heap", work_heap }, { "syscalls", work_syscalls } };

static const char *column;

void work_row(const char *row, void (*run)(unsigned int n), unsigned int n)
{
	report(measure(run, n), "%s.%s", row, column);
}

pthread_t work_thread(void *(*fn)(void *), void *arg)
{
	pthread_t thread;

	MUST(pthread_create(&thread, NULL, fn, arg) == 0);
	return thread;
}

static void *run_group(void *group)
{
	((const struct group *)group)->run();
	return NULL;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(groups); i++) {
		if (!strcmp(argv[2], groups[i].name)) {
			column = argv[1];
			return pthread_join(work_thread(run_group, (void *)&groups[i]), NULL);
		}
	}
	errx(2, "usage: work COLUMN threads|heap|syscalls");
}
