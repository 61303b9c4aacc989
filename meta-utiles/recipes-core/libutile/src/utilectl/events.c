// SPDX-License-Identifier: MIT
/* utilectl events */
#include "events.h"

#include <err.h>
#include <inttypes.h>
#include <time.h>

#include "binary.h"
#include "commands.h"
#include "kernel.h"
#include "symbol.h"
#include "text.h"

#define ROW "%-15s  %7s  %7s  %-15s  %-7s  %-24s  %-10s  %-12s  %s\n"

#define NS_PER_SECOND 1000000000

static const char *code_place(const json_object *event, const char *which)
{
	const char *function = get_string(event, format("%s_function", which));
	const char *file = get_string(event, format("%s_file", which));

	if (!file)
		return show(event, which);
	file = escape(base_name(file));
	if (function)
		return format("%s in %.200s", symbol_text(function), file);
	return format("%.200s+%s", file, show(event, format("%s_offset", which)));
}

/* The rest of a row would read as if the gate or the sandbox had been touched. */
static const char *breach(const json_object *event)
{
	const char *cause = get_string(event, "cause");

	if (same(cause, "syscall"))
		return format("forbidden system call %s: ", show(event, "syscall"));
	return same(cause, "confined") ? "reached outside the sandbox: " : "";
}

static const char *tile_of(const json_object *event)
{
	const char *tile = format("%s %s", show(event, "tile"), show(event, "name"));

	if (same(get_string(event, "cause"), "rule"))
		return show(event, "destination");
	if (same(get_string(event, "cause"), "stray"))
		return "-";
	return get(event, "kind") ? format("%s (%s)", tile, show(event, "kind")) : tile;
}

const char *event_place(const json_object *event)
{
	const char *prefix = same(get_string(event, "origin"), "kernel") ? "system call in " : "";
	const char *place = code_place(event, "pc"), *caller = code_place(event, "lr");

	if (same(get_string(event, "cause"), "stray"))
		return format("kernel code: %s", show(event, "name"));
	if (same(get_string(event, "cause"), "rule") && *prefix)
		return "a request to io_uring";
	if (!get(event, "lr_file") || same(place, caller))
		return format("%s%s%s", breach(event), prefix, place);
	return format("%s%s%s, from %s", breach(event), prefix, place, caller);
}

static time_t boot_time(void)
{
	struct timespec now, uptime;

	clock_gettime(CLOCK_REALTIME, &now);
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return now.tv_sec - uptime.tv_sec - (now.tv_nsec < uptime.tv_nsec);
}

static void print_violation(json_object *event, bool json)
{
	const time_t when = boot_time() + (time_t)(get_number(event, "time_ns") / NS_PER_SECOND);
	char time[32] = "";
	struct tm parts;

	binary_name_functions(event);
	if (json) {
		if (gmtime_r(&when, &parts))
			strftime(time, sizeof(time), "%Y-%m-%dT%H:%M:%SZ", &parts);
		set_string(event, "time", time);
		print_json(event);
		return;
	}
	if (localtime_r(&when, &parts))
		strftime(time, sizeof(time), "%b %d %H:%M:%S", &parts);
	printf(ROW, time, show(event, "pid"), show(event, "tid"), show(event, "comm"),
	       show(event, "access"), tile_of(event), show(event, "cause"), show(event, "action"),
	       event_place(event));
}

static void print_loss(uint64_t count, bool json)
{
	json_object *loss = new_object();

	set_string(loss, "type", "lost");
	set_number(loss, "count", count);
	if (json)
		print_json(loss);
	else
		printf("-- %" PRIu64 " lost: the kernel had no room to keep them --\n", count);
	json_object_put(loss);
}

int command_events(const struct options *options)
{
	struct events events;
	uint64_t lost, printed = 0;
	json_object *event;

	events_open(&events);
	while (options->only_new && (event = events_next(&events, &lost)))
		json_object_put(event);
	if (!options->json)
		printf(ROW, "TIME", "PID", "TID", "THREAD", "ACCESS", "TARGET", "CAUSE", "ACTION", "WHERE");

	while (!options->count || printed < options->count) {
		event = events_next(&events, &lost);
		if (!event && options->no_follow)
			break;
		if (!event) {
			if (fflush(stdout))
				err(EXIT_PROBLEM, "cannot write the output");
			events_wait(&events, -1);
			continue;
		}
		if (lost)
			print_loss(lost, options->json);
		if (same(get_string(event, "type"), "violation") &&
		    (!options->pid || options->pid == get_number(event, "pid"))) {
			print_violation(event, options->json);
			printed++;
		}
		json_object_put(event);
		forget_texts();
	}
	fclose(events.file);
	return EXIT_FINE;
}
