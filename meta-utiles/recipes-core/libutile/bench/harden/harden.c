// SPDX-License-Identifier: MIT
/* Prints "name<TAB>nanoseconds", which under QEMU's -icount shift=0 are instructions. */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure.h"

#define STARTS	400
#define BURST	20

enum { PLAIN, HARDENED, THREADS, PROGRAMS };

static const char *const names[PROGRAMS] = { "plain", "hardened", "threads" };
static char *const paths[PROGRAMS] = {
	BENCH_DIR "/small-plain", BENCH_DIR "/small-start", BENCH_DIR "/small-threads",
};

static void run(char *const argv[], const posix_spawn_file_actions_t *actions)
{
	int status;
	pid_t pid;

	if (posix_spawn(&pid, argv[0], actions, NULL, argv, environ) ||
	    waitpid(pid, &status, 0) < 0 || status)
		errx(1, "%s failed", argv[0]);
}

/* From before the process exists until it has been reaped. */
static double time_start(int program)
{
	posix_spawn_file_actions_t actions;
	double time;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	time = (double)now_ns();
	run((char *const[]){ paths[program], NULL }, &actions);
	time = (double)now_ns() - time;
	posix_spawn_file_actions_destroy(&actions);
	return time;
}

static int compare(const void *a, const void *b)
{
	const double difference = *(const double *)a - *(const double *)b;

	return (difference > 0) - (difference < 0);
}

/*
 * The mean of the faster three quarters. The kernel frees in batches, during any start, which
 * moves a plain mean by more than we want to measure. And random addresses make a start take
 * a few faults more or fewer, so a median jumps between those.
 */
static double typical(double *times, size_t count)
{
	const size_t kept = count * 3 / 4;
	double sum = 0;

	qsort(times, count, sizeof(*times), compare);
	for (size_t i = 0; i < kept; i++)
		sum += times[i];
	return sum / kept;
}

static void measure_starts(void)
{
	static double times[PROGRAMS][STARTS];

	for (int first = 0; first < STARTS; first += BURST) {
		for (int program = 0; program < PROGRAMS; program++) {
			/* This one pays for what another program has left behind. */
			time_start(program);
			for (int i = first; i < first + BURST; i++)
				times[program][i] = time_start(program);
		}
	}
	for (int program = 0; program < PROGRAMS; program++)
		report(typical(times[program], STARTS), "start.%s", names[program]);
}

static void measure_work(char *group)
{
	run((char *const[]){ BENCH_DIR "/work-plain", "plain", group, NULL }, NULL);
	run((char *const[]){ BENCH_DIR "/work-threads", "threads", group, NULL }, NULL);
}

int main(void)
{
	measure_starts();
	measure_work("threads");
	measure_work("heap");
	measure_work("syscalls");
	return 0;
}
