// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "batch.h"
#include "fields.h"
#include "hash.h"
#include "log.h"
#include "system.h"

static const char *const plain_keys[] = { "exe",    "access", "cause", "origin",
					  "action", "policy", NULL };
static const char *const other_keys[] = {
	"uid",	   "name",	  "pc_file",   "pc_build_id", "pc_offset",
	"lr_file", "lr_build_id", "lr_offset", "kind", "syscall", "destination", NULL,
};

static const char *text_or_empty(const struct utile_record *record, const char *key)
{
	const char *text = utile_record_text(record, key);

	return text ? text : "";
}

/* Threads are often numbered, so their names count only if the kernel does not name the program. */
static const char *program_of(const struct utile_record *record)
{
	const char *exe = text_or_empty(record, "exe");

	return *exe ? exe : text_or_empty(record, "comm");
}

static char *add_to_key(char *end, const struct utile_record *record, const char *const *keys)
{
	for (; *keys; keys++)
		end = stpcpy(end, text_or_empty(record, *keys)) + 1;
	return end;
}

static void put_location(json_object *fields, const char *name, const struct utile_record *record,
			 const char *file, const char *build_id, const char *offset)
{
	int64_t number = record_number(record, offset);
	json_object *location;

	if (number < 0)
		return;
	location = set(fields, name, new_object());
	copy_field(location, "file", record, file);
	copy_field(location, "build_id", record, build_id);
	set_number(location, "offset", number);
}

static char *finish(json_object *object)
{
	char *text = must(strdup(to_json(object)));

	json_object_put(object);
	return text;
}

static void describe(struct fault *fault, const struct utile_record *record)
{
	json_object *fields = new_object(), *sample = new_object();

	copy_fields(fields, record, plain_keys);
	copy_fields(fields, record, (const char *const[]){ "uid", "syscall", NULL });
	copy_field(fields, "tile_name", record,
		   utile_record_text(record, "destination") ? "destination" : "name");
	copy_field(fields, "tile_kind", record, "kind");
	put_location(fields, "pc", record, "pc_file", "pc_build_id", "pc_offset");
	put_location(fields, "lr", record, "lr_file", "lr_build_id", "lr_offset");
	copy_field(get_string(fields, "exe") ? sample : fields, "comm", record, "comm");
	copy_fields(sample, record, (const char *const[]){ "pid", "tid", "tile", NULL });

	fault->fields = finish(fields);
	fault->sample = finish(sample);
	fault->uid = record_number(record, "uid");
	fault->program = hash_text(HASH_START, program_of(record));
}

/* This runs for every violation of a storm, so a repeat builds no JSON. */
static void add_violation(struct batch *batch, const struct utile_record *record, int64_t time_ms)
{
	char key[2 * RECORD_MAX], *end = stpcpy(key, program_of(record)) + 1;
	struct fault *fault;
	size_t size;

	end = add_to_key(end, record, plain_keys);
	end = add_to_key(end, record, other_keys);
	size = end - key;

	for (fault = batch->faults; fault < batch->faults + batch->count; fault++) {
		if (fault->key_size == size && memcmp(fault->key, key, size) == 0) {
			fault->count++;
			fault->last_ms = time_ms;
			return;
		}
	}
	*fault = (struct fault){
		.key = memcpy(must(malloc(size)), key, size),
		.key_size = size,
		.count = 1,
		.first_ms = time_ms,
		.last_ms = time_ms,
	};
	describe(fault, record);
	batch->count++;
}

/* A line that cannot be read leaves a hole in the numbers, and so counts as lost. */
void batch_add_line(struct batch *batch, char *line)
{
	struct utile_record record;
	int64_t seq, time_ns, time_ms;

	if (utile_record_parse(&record, line) < 0)
		return;
	seq = record_number(&record, "seq");
	if (seq <= batch->kernel_seq)
		return;
	time_ns = record_number(&record, "time_ns");
	time_ms = time_ns < 0 ? uptime_ms() : time_ns / 1000000;

	if (seq > batch->kernel_seq + 1) {
		batch->lost += seq - batch->kernel_seq - 1;
		batch->lost_ms = time_ms;
	}
	batch->kernel_seq = seq;
	if (strcmp(text_or_empty(&record, "type"), "violation") == 0)
		add_violation(batch, &record, time_ms);
}

void batch_clear(struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		free(batch->faults[i].key);
		free(batch->faults[i].fields);
		free(batch->faults[i].sample);
	}
	batch->count = 0;
	batch->lost = 0;
}
