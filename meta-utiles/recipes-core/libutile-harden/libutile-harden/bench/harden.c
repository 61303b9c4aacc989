// SPDX-License-Identifier: MIT
/* Prints "name<TAB>nanoseconds", which under QEMU's -icount shift=0 are instructions. */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A start varies by several pages' worth of faults, with where the kernel puts things. */
#define STARTS	200
#define RUNS	3

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

/* The mean, from before the process exists until it has been reaped. */
static double run(int times, char *program, char *what, char *count)
{
	char *const argv[] = { program, what, count, NULL };
	posix_spawn_file_actions_t actions;
	double start = 0;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	/* The first is not counted: it fills the kernel's caches. */
	for (int i = 0; i <= times; i++) {
		int status;
		pid_t pid;

		if (i == 1)
			start = now();
		if (posix_spawn(&pid, program, &actions, NULL, argv, environ) ||
		    waitpid(pid, &status, 0) < 0 || status)
			errx(1, "%s failed", program);
	}
	posix_spawn_file_actions_destroy(&actions);
	return (now() - start) / times;
}

static void measure_start(const char *name, char *program)
{
	printf("%s\t%.0f\n", name, run(STARTS, program, NULL, NULL));
}

/* The difference between two runs leaves out all but the operations. */
static void measure_thread_and_block(const char *suffix, char *program)
{
	const double threads = run(RUNS, program, "threads", "110") - run(RUNS, program, "threads", "10");
	const double blocks = run(RUNS, program, "blocks", "101000") - run(RUNS, program, "blocks", "1000");

	printf("thread.%s\t%.0f\nblock.%s\t%.0f\n", suffix, threads / 100, suffix, blocks / 100000);
}

int main(void)
{
	measure_start("start.plain", BENCH_DIR "/small-plain");
	measure_start("start.hardened", BENCH_DIR "/small-start");
	measure_start("start.threads", BENCH_DIR "/small-threads");
	measure_thread_and_block("plain", BENCH_DIR "/small-plain");
	measure_thread_and_block("threads", BENCH_DIR "/small-threads");
	return 0;
}
