// SPDX-License-Identifier: MIT
/* utilectl status */
#include "commands.h"
#include "kernel.h"
#include "policies.h"
#include "process.h"
#include "text.h"

static void add_processes(json_object *status)
{
	json_object *processes = read_processes(), *stats = kernel_read("stats", 0), *process;

	set(status, "stats", json_object_get(json_object_array_get_idx(stats, 0)));
	FOR_EACH(process, processes) {
		const char *state = get_string(process, "policy_state");

		if (same(get_string(process, "violation"), "audit"))
			append(get(status, "audit_processes"), json_object_get(process));
		if (same(state, "different") || same(state, "unapplied"))
			append(get(status, "different_processes"), json_object_get(process));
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
	survey_programs(status, NULL);

	set(status, "audit_programs", new_array());
	FOR_EACH(policy, get(status, "policies")) {
		if (same(setting_text(get(get(policy, "settings"), "mode")), "audit"))
			append(get(status, "audit_programs"), new_string(get_string(policy, "program")));
	}

	set(status, "audit_processes", new_array());
	set(status, "different_processes", new_array());
	set(status, "stats", NULL);
	set_string(status, "obstacle", obstacle);
	if (!obstacle)
		add_processes(status);

	set_bool(status, "ok",
		 kernel_abi() && !length(get(status, "errors")) &&
			 !length(get(status, "audit_programs")) &&
			 !length(get(status, "audit_processes")));
	return status;
}

static void print_processes(const char *title, const json_object *processes, const char *what)
{
	const json_object *process;

	FOR_EACH(process, processes)
		printf("%-12s process %s (%s) %s\n", title, show(process, "pid"), show(process, "comm"),
		       what);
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
		printf("Processes:   %s\n", show(stats, "processes"));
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
	print_processes("Audit:", get(status, "audit_processes"), "logs violations and allows them");
	print_processes("Warning:", get(status, "different_processes"),
			"does not run under its installed policy");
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
