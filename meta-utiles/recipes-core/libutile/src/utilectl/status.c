// SPDX-License-Identifier: MIT
/* utilectl status */
#include "check.h"
#include "commands.h"
#include "kernel.h"
#include "policies.h"
#include "process.h"
#include "text.h"

/* A warning is a guess from the program's file, which a protected process of it disproves. */
static void drop_warnings(json_object *warnings, const char *program)
{
	for (size_t i = length(warnings); i--;) {
		if (same(get_string(json_object_array_get_idx(warnings, i), "program"), program))
			json_object_array_del_idx(warnings, i, 1);
	}
}

static uint64_t count_with_rules(void)
{
	json_object *programs = kernel_read("programs", 0), *program;
	uint64_t count = 0;

	FOR_EACH(program, programs)
		count += same(get_string(program, "connect"), "enforce") ||
			 same(get_string(program, "ioctl"), "enforce");
	json_object_put(programs);
	return count;
}

static void add_processes(json_object *status)
{
	json_object *processes = read_processes(), *stats = kernel_read("stats", 0), *process;

	set(status, "stats", json_object_get(json_object_array_get_idx(stats, 0)));
	set_number(status, "with_rules", count_with_rules());
	FOR_EACH(process, processes) {
		const char *state = get_string(process, "policy_state");

		if (same(get_string(process, "violation"), "audit"))
			append(get(status, "audit_processes"), json_object_get(process));
		if (same(state, "different") || same(state, "unapplied"))
			append(get(status, "different_processes"), json_object_get(process));
		if (get_bool(process, "protected"))
			drop_warnings(get(status, "warnings"), program_of(process));
		else
			append(get(status, "unprotected"), json_object_get(process));
	}
	json_object_put(processes);
	json_object_put(stats);
}

static json_object *gather(void)
{
	json_object *status = survey_new(), *policy;
	const char *obstacle = kernel_obstacle();

	set_bool(status, "enforcing", kernel_abi());
	set_number(status, "abi", kernel_abi());
	survey_installed(status, NULL);
	check_policies(status, NULL, true);

	set(status, "audit_programs", new_array());
	FOR_EACH(policy, get(status, "policies")) {
		if (same(setting_text(get(get(policy, "settings"), "mode")), "audit"))
			append(get(status, "audit_programs"), new_string(get_string(policy, "program")));
	}

	set(status, "audit_processes", new_array());
	set(status, "different_processes", new_array());
	set(status, "unprotected", new_array());
	set(status, "stats", NULL);
	set_string(status, "obstacle", obstacle);
	if (!obstacle)
		add_processes(status);

	set_bool(status, "ok",
		 kernel_abi() && !length(get(status, "errors")) &&
			 !length(get(status, "audit_programs")) &&
			 !length(get(status, "unprotected")));
	return status;
}

static void print_status(const json_object *status)
{
	const json_object *stats = get(status, "stats");
	json_object *program;

	if (get_bool(status, "enforcing"))
		printf("Kernel:      enforces tiles (interface version %s)\n", show(status, "abi"));
	else
		puts("Kernel:      DOES NOT enforce tiles");

	if (stats) {
		printf("Processes:   %s with tiles or a policy\n", show(stats, "processes"));
		printf("Monitored:   %s with connect or ioctl rules\n", show(status, "with_rules"));
		printf("Unprotected: %zu\n", length(get(status, "unprotected")));
		printf("Tiles:       %s, with %s mapped and %s resident\n", show(stats, "tiles"),
		       human_size(get_number(stats, "mapped_bytes")),
		       human_size(get_number(stats, "resident_bytes")));
		printf("Violations:  %s since boot, %s of them lost unread\n", show(stats, "violations"),
		       show(stats, "events_lost"));
	} else if (get_bool(status, "enforcing")) {
		printf("Processes:   not examined: %s\n", get_string(status, "obstacle"));
	}

	printf("Policies:    %zu\n", length(get(status, "policies")));
	print_messages(stdout, "Error:       ", get(status, "errors"));
	print_messages(stdout, "Warning:     ", get(status, "warnings"));
	FOR_EACH(program, get(status, "audit_programs"))
		printf("Audit:       %s has mode = audit\n", escape(json_object_get_string(program)));
	print_unprotected(get(status, "unprotected"));
}

int command_status(const struct options *options)
{
	json_object *status = gather();
	bool good = get_bool(status, "ok");

	if (options->json)
		print_json(status);
	else
		print_status(status);
	json_object_put(status);
	if (!kernel_abi())
		return EXIT_NO_TILES;
	return good ? EXIT_FINE : EXIT_PROBLEM;
}
