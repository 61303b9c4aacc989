// SPDX-License-Identifier: MIT
/* policy learn, against the kernel and the runtime. */
#include <fcntl.h>
#include <link.h>
#include <stddef.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common.h"

#define LEARN UTILECTL, "policy", "learn"

TEST_ROOT(a_saved_proposal_lets_the_program_run)
{
	const char *text;

	install(PRIVATE "shared-stacks = old()\n[/other/utile-test]\nmode = off");
	expect(128 + SIGSEGV, RUN(PROGRAM, "thread=t", "heap"));
	expect(128 + SIGSEGV, RUN(PROGRAM, "thread=t", "stack"));

	/* A service that is not root must still be able to read it. */
	umask(077);
	CHECK_SAME(expect(0, RUN(LEARN, "--output", POLICY, PROGRAM, "long", "thread=t", "heap",
				 "stack")), "");
	text = read_file(POLICY);
	CHECK_HAS(text, "\nshared-stacks = old(), producer()\n");
	CHECK_HAS(text, "\nshared-allocations = make_message()\n");
	CHECK_HAS(text, "read by thread \"utile-test\" of user 0: peek() in utile-test");
	CHECK_HAS(text, "\n[/other/utile-test]\nmode = off\n");
	expect(0, RUN_AS(TEST_NOBODY, PROGRAM, "thread=t", "heap", "stack"));

	/* The rest is still protected. */
	expect(128 + SIGSEGV, RUN(PROGRAM, "long", "stack"));
	expect(128 + SIGSEGV, RUN(PROGRAM, "thread=t", "kept"));
	CHECK_HAS(expect(0, RUN(LEARN, PROGRAM, "print", "long", "thread=t", "heap", "stack")),
		  "nothing to add");
}

TEST_ROOT(a_name_too_long_for_a_tile_is_not_widened)
{
	install(PRIVATE);
	expect(0, RUN(LEARN, "--output", POLICY, PROGRAM, "thread=t", "long", "stack"));
	CHECK_HAS(read_file(POLICY), "\nshared-stacks = a_start_function_with_a_very_long_name()\n");
	expect(0, RUN(PROGRAM, "long", "stack"));
	expect(128 + SIGSEGV, RUN(PROGRAM, "longer", "stack"));

	set_policy(PRIVATE);
	expect(0, RUN(LEARN, "--output", POLICY, PROGRAM, "thread=t", "longer", "stack"));
	CHECK_HAS(read_file(POLICY), "\nshared-stacks = @");
	CHECK_HAS(read_file(POLICY), "_has_room_for() in utile-test");
	expect(0, RUN(PROGRAM, "longer", "stack"));
	expect(128 + SIGSEGV, RUN(PROGRAM, "long", "stack"));
}

static void check_relay(void)
{
	expect(0, RUN(LEARN, "--output", POLICY, PROGRAM));
	expect(0, RUN(PROGRAM));
	expect(128 + SIGSEGV, RUN(PROGRAM, "string"));
	expect(128 + SIGSEGV, RUN(PROGRAM, "wrapper"));
	expect(128 + SIGSEGV, RUN(PROGRAM, "stack"));
}

static void install_relay(const char *name)
{
	install("mode = off");
	copy_program(text_of(PROGRAMS "%s", name), PROGRAM);
	expect(0, RUN(PROGRAM, "string", "wrapper", "stack"));
	set_policy(PRIVATE);
}

TEST_ROOT(cxx_shares_only_what_was_handed_over)
{
	install_relay("relay");
	check_relay();
	CHECK_HAS(read_file(POLICY), "shares every allocation by relay::publish(int) in utile-test");
	CHECK_HAS(read_file(POLICY), "shares the allocation at relay::copy(char const*)+0x");
}

TEST_ROOT(so_does_code_that_is_not_optimised)
{
	install_relay("relay-unoptimised");
	check_relay();
}

TEST_ROOT(so_does_code_with_frames_of_another_kind)
{
	install_relay("relay-other");
	check_relay();
}

TEST_ROOT(so_does_a_program_without_symbols)
{
	/* The loader has no use for the sections. */
	const ElfW(Half) none = 0;
	int fd;

	install_relay("relay");
	fd = open(PROGRAM, O_WRONLY | O_CLOEXEC);
	CHECK_EQ(pwrite(fd, &none, sizeof(none), offsetof(ElfW(Ehdr), e_shnum)), sizeof(none));
	close(fd);
	check_relay();
	CHECK_HAS(read_file(POLICY), "shares the allocation at utile-test+0x");
}

TEST_ROOT(says_what_stays_private)
{
	json_object *answer;

	install(PRIVATE);
	answer = parse(expect(0, RUN(LEARN, "--json", "--output", POLICY, PROGRAM, "thread=t", "heap")));
	CHECK_SAME(at(answer, "/threads/0/start"), "producer() in utile-test");
	CHECK_SAME(at(answer, "/threads/0/bytes"), "64");
	CHECK_SAME(at(answer, "/threads/0/private_bytes"), "48");
	/* What the policy shares already counts the same. */
	CHECK_HAS(expect(0, RUN(LEARN, PROGRAM, "thread=t", "heap")),
		  "stack private, heap 75% private by size (of 64 bytes) and 50% by blocks (of 2)");
}

TEST_ROOT(fails_if_nothing_stays_private)
{
	install(PRIVATE);
	CHECK_HAS(expect(6, RUN(LEARN, PROGRAM, "thread=t", "heap", "kept")),
		  "# UNPROTECTED: no thread that ran keeps even 1% of its heap");
	CHECK_HAS(expect(6, RUN(LEARN, PROGRAM, "thread=t", "stack")),
		  "# UNPROTECTED: no thread that ran keeps a private stack");
	set_policy("heaps = private\nthreads = u");
	expect(6, RUN(LEARN, PROGRAM, "thread=t"));
	expect(0, RUN(LEARN, PROGRAM, "thread=u"));
}

TEST_ROOT(a_run_without_violations_is_complete)
{
	install(PRIVATE);
	copy_program(PROGRAMS "plain", PROGRAM);
	CHECK_HAS(expect(0, RUN(LEARN, "--program", PROGRAM, "env", "LD_PRELOAD=libutile-harden.so.0",
				PROGRAM, "thread=t")), "nothing to add");
}

TEST_ROOT(other_tiles_are_bugs)
{
	static const char *const names[] = {
		"tls-key", "", "stack:", "stack:*", "stack:*()", "heap:a*()", "heap:a(), *", "alloc:[a-z]",
		"alloc:a?", "alloc:a #", "stack:a()x", "Stack:a()", "stack:\xff", "stack:old()",
		"alloc:libc.so.6", "alloc:a@1234567", "alloc:a@1234567*", "stack:a_start_function_with_*()",
	};
	const char *argv[ARRAY_SIZE(names) + 6] = { LEARN, "--json", PROGRAM };
	json_object *answer;

	install(PRIVATE "shared-stacks = o*()");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		argv[5 + i] = text_of("tile=%s", names[i]);
	answer = parse(expect(4, finish(launch(0, argv))));
	CHECK(!at(answer, "/additions/0"));
	CHECK_EQ(json_object_array_length(json_object_object_get(answer, "bugs")), ARRAY_SIZE(names));
	CHECK_HAS(at(find(answer, "/bugs", "name", "tls-key"), "/reason"), "no policy opens it");
	CHECK_SAME(at(answer, "/complete"), "true");

	/* Without private stacks, the runtime has made no such tile. */
	set_policy("heaps = private");
	CHECK_HAS(expect(4, RUN(LEARN, PROGRAM, "tile=stack:f()")), "# BUG: tile \"stack:f()\"");
}

TEST_ROOT(so_are_gates_and_sandboxes_whatever_their_names)
{
	const char *text;

	install(PRIVATE);
	text = expect(4, RUN(LEARN, PROGRAM, "sandbox=heap:f()", "gate=heap:f()"));
	CHECK_HAS(text, "There is nothing to add");
	CHECK_HAS(text, "# BUG: sandbox \"heap:f()\": no policy opens a gate or a sandbox");
	CHECK_HAS(text, "# BUG: gate \"heap:f()\": no policy opens a gate or a sandbox");
	CHECK_HAS(text, ": reached outside the sandbox: ");
	CHECK_HAS(text, text_of(": forbidden system call %d: ", SYS_execve));
	CHECK_HAS(expect(0, RUN(LEARN, PROGRAM, "thread=t", "tile=heap:f()")), "\nshared-heaps = f()\n");
}

TEST_ROOT(names_stay_in_their_comments)
{
	const char *path = "/etc/bin/x\nmode=off";

	install(PRIVATE);
	/* A process is named after the link that started it. */
	CHECK_OK(symlink(PROGRAM, path));
	expect(0, RUN(LEARN, "--output", POLICY, path, "long", "thread=t", "stack"));
	CHECK_HAS(read_file(POLICY), "thread \"x\\x0amode=off\"");
	CHECK_SAME(at(parse(expect(0, RUN(UTILECTL, "policy", "show", "--json", path))), "/policies/0/text"),
		   "mode = enforce" DEFAULTS "; stacks = private; heaps = private; shared-stacks = producer()");
}

TEST_ROOT(admits_to_being_incomplete)
{
	json_object *answer;

	install(PRIVATE);
	answer = parse(expect(4, RUN(LEARN, "--json", PROGRAM, "unwatched-storm")));
	CHECK_SAME(at(answer, "/complete"), "false");
	CHECK_HAS(at(answer, "/proposal"), "events were lost");
	CHECK_HAS(expect(4, RUN(LEARN, PROGRAM, "nonsense")), "# INCOMPLETE: the command failed");

	CHECK_HAS(expect(4, RUN(LEARN, "--program", PROGRAM, SUBJECT)), "did not reach the program");

	copy_program(UTILECTL, PROGRAM);
	CHECK_HAS(expect(4, RUN(LEARN, PROGRAM, "--version")), "lacks the runtime");
	expect(1, RUN(LEARN, SUBJECT));
}

TEST_ROOT(a_proposal_that_cannot_be_saved_is_printed)
{
	install(PRIVATE);
	CHECK_HAS(expect(1, RUN(LEARN, "--output", "/etc/no/such", PROGRAM, "thread=t", "stack")),
		  "shared-stacks = producer()");

	/* There is room for what learning adds to the policy, but not for what it proposes. */
	set_policy(text_of(PRIVATE "shared-stacks = %01900d", 0));
	CHECK_HAS(RUN(LEARN, "--output", POLICY, PROGRAM, "thread=t", "stack", "heap", "long", "stack",
		      "tile=heap:and_one_more_function()").err, "must be edited");
	CHECK(!strstr(read_file(POLICY), "producer"));
}

TEST_ROOT(through_a_wrapper)
{
	install(PRIVATE);
	write_file("/etc/wrapper", "#!/bin/sh\n" PROGRAM " long thread=t stack\n");
	CHECK_OK(chmod("/etc/wrapper", 0755));
	CHECK_HAS(expect(0, RUN(LEARN, "--program", PROGRAM, "/etc/wrapper")),
		  "shared-stacks = producer()");
}

TEST_ROOT(follows_a_daemon_and_no_other_run)
{
	struct child learner;
	json_object *answer;

	install(PRIVATE "mode = audit");
	learner = LAUNCH(LEARN, "--json", PROGRAM, "daemon", "wait", "thread=t", "heap");
	await(learner, "waiting");
	expect(0, RUN(PROGRAM, "thread=t", "stack"));
	answer = parse(expect(0, finish(learner)));
	CHECK_SAME(at(answer, "/additions/0/item"), "make_message()");
	CHECK(!at(answer, "/additions/1"));
}

TEST_ROOT(watches_a_service)
{
	struct child service, learner;
	const char *text;

	install(PRIVATE);
	service = LAUNCH(PROGRAM, "wait");
	await(service, "waiting");
	CHECK_HAS(RUN(LEARN, "--watch", "utile-test").err, "does not run in audit mode");
	finish(service);

	set_policy(PRIVATE "mode = audit");
	service = LAUNCH(PROGRAM, "long", "thread=t", "heap", "wait", "stack");
	await(service, "waiting");
	learner = LAUNCH(LEARN, "--watch", "utile-test");
	await(learner, "watching " PROGRAM);
	expect(0, finish(service));
	CHECK_OK(kill(learner.pid, SIGINT));
	text = expect(0, finish(learner));
	CHECK_HAS(text, "\nshared-allocations = make_message()\n");
	CHECK_HAS(text, "\nshared-stacks = producer()\n");
	CHECK_HAS(text, "stack shared, heap 75% private by size");

	service = LAUNCH(PROGRAM, "storm", "wait");
	await(service, "waiting");
	learner = LAUNCH(LEARN, "--watch", PROGRAM);
	await(learner, "watching");
	CHECK_OK(kill(learner.pid, SIGTERM));
	CHECK_HAS(expect(4, finish(learner)), "lost some of its earlier violations");
}

#define REACH "aim=127.0.0.1", "aim=127.0.0.2", "unix=self", "ioctl", "become=/etc/bin/helper"

TEST_ROOT(rules_are_learnt_with_those_of_children)
{
	const char *text;

	install("connect = 127.0.0.1:*\nioctl = none");
	copy_program(PROGRAM, "/etc/bin/helper");
	expect(0, RUN(PROGRAM, "aim=127.0.0.1"));
	expect(1, RUN(PROGRAM, "ioctl"));
	expect(1, RUN(PROGRAM, "become=/etc/bin/helper"));
	CHECK_HAS(expect(0, RUN(UTILECTL, "events", "--no-follow")), "connect  127.0.0.7:9 ");

	expect(0, RUN(LEARN, "--output", POLICY, PROGRAM, REACH));
	text = read_file(POLICY);
	CHECK_HAS(text, "\nconnect = 127.0.0.1:*, 127.0.0.2:9, 127.0.0.7:9, unix:@self\n");
	CHECK_HAS(text, "\nioctl = /dev/urandom:0x80045200\n");
	expect(0, RUN_AS(TEST_NOBODY, PROGRAM, REACH));
	expect(1, RUN(PROGRAM, "aim=127.0.0.3"));
}

TEST_ROOT(a_sockets_name_cannot_widen_the_rules)
{
	const char *text;

	install("connect = none");
	text = expect(4, RUN(LEARN, PROGRAM, "unix=*", "unix=a,*:*", text_of("unix=%s", HOSTILE)));
	CHECK_HAS(text, "no item can spell this name");
	CHECK_HAS(text, "\nconnect = none\n");
}
