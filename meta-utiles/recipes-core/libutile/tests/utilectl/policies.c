// SPDX-License-Identifier: MIT
/* The command line, policy show and policy check. */
#include <unistd.h>

#include "common.h"

#define ROOT	"/etc/root"
#define VENDOR	ROOT "/usr/lib/utiles/policy.d/"

TEST_ROOT(usage)
{
	CHECK_HAS(expect(0, RUN(UTILECTL, "--help")), "policy learn");
	CHECK_HAS(expect(0, RUN(UTILECTL, "events", "--help")), "--no-follow");
	expect(2, RUN(UTILECTL, HOSTILE));
	expect(2, RUN(UTILECTL, "policy"));
	expect(2, RUN(UTILECTL, "process"));
	expect(2, RUN(UTILECTL, "status", "--pid", "1"));
	expect(2, RUN(UTILECTL, "events", "--count", "-1"));
	expect(2, RUN(UTILECTL, "policy", "learn"));
}

TEST_ROOT(show_gives_origins)
{
	json_object *answer;
	const char *text;

	private_etc();
	write_file(VENDOR "a.conf", "[/bin/a]\nkeys = process\nthreads = x(), y");
	write_file(ROOT POLICY_DIR "a.conf", "\n[/bin/a]\nkeys = per-key");
	write_file(ROOT POLICY_DIR "b.conf", "broken");

	answer = parse(expect(0, RUN(UTILECTL, "policy", "show", "a", "--root", ROOT, "--json")));
	CHECK_SAME(at(answer, "/policies/0/text"),
		   "mode = enforce; keys = per-key; sessions = shared; threads = x(), y");
	CHECK_SAME(at(answer, "/policies/0/settings/keys/file"), ROOT POLICY_DIR "a.conf");
	CHECK_SAME(at(answer, "/policies/0/settings/keys/line"), "3");
	CHECK_SAME(at(answer, "/policies/0/settings/threads/value/1"), "y");
	CHECK(!at(answer, "/policies/0/settings/mode/file"));

	/* What it prints is a policy file that means the same. */
	text = expect(0, RUN(UTILECTL, "policy", "show", "--root", ROOT, "/bin/a"));
	CHECK_HAS(text, "# " VENDOR "a.conf:3\n");
	write_file("/etc/copy", text);
	CHECK_SAME(at(parse(expect(0, RUN(UTILECTL, "--json", "policy", "show", "--file", "/etc/copy"))),
		      "/policies/0/id"), at(answer, "/policies/0/id"));
	CHECK_SAME(expect(0, RUN(UTILECTL, "policy", "show", "--plain", "--root", ROOT, "a")),
		   "[/bin/a]\nkeys = per-key\nthreads = x(), y\n");

	CHECK_HAS(RUN(UTILECTL, "policy", "show", "--root", ROOT, "b").err, "b.conf:1: expected");
	expect(1, RUN(UTILECTL, "policy", "show", "--root", ROOT, "c"));
}

TEST_ROOT(check_looks_at_programs)
{
	json_object *answer;

	install(PRIVATE);
	expect(0, RUN(UTILECTL, "policy", "check"));

	copy_program(UTILECTL, ROOT "/bin/plain");
	write_file(VENDOR "plain.conf", "[/bin/plain]\nheaps = private");
	write_file(VENDOR "missing.conf", "[/bin/missing]");
	answer = parse(expect(0, RUN(UTILECTL, "policy", "check", "--json", "--root", ROOT)));
	CHECK_HAS(at(find(answer, "/warnings", "program", "/bin/plain"), "/message"), "thread runtime");
	CHECK_HAS(at(find(answer, "/warnings", "program", "/bin/missing"), "/message"), "No such file");
	expect(1, RUN(UTILECTL, "policy", "check", "--strict", "--root", ROOT));

	CHECK_OK(symlink("bin", ROOT "/sbin"));
	write_file(VENDOR "plain.conf", "[/sbin/plain]");
	write_file(ROOT "/bin/missing", "#!/bin/sh\n");
	write_file(VENDOR HOSTILE, "");
	answer = parse(expect(1, RUN(UTILECTL, "policy", "check", "--json", "--root", ROOT)));
	CHECK_HAS(at(find(answer, "/errors", "program", "/sbin/plain"), "/message"), "/sbin is a symbolic");
	CHECK_HAS(at(find(answer, "/errors", "program", "/bin/missing"), "/message"), "a script");
	find(answer, "/errors", "file", VENDOR HOSTILE_JSON);
	expect(1, RUN(UTILECTL, "policy", "check", "--root", ROOT));
}

TEST_ROOT(check_finds_threads_that_choose_nothing)
{
	static const char *const slips[][2] = {
		{ "all", "write * for all threads" },
		{ "worker-1 worker-2", "put commas between items" },
		{ "[worker-1, worker-2]", "no brackets" },
		{ "a-name-of-sixteen", "at most 15 bytes" },
		{ "producer", "write the start function as producer()" },
		{ "prodcuer()", "has no function prodcuer()" },
	};

	install(PRIVATE "threads = producer(), prod*(), io thread, fifteen-letter[s]*, [a]ll");
	expect(0, RUN(UTILECTL, "policy", "check", "--strict", POLICY));
	for (size_t i = 0; i < ARRAY_SIZE(slips); i++) {
		test_context("threads = %s", slips[i][0]);
		set_policy(text_of(PRIVATE "threads = %s", slips[i][0]));
		CHECK_HAS(expect(1, RUN(UTILECTL, "policy", "check", "--json", "--strict")), slips[i][1]);
		CHECK_HAS(expect(1, RUN(UTILECTL, "policy", "check", "--json", "--strict", POLICY)),
			  slips[i][1]);
	}
}

TEST_ROOT(check_files)
{
	private_etc();
	write_file("/etc/good", "[/bin/a]");
	write_file("/etc/bad", "[/bin/a]\nheaps = privat");
	CHECK_OK(chown("/etc/good", TEST_NOBODY, 0));
	expect(0, RUN(UTILECTL, "policy", "check", "/etc/good"));
	CHECK_HAS(at(parse(expect(1, RUN(UTILECTL, "policy", "check", "--json", "/etc/good", "/etc/bad"))),
		     "/errors/0/message"), "/etc/bad:2: unknown value \"privat\"");
	expect(1, RUN(UTILECTL, "policy", "check", "/etc/absent"));
}

TEST_ROOT(check_doubts_rules_that_would_do_nothing)
{
	struct outcome outcome;

	install("ioctl = /dev/null, /dev/absent:0x1, /dev/pts");
	outcome = RUN(UTILECTL, "policy", "check");
	CHECK_HAS(outcome.err, "has /dev/pts in ioctl, which is not a device");
	CHECK_HAS(outcome.out, "errors: 0, warnings: 1");

	copy_program("/bin/sh", PROGRAM);
	CHECK_HAS(RUN(UTILECTL, "policy", "check").err, "rules hold only if it loads OpenSSL");
}
