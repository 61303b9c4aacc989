// SPDX-License-Identifier: MIT
/* Gathers the facts of each process from securityfs and the policy files. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <utile-policy.h>

#include "must.h"
#include "records.h"
#include "verdict.h"

#define DELETED		" (deleted)"
/* Long enough for a process that has just started to apply its policy and name its threads. */
#define SETTLING_NS	250000000

/* A stack or heap of the thread runtime's. */
struct thread_tile {
	uint64_t pid, tile;
	bool is_stack;
};

struct reading {
	struct verdicts *verdicts;
	struct thread_tile *tiles;
	size_t tile_count;
};

static char *copy_of(const char *text)
{
	return text ? must(strdup(text)) : NULL;
}

static uint64_t number_of(const struct utile_record *record, const char *key)
{
	uint64_t number;

	return utile_record_number(record, key, &number) ? 0 : number;
}

static bool begins(const char *text, const char *start)
{
	return text && !strncmp(text, start, strlen(start));
}

size_t verdict_program_length(const char *exe)
{
	const size_t length = strlen(exe), mark = strlen(DELETED);

	return length > mark && !strcmp(exe + length - mark, DELETED) ? length - mark : length;
}

static int by_pid(const void *a, const void *b)
{
	const uint64_t first = ((const struct facts *)a)->pid, second = ((const struct facts *)b)->pid;

	return (first > second) - (first < second);
}

struct facts *verdicts_find(const struct verdicts *verdicts, uint64_t pid)
{
	const struct facts wanted = { .pid = pid };

	if (!verdicts->count)
		return NULL;
	return bsearch(&wanted, verdicts->all, verdicts->count, sizeof(wanted), by_pid);
}

static void note_library(struct facts *process, const char *file)
{
	process->has_policy_library |= begins(file, "libutile-policy.so");
	process->has_thread_runtime |= begins(file, "libutile-harden.so");
	process->has_libcrypto |= begins(file, "libcrypto.so");
	process->has_other_libcrypto |= begins(file, "libcrypto-") ||
					(begins(file, "libcrypto.so") && strcmp(file, "libcrypto.so.3") != 0);
	process->has_libssl |= begins(file, "libssl.so");
	if (!process->other_tls)
		process->other_tls = verdict_other_tls(file);
	if (!process->foreign)
		process->foreign = foreign_used_by_library(file);
}

static void read_program(const struct utile_record *record, void *data)
{
	struct reading *reading = data;
	struct verdicts *verdicts = reading->verdicts;
	char *libraries = copy_of(utile_record_text(record, "libraries"));
	struct facts process = {
		.pid = number_of(record, "pid"),
		.uid = number_of(record, "uid"),
		.threads = number_of(record, "threads"),
		.comm = copy_of(utile_record_text(record, "comm")),
		.exe = copy_of(utile_record_text(record, "exe")),
		.has_connect_rules = utile_record_text(record, "connect"),
		.has_ioctl_rules = utile_record_text(record, "ioctl"),
	};

	for (char *rest = libraries; rest;)
		note_library(&process, strsep(&rest, "/"));
	free(libraries);
	verdicts->all = must(reallocarray(verdicts->all, verdicts->count + 1, sizeof(process)));
	verdicts->all[verdicts->count++] = process;
}

static void read_process(const struct utile_record *record, void *data)
{
	struct reading *reading = data;
	struct facts *process = verdicts_find(reading->verdicts, number_of(record, "pid"));

	if (!process || process->listed)
		return;
	process->listed = true;
	process->audit = begins(utile_record_text(record, "violation"), "audit");
	process->policy_text = copy_of(utile_record_text(record, "policy_text"));
	process->keys = number_of(record, "keys");
	process->keys_outside = number_of(record, "keys_outside");
	process->exports = number_of(record, "exports");
	process->threads_chosen = number_of(record, "threads_chosen");
	process->policy_missing = number_of(record, "policy_missing");
}

static void read_tile(const struct utile_record *record, void *data)
{
	struct reading *reading = data;
	struct facts *process = verdicts_find(reading->verdicts, number_of(record, "pid"));
	const char *name = utile_record_text(record, "name");
	const bool is_stack = begins(name, "stack:");

	if (!process)
		return;
	process->has_openssl_tiles |= begins(name, "openssl:");
	if (number_of(record, "open") || !(is_stack || begins(name, "heap:")))
		return;
	reading->tiles =
		must(reallocarray(reading->tiles, reading->tile_count + 1, sizeof(*reading->tiles)));
	reading->tiles[reading->tile_count++] =
		(struct thread_tile){ process->pid, number_of(record, "tile"), is_stack };
}

/* A heap outlives its thread, so only the rights tell how many threads have one. */
static void read_right(const struct utile_record *record, void *data)
{
	struct reading *reading = data;
	const uint64_t pid = number_of(record, "pid"), tile = number_of(record, "tile");
	struct facts *process = verdicts_find(reading->verdicts, pid);

	if (!process || process->audit || !number_of(record, "tid") ||
	    !begins(utile_record_text(record, "rights"), "rw"))
		return;
	for (size_t i = 0; i < reading->tile_count; i++) {
		if (reading->tiles[i].pid == pid && reading->tiles[i].tile == tile)
			++*(reading->tiles[i].is_stack ? &process->private_stacks : &process->private_heaps);
	}
}

static void compare_with_files(struct facts *process, const char *root)
{
	char error[UTILE_POLICY_ERROR_MAX], text[UTILE_POLICY_TEXT_MAX];
	struct utile_policy *policy = NULL;

	if (begins(process->exe, "/")) {
		char *program = must(strndup(process->exe, verdict_program_length(process->exe)));

		process->policy_is_broken = utile_policy_load(root, program, NULL,
							      root ? UTILE_POLICY_ANY_OWNER : 0,
							      &policy, error) < 0;
		free(program);
	}
	if (policy && utile_policy_value(policy, UTILE_POLICY_MODE) != UTILE_MODE_OFF)
		process->installed_text = copy_of(utile_policy_text(policy, text));
	utile_policy_free(policy);

	if (!process->policy_text)
		process->state = process->installed_text ? POLICY_UNAPPLIED : POLICY_NONE;
	else if (process->installed_text && !strcmp(process->installed_text, process->policy_text))
		process->state = POLICY_INSTALLED;
	else
		process->state = POLICY_DIFFERENT;
}

/* Only where root has installed a policy: any user can run a huge file. */
static void examine_program(struct facts *process, const char *root)
{
	char path[PATH_MAX];

	if (!process->installed_text || process->foreign)
		return;
	(void)snprintf(path, sizeof(path), "%s%.*s", root ?: "",
		       (int)verdict_program_length(process->exe), process->exe);
	process->foreign = foreign_used_by_program(path);
}

static void forget(struct facts *process)
{
	free(process->comm);
	free(process->exe);
	free(process->policy_text);
	free(process->installed_text);
}

void verdicts_free(struct verdicts *verdicts)
{
	for (size_t i = 0; i < verdicts->count; i++)
		forget(&verdicts->all[i]);
	free(verdicts->all);
	*verdicts = (struct verdicts){ 0 };
}

/* @earlier is NULL, or a reading that has to agree before a process counts as not protected. */
static bool is_worth_listing(const struct facts *process, const struct verdicts *earlier)
{
	const struct facts *before = earlier ? verdicts_find(earlier, process->pid) : NULL;

	if (verdict_is_protected(process))
		return process->listed;
	return !earlier || (before && !verdict_is_protected(before));
}

static bool read_once(struct verdicts *verdicts, const char *securityfs, const char *root,
		      const struct verdicts *earlier)
{
	struct reading reading = { .verdicts = verdicts };
	size_t kept = 0;
	bool good;

	*verdicts = (struct verdicts){ 0 };
	good = records_read(securityfs, "programs", read_program, &reading);
	if (verdicts->count)
		qsort(verdicts->all, verdicts->count, sizeof(*verdicts->all), by_pid);
	good = good && records_read(securityfs, "processes", read_process, &reading) &&
	       records_read(securityfs, "tiles", read_tile, &reading) &&
	       (!reading.tile_count || records_read(securityfs, "rights", read_right, &reading));
	free(reading.tiles);
	if (!good) {
		verdicts_free(verdicts);
		return false;
	}

	for (size_t i = 0; i < verdicts->count; i++) {
		compare_with_files(&verdicts->all[i], root);
		examine_program(&verdicts->all[i], root);
		if (is_worth_listing(&verdicts->all[i], earlier))
			verdicts->all[kept++] = verdicts->all[i];
		else
			forget(&verdicts->all[i]);
	}
	verdicts->count = kept;
	return true;
}

size_t verdicts_count_unprotected(const struct verdicts *verdicts)
{
	size_t count = 0;

	for (size_t i = 0; i < verdicts->count; i++)
		count += !verdict_is_protected(&verdicts->all[i]);
	return count;
}

/* The files are no snapshot, and any process looks unprotected as it starts and as it ends. */
bool verdicts_read(struct verdicts *verdicts, const char *securityfs, const char *root)
{
	const struct timespec settling = { .tv_nsec = SETTLING_NS };
	struct verdicts first;
	bool good = read_once(&first, securityfs, root, NULL);

	if (!verdicts_count_unprotected(&first)) {
		*verdicts = first;
		return good;
	}
	nanosleep(&settling, NULL);
	good = read_once(verdicts, securityfs, root, &first);
	verdicts_free(&first);
	return good;
}
