// SPDX-License-Identifier: MIT
/* status, processes, process and events, against the kernel. */
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "common.h"

TEST_ROOT(status)
{
	struct child child;
	json_object *answer;

	install(PRIVATE);
	CHECK_HAS(expect(0, RUN(UTILECTL, "status")), "Kernel:      enforces tiles");
	CHECK_HAS(expect(0, RUN_AS(TEST_NOBODY, UTILECTL, "status")), "only root may see");
	expect(1, RUN_AS(TEST_NOBODY, UTILECTL, "processes"));

	set_policy("mode = audit");
	child = LAUNCH(PROGRAM, "wait");
	await(child, "waiting");
	CHECK_HAS(expect(1, RUN(UTILECTL, "status")), PROGRAM " has mode = audit");

	/* The file is put right, but the process lives on. */
	set_policy("");
	answer = parse(expect(1, RUN(UTILECTL, "status", "--json")));
	find(answer, "/audit_processes", "pid", pid_of(child));
	find(answer, "/different_processes", "pid", pid_of(child));
	expect(0, finish(child));

	write_file(POLICY_DIR "other.conf", "[" PROGRAM "]");
	CHECK_HAS(expect(1, RUN(UTILECTL, "status")), "other.conf: no section names");
}

TEST_ROOT(processes_and_their_tiles)
{
	json_object *process, *thread, *right;
	struct child child;
	const char *text;

	install(PRIVATE);
	child = LAUNCH(PROGRAM, "thread=" HOSTILE, "wait");
	await(child, "waiting");
	CHECK_HAS(expect(0, RUN(UTILECTL, "processes")), "signal  installed  yes\n");
	process = find(parse(expect(0, RUN(UTILECTL, "processes", "--json"))), "/processes", "pid",
		       pid_of(child));
	CHECK_SAME(at(process, "/exe"), PROGRAM);
	CHECK(json_object_is_type(json_object_object_get(process, "misses"), json_type_int));

	/* The policy in force is the kernel's, not the file's. */
	set_policy("");
	process = find(parse(expect(1, RUN(UTILECTL, "process", "--json", pid_of(child)))), "/processes",
		       "comm", "utile-test");
	CHECK_SAME(at(process, "/policy_text"),
		   "mode = enforce" DEFAULTS "; stacks = private; heaps = private");
	CHECK_SAME(at(process, "/policy_state"), "different");
	CHECK_SAME(at(find(process, "/tile_list", "name", "stack:producer()"), "/kind"), "stack");
	find(process, "/tile_list", "name", "heap:producer()");
	CHECK_SAME(at(find(process, "/threads", "tid", pid_of(child)), "/tiles"), "0");
	thread = find(process, "/threads", "comm", HOSTILE_JSON);
	CHECK_SAME(at(thread, "/unlocked"), "2");
	right = find(process, "/rights", "tid", at(thread, "/tid"));
	CHECK_HAS(at(right, "/rights"), "rw");
	CHECK_HAS(at(right, "/name"), ":producer()");

	text = expect(1, RUN(UTILECTL, "process", "utile-test"));
	CHECK_HAS(text, HOSTILE_TEXT);
	CHECK_HAS(text, "NOT the installed policy");
	expect(0, finish(child));
	expect(1, RUN(UTILECTL, "process", pid_of(child)));
}

TEST_ROOT(events_name_the_function)
{
	struct child child, reader;
	json_object *event;
	const char *text;

	install(PRIVATE);
	child = LAUNCH(PROGRAM, "thread=t", "wait", "stack");
	await(child, "waiting");
	reader = LAUNCH(UTILECTL, "events", "--count", "1", "--pid", pid_of(child));
	expect(128 + SIGSEGV, finish(child));
	CHECK_HAS(expect(0, finish(reader)), "signal        peek() in utile-test");

	text = expect(0, RUN(UTILECTL, "events", "--json", "--no-follow", "--pid", pid_of(child)));
	text = strstr(text, "{\"seq\"");
	CHECK(text);
	event = parse(text);
	CHECK_SAME(at(event, "/name"), "stack:producer()");
	CHECK_SAME(at(event, "/pc_function"), "peek");
	CHECK_SAME(expect(0, RUN(UTILECTL, "events", "--json", "--no-follow", "--new")), "");

	/* Another build in its place must not lend its symbols. Hide any that are installed. */
	CHECK(!mkdir("/usr/lib/utiles", 0755) || errno == EEXIST);
	CHECK_OK(mount("none", "/usr/lib/utiles", "tmpfs", 0, NULL));
	CHECK(!mount("none", "/usr/lib/debug", "tmpfs", 0, NULL) || errno == ENOENT);
	copy_program(UTILECTL, PROGRAM);
	CHECK_HAS(expect(0, RUN(UTILECTL, "events", "--no-follow", "--pid", pid_of(child))),
		  "signal        utile-test+0x");

	copy_program(SUBJECT, text_of("/usr/lib/utiles/symbols/%s.sym", at(event, "/pc_build_id")));
	CHECK_HAS(expect(0, RUN(UTILECTL, "events", "--no-follow", "--pid", pid_of(child))),
		  "signal        peek() in utile-test");
}

static long long violations_since_boot(void)
{
	return strtoll(at(parse(expect(0, RUN(UTILECTL, "status", "--json"))), "/stats/violations"),
		       NULL, 10);
}

TEST_ROOT(gates_and_sandboxes)
{
	json_object *process, *event;
	struct child child;
	long long before;
	const char *text;

	install("");
	before = violations_since_boot();
	child = LAUNCH(PROGRAM, "sandbox=zlib", "gate=signer", "wait");
	await(child, "waiting");
	CHECK_EQ(violations_since_boot(), before + 3);

	process = find(parse(expect(0, RUN(UTILECTL, "process", "--json", pid_of(child)))), "/processes",
		       "pid", pid_of(child));
	CHECK_SAME(at(process, "/violations"), "3");
	CHECK_SAME(at(find(process, "/tile_list", "name", "zlib"), "/kind"), "sandbox");
	CHECK_SAME(at(find(process, "/tile_list", "name", "signer"), "/kind"), "gate");
	CHECK_SAME(at(find(process, "/rights", "name", "signer"), "/rights"), "oc");
	CHECK_SAME(at(find(process, "/threads", "tid", pid_of(child)), "/unlocked"), "0");
	expect(0, finish(child));

	text = expect(0, RUN(UTILECTL, "events", "--no-follow", "--pid", pid_of(child)));
	CHECK_HAS(text, " zlib (sandbox) ");
	CHECK_HAS(text, "confined    end-call      reached outside the sandbox: 0x");
	CHECK_HAS(text, text_of("syscall     end-call      forbidden system call %d: 0x", SYS_execve));
	CHECK_HAS(text, " signer (gate) ");
	CHECK_HAS(text, text_of("forbidden system call %d: fork_at_once() in utile-test", SYS_clone));

	text = expect(0, RUN(UTILECTL, "events", "--json", "--no-follow", "--pid", pid_of(child)));
	event = parse(strstr(text, "{\"seq\"") ?: "");
	CHECK_SAME(at(event, "/kind"), "sandbox");
	CHECK_SAME(at(event, "/cause"), "confined");
	CHECK_HAS(text, text_of("\"syscall\":%d,", SYS_execve));
}

TEST_ROOT(events_show_losses)
{
	struct child child;

	install("mode = audit");
	child = LAUNCH(PROGRAM, "storm");
	expect(0, finish(child));
	CHECK_HAS(expect(0, RUN(UTILECTL, "events", "--count", "1", "--pid", pid_of(child))), " lost: ");
	CHECK_HAS(expect(0, RUN(UTILECTL, "events", "--count", "1", "--pid", pid_of(child), "--json")),
		  "{\"type\":\"lost\",\"count\":");
}

TEST_ROOT(status_counts_processes_with_rules)
{
	const int before = json_object_get_int(json_object_object_get(
		parse(RUN(UTILECTL, "status", "--json").out), "with_rules"));
	struct child child;

	install("connect = none");
	child = LAUNCH(PROGRAM, "wait");
	await(child, "waiting");
	CHECK_HAS(expect(0, RUN(UTILECTL, "status")), text_of("Monitored:   %d with", before + 1));
	finish(child);
}
