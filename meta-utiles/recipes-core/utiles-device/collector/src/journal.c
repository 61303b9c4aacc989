// SPDX-License-Identifier: MIT
#define SD_JOURNAL_SUPPRESS_LOCATION

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <systemd/sd-journal.h>

#include "data.h"
#include "hash.h"
#include "journal.h"
#include "log.h"
#include "system.h"

#define MESSAGE_ID        "7c0f3b1e6d5a4c0e9a41b2f8d3e65a17"
#define PERIOD_MS         60000
#define LINES_MAX         100
#define LINES_PER_PROGRAM 10

static struct period {
	int64_t start_ms;
	int64_t unlogged;
	int64_t lost;
	size_t count;
	struct {
		uint64_t fault;
		uint64_t program;
	} lines[LINES_MAX];
} period;

static bool claim_line(const struct fault *fault)
{
	uint64_t hash = hash_text(HASH_START, fault->fields);
	size_t of_program = 0;

	for (size_t i = 0; i < period.count; i++) {
		if (period.lines[i].fault == hash)
			return false;
		of_program += period.lines[i].program == fault->program;
	}
	if (period.count == LINES_MAX || of_program == LINES_PER_PROGRAM)
		return false;
	period.lines[period.count].fault = hash;
	period.lines[period.count++].program = fault->program;
	return true;
}

static const char *either(const char *text, const char *otherwise)
{
	return text ? text : otherwise;
}

static char *location(json_object *fields, const char *key, const char *word)
{
	json_object *where = get_member(fields, key, json_type_object);

	if (!where)
		return must(strdup(""));
	return format_text(" %s %s+0x%" PRIx64, word, either(get_string(where, "file"), "?"),
			   get_number(where, "offset"));
}

/* @kind and @name are safe to print. */
static char *deed(json_object *fields, const char *kind, uint64_t tile, const char *name)
{
	const char *cause = either(get_string(fields, "cause"), "");
	const char *access = either(get_string(fields, "access"), "?");

	if (strcmp(cause, "rule") == 0)
		return format_text("%s to \"%s\"", access, name);
	if (strcmp(cause, "stray") == 0)
		return format_text("%s of protected memory by the kernel's \"%s\"", access, name);
	if (strcmp(cause, "syscall") == 0)
		return format_text("forbidden system call %s in %s %" PRIu64 " \"%s\"",
				   either(get_string(fields, "syscall"), "?"), kind, tile, name);
	return format_text("%s %s %s %" PRIu64 " \"%s\"", access,
			   strcmp(cause, "confined") == 0 ? "outside" : "of", kind, tile, name);
}

static void log_fault(const struct fault *fault)
{
	json_object *fields = json_tokener_parse(fault->fields),
		    *sample = json_tokener_parse(fault->sample);
	const char *comm = either(get_string(sample, "comm"), either(get_string(fields, "comm"), "?"));
	char *program = printable(either(get_string(fields, "exe"), comm), "");
	char *tile = printable(either(get_string(fields, "tile_name"), ""), "\"");
	char *kind = printable(either(get_string(fields, "tile_kind"), "tile"), "");
	char *thread = printable(comm, "\"");
	char *what = deed(fields, kind, get_number(sample, "tile"), tile);
	char *pc = location(fields, "pc", "at"), *lr = location(fields, "lr", "from");
	char *raw =
		format_text("violation: %s[%" PRIu64 "], thread \"%s\": %s (%s)%s%s: %s",
			    program, get_number(sample, "pid"), thread, what,
			    either(get_string(fields, "cause"), "?"), pc, lr,
			    either(get_string(fields, "action"), "?"));
	char *message = printable(raw, "");

	if (!log_is_journal() ||
	    sd_journal_send("MESSAGE=%s", message, "MESSAGE_ID=" MESSAGE_ID, "PRIORITY=%d",
			    LOG_WARNING, "SYSLOG_IDENTIFIER=utiles-collector", "UTILES_PROGRAM=%s",
			    program, "UTILES_TILE=%s", tile, "UTILES_TILE_KIND=%s", kind, NULL) < 0)
		log_warning("%s", message);

	free(message);
	free(raw);
	free(lr);
	free(pc);
	free(what);
	free(thread);
	free(kind);
	free(tile);
	free(program);
	json_object_put(sample);
	json_object_put(fields);
}

void journal_batch(const struct batch *batch)
{
	journal_tick(false);
	period.lost += batch->lost;
	for (size_t i = 0; i < batch->count; i++) {
		const struct fault *fault = &batch->faults[i];

		period.unlogged += fault->count;
		if (claim_line(fault)) {
			log_fault(fault);
			period.unlogged--;
		}
	}
}

void journal_tick(bool last)
{
	int64_t now = uptime_ms();

	if (!last && period.start_ms && now < period.start_ms + PERIOD_MS)
		return;
	if (period.unlogged || period.lost)
		log_warning("in the last %" PRId64 " s: %" PRId64 " more violations, and %" PRId64
			    " that the kernel dropped unread",
			    (now - period.start_ms + 999) / 1000, period.unlogged, period.lost);
	period = (struct period){ .start_ms = now };
}
