// SPDX-License-Identifier: MIT
/* What a keeper costs: for a signature, among threads, and with many secrets. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compare.h"

/* For the kernel to free what an earlier process had. */
#define SETTLE_US	500000
#define THREAD_STACK	(256 * KB)
/* Touches between two yields, as by a server's thread between two waits. */
#define TURN		10

static void **keys;
static unsigned int nr_keys, next_key;
static struct signature signature;

static pthread_barrier_t starting_line, finishing_line;
static unsigned int turns_each;

static void signatures(unsigned int n)
{
	while (n--)
		options.keeper->sign(keys[0], &signature);
}

static void touches_in_turn(unsigned int n)
{
	void (*const touch_key)(void *key) = options.keeper->touch;
	unsigned int i = next_key;

	while (n--) {
		touch_key(keys[i]);
		i = i + 1 < nr_keys ? i + 1 : 0;
	}
	next_key = i;
}

/* How many operations fill a batch. The second try has less of the clock's own cost in it. */
static unsigned int batch_size(void (*run)(unsigned int n))
{
	unsigned int n = 1 + options.batch_ns / 16 / (1 + measure(run, 1));

	return 1 + options.batch_ns / measure(run, n);
}

static void make_room(unsigned int count)
{
	keys = map_plain(count * sizeof(*keys), PROT_READ | PROT_WRITE);
	touch(keys, count * sizeof(*keys));
}

static void measure_signature(unsigned int type)
{
	double ns;

	make_room(1);
	load_keys(options.keeper, type, false, keys, 1);
	ns = measure(signatures, 1);
	if (ns < options.batch_ns)
		ns = measure(signatures, 1 + options.batch_ns / ns);
	verify(type, &signature);
	report(ns, "sign_%s.%s", key_names[type], options.keeper->name);
}

void compare_signatures(void)
{
	for (unsigned int type = 0; type < KEY_TYPES; type++) {
		if (options.keeper->types & 1 << type)
			in_child(measure_signature, type);
	}
}

static void *work(void *key)
{
	void (*const touch_key)(void *key) = options.keeper->touch;

	for (;;) {
		pthread_barrier_wait(&starting_line);
		for (unsigned int turn = turns_each; turn > 0; turn--) {
			for (int i = 0; i < TURN; i++)
				touch_key(key);
			sched_yield();
		}
		pthread_barrier_wait(&finishing_line);
	}
	return NULL;
}

static void turns_by_each_thread(unsigned int n)
{
	turns_each = n;
	pthread_barrier_wait(&starting_line);
	pthread_barrier_wait(&finishing_line);
}

/* Each has a key. The figure is the time for all, divided by the touches of all. */
static void measure_threads(unsigned int count)
{
	pthread_attr_t attributes;
	pthread_t thread;
	double ns;

	make_room(count);
	load_keys(options.keeper, first_type(options.keeper), true, keys, count);
	MUST(pthread_barrier_init(&starting_line, NULL, count + 1) == 0);
	MUST(pthread_barrier_init(&finishing_line, NULL, count + 1) == 0);
	MUST(pthread_attr_init(&attributes) == 0);
	MUST(pthread_attr_setstacksize(&attributes, THREAD_STACK) == 0);
	for (unsigned int i = 0; i < count; i++)
		MUST(pthread_create(&thread, &attributes, work, keys[i]) == 0);
	ns = measure(turns_by_each_thread, batch_size(turns_by_each_thread));
	report(ns / count / TURN, "threads_%u.%s", count, options.keeper->name);
}

void compare_threads(void)
{
	static const unsigned int counts[] = { 1, 2, 4, 8, 16, 32 };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		in_child(measure_threads, counts[i]);
}

/*
 * Of the whole machine, so that page tables, the kernel's objects and another process all count.
 * Pages on a CPU's own list are free too, although "pages free" leaves them out.
 */
static double free_kb(void)
{
	static const char *const fields[] = { "pages free", "count:" };
	int refresh = open("/proc/sys/vm/stat_refresh", O_WRONLY | O_CLOEXEC);
	double pages = 0;
	char line[128];
	FILE *file;

	MUST(refresh >= 0 && usleep(SETTLE_US) == 0);
	MUST(write(refresh, "1", 1) == 1 && close(refresh) == 0);
	file = fopen("/proc/zoneinfo", "re");
	MUST(file);
	while (fgets(line, sizeof(line), file)) {
		const char *text = line + strspn(line, " ");

		for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
			if (strncmp(text, fields[i], strlen(fields[i])) == 0)
				pages += strtod(text + strlen(fields[i]), NULL);
		}
	}
	MUST(fclose(file) == 0 && pages > 0);
	return pages * sysconf(_SC_PAGESIZE) / KB;
}

static void measure_secrets(unsigned int count)
{
	const struct keeper *keeper = options.keeper;
	double before, used;

	make_room(count);
	before = free_kb();
	load_keys(keeper, first_type(keeper), false, keys, count);
	nr_keys = count;
	used = before - free_kb();

	report(measure(touches_in_turn, batch_size(touches_in_turn)), "secrets_%u.%s", count,
	       keeper->name);
	if (count == 1 || count == options.max_secrets)
		report(used, "kb_for_%u.%s", count, keeper->name);
}

void compare_secrets(void)
{
	for (unsigned int count = 1; count < options.max_secrets; count *= 10)
		in_child(measure_secrets, count);
	in_child(measure_secrets, options.max_secrets);
}
