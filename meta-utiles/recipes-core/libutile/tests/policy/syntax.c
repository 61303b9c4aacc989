// SPDX-License-Identifier: MIT
/* What a policy file may say, and what its author is told otherwise. */
#include <arpa/inet.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utile-policy.h>

#include "command.h"

#define PROGRAM	"/usr/bin/utile-test"
#define SECTION	"[" PROGRAM "]\n"

static struct utile_policy *policy;

/* The canonical text, "none", or the error from its line number on. */
static const char *parse_bytes(const char *bytes, size_t size)
{
	static char text[UTILE_POLICY_TEXT_MAX], error[UTILE_POLICY_ERROR_MAX], path[32];
	int fd = memfd_create("policy", 0), found;

	CHECK_EQ(write(fd, bytes, size), size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	utile_policy_free(policy);
	found = utile_policy_load(NULL, PROGRAM, path, UTILE_POLICY_ANY_OWNER, &policy, error);
	close(fd);
	if (found >= 0)
		return found ? utile_policy_text(policy, text) : "none";
	CHECK(!strncmp(error, path, strlen(path)));
	return error + strlen(path) + 1;
}

static const char *parse(const char *text)
{
	return parse_bytes(text, strlen(text));
}

static char *repeat(const char *piece, size_t times)
{
	char *text = calloc(times * strlen(piece) + 1, 1), *at = text;

	CHECK(text);
	while (times--)
		at = stpcpy(at, piece);
	return text;
}

TEST(every_key_and_value)
{
	const char *key, *value;

	for (int k = 0; (key = utile_policy_key_name(k)); k++) {
		for (int v = 0; (value = utile_policy_value_name(k, v)); v++) {
			test_context("%s = %s", key, value);
			parse(text_of(SECTION "%s = %s", key, value));
			CHECK(policy);
			CHECK_EQ(utile_policy_value(policy, k), v);
		}
	}
	parse(SECTION "keys=per-key\nlockdown=first-accept\nexport=deny\nviolation=kill-thread");
	CHECK_EQ(utile_policy_value(policy, UTILE_POLICY_KEYS), UTILE_KEYS_PER_KEY);
	CHECK_EQ(utile_policy_value(policy, UTILE_POLICY_LOCKDOWN), UTILE_LOCKDOWN_FIRST_ACCEPT);
	CHECK_EQ(utile_policy_value(policy, UTILE_POLICY_EXPORT), UTILE_EXPORT_DENY);
	CHECK_EQ(utile_policy_value(policy, UTILE_POLICY_VIOLATION), UTILE_ON_VIOLATION_KILL_THREAD);
	CHECK_EQ(utile_policy_value(policy, UTILE_POLICY_THREADS), -1);
	CHECK_EQ(utile_policy_value(policy, 99), -1);
}

TEST(defaults)
{
	char id[UTILE_POLICY_ID_MAX];

	CHECK_SAME(parse(SECTION), "mode = enforce" DEFAULTS);
	CHECK_SAME(parse(SECTION "export = deny"), "mode = enforce" DEFAULTS "; export = deny");
	CHECK_EQ(utile_policy_value(NULL, UTILE_POLICY_KEYS), UTILE_KEYS_OFF);
	CHECK_SAME(parse(SECTION "keys = off\nsessions = off\nthreads = *\nshared-heaps ="), "mode = enforce");
	CHECK_EQ(utile_policy_value(policy, UTILE_POLICY_UNSUPPORTED), UTILE_UNSUPPORTED_REFUSE);
	/* Monitors store ids, so they must not change. */
	CHECK_SAME(utile_policy_id(policy, id), "3b601285971c72a7");
	CHECK_SAME(utile_policy_item(NULL, UTILE_POLICY_THREADS, 0), "*");
	CHECK(!utile_policy_item(NULL, UTILE_POLICY_THREADS, 1));
	CHECK_SAME(parse("[/usr/bin/other]\nmode = audit"), "none");
}

TEST(as_people_save_it)
{
	static const char *const files[] = {
		SECTION "stacks = private\nshared-stacks = a(), Lib B\n",
		SECTION "shared-stacks=a(),Lib B\nstacks=private",
		"[" PROGRAM "]\r\nstacks = private\r\nshared-stacks = a(), Lib B\r\n",
		"[" PROGRAM "]\rstacks = private\rshared-stacks = a(), Lib B\r",
		"\xef\xbb\xbf" SECTION "stacks = private\n\xef\xbb\xbfshared-stacks = a(), Lib B",
		"\n \t[ " PROGRAM "\t] \n\n\tstacks\t=\tprivate\t\n shared-stacks = a()\t,\tLib B ,\n",
		SECTION "STACKS = Private\nShared_Stacks = a(), Lib B\n",
		"[\"" PROGRAM "\"]\nstacks = \"private\"\nshared-stacks = \"a(), Lib B\"",
		SECTION "stacks = 'private' # it's\nshared-stacks = 'a()', \"Lib B\"",
		"# \xe9\n; x\n[" PROGRAM "]# [y]\nstacks = private#z\nshared-stacks = a(), Lib B ; c, d",
		"[/bin/[]\nheaps = private\n" SECTION "stacks = private;\nshared-stacks = a(), Lib B\n"
		"[/b]\nmode = off",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		test_context("file %zu", i);
		CHECK_SAME(parse(files[i]),
			   "mode = enforce" DEFAULTS "; stacks = private; shared-stacks = a(), Lib B");
	}
}

TEST(errors)
{
	static const char *const rows[][2] = {
		{ SECTION "\nstaks = private", "3: unknown key \"staks\"; did you mean \"stacks\"?" },
		{ SECTION "shared heaps = a", "did you mean \"shared-heaps\"?" },
		{ SECTION "zzzzzzzz = 1", "2: unknown key \"zzzzzzzz\"; the keys are mode, unsupported" },
		{ SECTION "mode = enforcing", "(enforce, audit or off); did you mean \"enforce\"?" },
		{ SECTION "mode = on", "2: unknown value \"on\" for mode; use enforce, audit or off" },
		{ SECTION "heaps =", "2: heaps has no value; use shared or private" },
		{ SECTION "mode = \x1b[2J", "\"\\x1b[2J\"" },
		{ SECTION "mode: audit", "2: expected \"key = value\"" },
		{ SECTION "mode = audit; keys = process", "2: put each key on its own line" },
		{ SECTION "keys = off\r\nKEYS = process", "3: KEYS is already set, on line 2" },
		{ SECTION "\n" SECTION, "3: [" PROGRAM "] already has a section, on line 1" },
		{ "mode = off\n" SECTION, "1: mode comes before any section" },
		{ SECTION "[/other]\nmode = bad", "3: unknown value" },
		{ "[utile-test]", "1: \"utile-test\" is not an absolute path" },
		{ "[/usr//bin/x]", "is not a real path" },
		{ "[/usr/../x]", "is not a real path" },
		{ "[/usr/bin/]", "is not a real path" },
		{ "[/usr/bin/*]", "has a wildcard" },
		{ "[/usr/bin/x", "1: a section must end with" },
		{ "[/usr/bin/x] mode = off", "1: a section must end with" },
		{ SECTION "threads =", "2: threads is empty" },
		{ SECTION "threads = a() b()", "with commas between items" },
		{ SECTION "threads = a ()", "write a function as name()" },
		{ SECTION "threads = ()", "write a function as name()" },
		{ SECTION "threads = a; b", "put commas between items" },
		{ SECTION "threads = \"a\" \"b\"", "outside their quotes" },
		{ SECTION "threads = \"a, b", "a quote is not closed" },
		{ SECTION "threads = a, \\\n b", "without \"\\\"" },
		{ SECTION "threads = \xe2\x80\x9cx\xe2\x80\x9d", "use printable ASCII" },
		{ SECTION "shared-allocations = /usr/lib/libz.so", "without its directory" },
		{ SECTION "connect =", "2: connect is empty; use none" },
		{ SECTION "connect = none, *:1", "must have the list to themselves" },
		{ SECTION "ioctl = /dev/a, *", "must have the list to themselves" },
		{ SECTION "connect = example.org:443", "names of hosts are not looked up" },
		{ SECTION "connect = https://192.0.2.1", "write 192.0.2.1:443" },
		{ SECTION "connect = 192.0.2.010:1", "write 192.0.2.1:443" },
		{ SECTION "connect = 192.0.2.256:1", "write 192.0.2.1:443" },
		{ SECTION "connect = 192.0.2.*:1", "write 192.0.2.1:443" },
		{ SECTION "connect = 2001:db8::1:443", "[2001:db8::1]:443" },
		{ SECTION "connect = [fe80::1%eth0]:1", "with no zone" },
		{ SECTION "connect = 192.0.2.1", "end an address with its port" },
		{ SECTION "connect = 192.0.2.1:65536", "end an address with its port" },
		{ SECTION "connect = 192.0.2.1:9-8", "end an address with its port" },
		{ SECTION "connect = 192.0.2.0/33:1", "from 0 to 32 bits" },
		{ SECTION "connect = *:1 *:2", "put commas between items" },
		{ SECTION "connect = /run/a", "put unix: before" },
		{ SECTION "connect = unix:a", "give an absolute path" },
		{ SECTION "connect = unix:/run/*/a", "a * at the end" },
		{ SECTION "connect = unix:/run/", "add *" },
		{ SECTION "connect = socket:tcp", "the kinds are" },
		{ SECTION "ioctl = i2c-1", "absolute path" },
		{ SECTION "ioctl = /dev/i2c-1:I2C_SLAVE", "a command such as 0x703" },
		{ SECTION "ioctl = /dev/i2c-1:0x100000000", "a command such as 0x703" },
		{ SECTION "ioctl = /sys/*", "start with /dev/" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		test_context("row %zu", i);
		CHECK_HAS(parse(rows[i][0]), rows[i][1]);
		CHECK(!policy);
	}
	CHECK_HAS(parse_bytes("\xff\xfe[\0/\0", 6), "1: a NUL byte, as in UTF-16");
}

#define RULES                                                                                      \
	"connect = 192.0.2.0/24:8883, [2001:db8::]/32:1-2, [::/0]:*, *:53, unix:/run/a/*, unix:@b, " \
	"socket:can"
#define DEVICES "ioctl = /dev/i2c-1, /dev/gpiochip0:0xC250b407, /dev/pts/*:0x1-0x2, /dev/char/1:3:*"

TEST(rules)
{
	CHECK_SAME(parse(SECTION DEVICES "\n" RULES), "mode = enforce" DEFAULTS "; " RULES "; " DEVICES);
	CHECK_SAME(parse(SECTION "connect = *\nioctl = none"), "mode = enforce" DEFAULTS "; ioctl = none");
	CHECK_SAME(utile_policy_item(NULL, UTILE_POLICY_CONNECT, 0), "*");
}

TEST(ipv6_agrees_with_inet_pton)
{
	static const char *const pieces[] = { "1:", "0:", "aBcD:", "1:2:3:", ":", "::", "1", "1.2.3.4" };
	unsigned int seed = 1, good = 0;

	for (int round = 0; round < 2000; round++) {
		const char *text = "";
		struct in6_addr address;

		for (int count = rand_r(&seed) % 7; count >= 0; count--)
			text = text_of("%s%s", text, pieces[rand_r(&seed) % ARRAY_SIZE(pieces)]);
		test_context("%s", text);
		parse(text_of(SECTION "connect = [%s]:1", text));
		CHECK_EQ(!!policy, inet_pton(AF_INET6, text, &address));
		good += !!policy;
	}
	CHECK_GT(good, 50);
}

TEST(limits)
{
	const size_t fits = UTILE_POLICY_TEXT_MAX - 1 - strlen("mode = enforce" DEFAULTS "; threads = ");

	CHECK_EQ(strlen(parse(text_of(SECTION "threads = %s", repeat("x", fits)))), 2047);
	CHECK_HAS(parse(text_of(SECTION "threads = %s", repeat("x", fits + 1))),
		  "2: the policy is too long");
	CHECK_HAS(parse(text_of(SECTION "threads = %s", repeat("x,", 1100))), "too long");

	CHECK_SAME(parse(text_of(SECTION "%s\r\nmode = off", repeat("#", 2500))),
		   "mode = off" DEFAULTS);
	CHECK_HAS(parse(text_of(SECTION "%s\n", repeat("#", 2501))), "2: the line is longer");

	CHECK_SAME(parse(repeat("\n", 32768)), "none");
	CHECK_HAS(parse(repeat("\n", 32769)), "larger than 32768 bytes");
	CHECK_SAME(parse(repeat("[/a]\n", 256)), "none");
	CHECK_HAS(parse(repeat("[/a]\n", 257)), "257: more than 256 sections");
}

TEST(a_line_end_may_span_two_reads)
{
	for (size_t pad = 0; pad < 3; pad++)
		CHECK_HAS(parse(text_of("%s%sx", repeat(" ", pad), repeat("\r\n", 3000))), "3001: ");
}

TEST(functions_and_names_are_apart)
{
	parse(SECTION "threads = work*(), io-?");
	CHECK(utile_policy_matches(policy, UTILE_POLICY_THREADS, "worker", NULL));
	CHECK(utile_policy_matches(policy, UTILE_POLICY_THREADS, "main", "io-1"));
	CHECK(!utile_policy_matches(policy, UTILE_POLICY_THREADS, "io-1", "worker"));
	CHECK(!utile_policy_matches(policy, UTILE_POLICY_THREADS, "Worker", NULL));
	CHECK(!utile_policy_matches(policy, UTILE_POLICY_SHARED_HEAPS, "worker", "io-1"));
	CHECK(utile_policy_matches(NULL, UTILE_POLICY_THREADS, NULL, NULL));
}

TEST(globs_agree_with_fnmatch)
{
	static const char *const globs[] = {
		"a", "a*", "*a", "a*b*a", "?", "*?b", "[ab]", "[!a]*", "[a-c]b", "[]]", "[a-]", "[a", "**",
	};
	static const char *const names[] = { "", "a", "b", "ab", "aba", "abbab", "cb", "]", "-", "[a" };

	for (size_t g = 0; g < ARRAY_SIZE(globs); g++) {
		parse(text_of(SECTION "threads = %s", globs[g]));
		for (size_t n = 0; n < ARRAY_SIZE(names); n++) {
			test_context("%s against %s", globs[g], names[n]);
			CHECK_EQ(utile_policy_matches(policy, UTILE_POLICY_THREADS, NULL, names[n]),
				 !fnmatch(globs[g], names[n], 0));
		}
	}
}
