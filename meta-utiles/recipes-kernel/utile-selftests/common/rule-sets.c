// SPDX-License-Identifier: MIT
/* The life of the monitor's rules: whom they bind, what they record, and how they are searched. */
#include <fcntl.h>
#include <linux/random.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "support/child.h"
#include "support/reach.h"
#include "support/settings.h"

#define LOOPBACK(last) ip_rule("127.0.0." #last, 32, ANY_PORT)

/* Sends nothing, so it needs no server. */
static int aim(const char *address, unsigned int port)
{
	const struct place place = ip_place(SOCK_DGRAM, address, port);
	const int fd = socket_for(&place);
	const int result = SYS(SYS_connect, fd, &place.any, place.length), error = errno;

	close(fd);
	errno = error;
	return result;
}

static int ask_entropy(void)
{
	int bits;

	return ioctl(open("/dev/urandom", O_RDONLY), RNDGETENTCNT, &bits);
}

static void check_bound(void)
{
	CHECK_OK(aim("127.0.0.1", 9));
	CHECK_ERRNO(aim("127.0.0.2", 9), EACCES);
}

TEST(each_subject_stands_alone)
{
	struct child child;

	if (child_fork(&child)) {
		CHECK_OK(REFUSE_ALL(IOCTL));
		CHECK_ERRNO(ask_entropy(), EACCES);
		CHECK_OK(aim("127.0.0.1", 9));
		_exit(0);
	}
	child_join(&child);
	CHECK_OK(REFUSE_ALL(CONNECT));
	CHECK_ERRNO(aim("127.0.0.1", 9), EACCES);
	CHECK_OK(ask_entropy());
}

TEST(rules_only_tighten)
{
	CHECK_OK(RESTRICT(CONNECT, LOOPBACK(1), LOOPBACK(3)));
	CHECK_OK(aim("127.0.0.3", 9));
	CHECK_OK(RESTRICT(CONNECT, LOOPBACK(1), LOOPBACK(2)));
	check_bound();
	CHECK_ERRNO(aim("127.0.0.3", 9), EACCES);
	CHECK_OK(RESTRICT(AUDIT, ip_rule("0.0.0.0", 0, ANY_PORT)));
	CHECK_OK(TILE_OP(SET_OPTION, UTILE_OPT_VIOLATION, UTILE_VIOLATION_AUDIT));
	CHECK_OK(TILE_OP(DROP_ALL));
	check_bound();
}

TEST(rules_bind_every_thread)
{
	struct peer *author = peer_start(), *older = peer_start();

	CHECK_OK(AS(older, aim("127.0.0.2", 9)));
	CHECK_OK(AS(author, RESTRICT(CONNECT, LOOPBACK(1))));
	peer_stop(author);
	check_bound();
	CHECK_ERRNO(AS(older, aim("127.0.0.2", 9)), EACCES);
	CHECK_ERRNO(AS(peer_start(), aim("127.0.0.2", 9)), EACCES);
}

TEST_HELPER(bound)
{
	check_bound();
}

static void *exec_bound(void *unused __attribute__((unused)))
{
	test_exec_helper("bound");
}

TEST(rules_last_across_fork_and_exec)
{
	struct child child;
	pthread_t thread;

	CHECK_OK(RESTRICT(CONNECT, LOOPBACK(1)));
	if (child_fork(&child))
		exec_bound(NULL);
	child_join(&child);

	/* By a thread that is not the first, and after that one has gone. */
	if (child_fork(&child)) {
		CHECK_EQ(pthread_create(&thread, NULL, exec_bound, NULL), 0);
		pthread_exit(NULL);
	}
	child_join(&child);
}

TEST_HELPER(may_gain_privileges)
{
	_exit(!prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
}

static bool may_gain_privileges(unsigned int user, int flags)
{
	struct child child;

	if (child_fork(&child)) {
		if (user)
			test_become_user(user);
		CHECK_OK(TILE_OP(RESTRICT, NULL, 0, flags));
		test_exec_helper("may_gain_privileges");
	}
	return WEXITSTATUS(child_wait(&child));
}

TEST_ROOT(rules_of_a_user_never_bind_a_setuid_program)
{
	CHECK(may_gain_privileges(0, RULES_CONNECT));
	CHECK(may_gain_privileges(TEST_NOBODY, RULES_AUDIT));
	CHECK(!may_gain_privileges(TEST_NOBODY, RULES_CONNECT));
}

static int open_memory(pid_t pid)
{
	char path[32];

	FORMAT(path, "/proc/%d/mem", pid);
	return open(path, O_RDWR | O_CLOEXEC);
}

TEST_ROOT(no_way_out_through_another_process)
{
	struct child unbound, bound;

	if (child_fork(&unbound)) {
		child_meet(&unbound);
		CHECK_ERRNO(ptrace(PTRACE_TRACEME), EPERM);
		child_park(&unbound);
	}
	CHECK_OK(REFUSE_ALL(AUDIT));
	CHECK_OK(open_memory(unbound.pid));
	CHECK_OK(REFUSE_ALL(CONNECT));
	CHECK_ERRNO(open_memory(unbound.pid), EACCES);
	CHECK_ERRNO(ptrace(PTRACE_SEIZE, unbound.pid, 0, 0), EPERM);
	child_meet(&unbound);
	child_meet(&unbound);
	child_kill(&unbound);

	if (child_fork(&bound))
		child_park(&bound);
	child_meet(&bound);
	CHECK_OK(ptrace(PTRACE_SEIZE, bound.pid, 0, 0));
	child_kill(&bound);
}

static const char *own_program_line(void)
{
	char start[24];

	FORMAT(start, "\npid=%d ", getpid());
	return strstr(read_text(SECURITYFS("programs")), start) + 1;
}

TEST_ROOT(refusal_is_recorded_with_its_site)
{
	const long long before = total("violations");
	struct reader reader;
	const char *event;

	open_at_end(&reader);
	CHECK_OK(RESTRICT(CONNECT, LOOPBACK(1)));
	check_bound();
	event = only_full_event(&reader);
	CHECK_EQ(field(event, "tid"), gettid());
	CHECK_FIELD(event, "access", "connect");
	CHECK_FIELD(event, "cause", "rule");
	CHECK_FIELD(event, "action", "eacces");
	CHECK_FIELD(event, "destination", "127.0.0.2:9");
	CHECK(strstr(field_text(event, "exe"), "rule-sets"));
	CHECK_GT(field(event, "pc_offset"), 0);
	CHECK_EQ(total("violations"), before + 1);
	CHECK_FIELD(own_program_line(), "connect", "enforce");

	/* It is the call that fails, whatever the process wants for its tiles. */
	CHECK_OK(TILE_OP(SET_POLICY, "id", "text"));
	CHECK_OK(TILE_OP(SET_OPTION, UTILE_OPT_VIOLATION, UTILE_VIOLATION_KILL_PROCESS));
	CHECK_OK(RESTRICT(CONNECT, LOOPBACK(1), LOOPBACK(3)));
	check_bound();
	event = only_full_event(&reader);
	CHECK_FIELD(event, "policy", "id");
	CHECK_FIELD(event, "rules", "id");
	CHECK_EQ(tile_stats().violations, 1);
}

static void __attribute__((noinline)) check_caller(struct reader *reader, void (*function)(void))
{
	const char *event = only_full_event(reader);

	test_context("%.300s", strstr(event, "destination="));
	CHECK(strstr(field_text(event, "pc_file"), "libc"));
	CHECK_LT((uintptr_t)field(event, "lr") - (uintptr_t)function, 1024);
}

/* With a second thread, the C library takes a longer way to the kernel. */
TEST_ROOT(site_is_the_caller_of_the_c_library)
{
	const struct place place = ip_place(SOCK_DGRAM, "127.0.0.1", 9);
	const int fd = socket_for(&place), device = open("/dev/urandom", O_RDONLY);
	struct reader reader;
	int bits;

	open_at_end(&reader);
	CHECK_OK(REFUSE_ALL(BOTH));
	for (int threads = 1; threads <= 2; threads++) {
		CHECK_ERRNO(connect(fd, &place.any, place.length), EACCES);
		check_caller(&reader, case_site_is_the_caller_of_the_c_library);
		CHECK_ERRNO(sendto(fd, "x", 1, 0, &place.any, place.length), EACCES);
		check_caller(&reader, case_site_is_the_caller_of_the_c_library);
		CHECK_ERRNO(ioctl(device, RNDGETENTCNT, &bits), EACCES);
		check_caller(&reader, case_site_is_the_caller_of_the_c_library);
		peer_start();
	}
}

TEST_ROOT(audit_records_each_destination_once)
{
	struct reader reader;

	open_at_end(&reader);
	CHECK_OK(RESTRICT(AUDIT, LOOPBACK(1)));
	CHECK_OK(aim("127.0.0.1", 9));
	CHECK_OK(aim("127.0.0.2", 9));
	CHECK_OK(aim("127.0.0.2", 9));
	CHECK_FIELD(only_full_event(&reader), "action", "audit");
	CHECK_OK(ask_entropy());
	CHECK_FIELD(only_full_event(&reader), "destination", "/dev/urandom:0x80045200");
	CHECK_FIELD(own_program_line(), "ioctl", "audit");
}

TEST(bad_rules_change_nothing)
{
	char name[UTILE_RULE_NAME_MAX + 1] = "/";
	struct utile_rule_attr with_zero = unix_rule("/a"), unmapped = with_zero, spare = LOOPBACK(1);
	struct utile_rule_attr unknown = { .kind = UTILE_RULE_DEVICE + 1 };

	memset(name + 1, 'a', UTILE_RULE_NAME_MAX - 1);
	with_zero.length++;
	unmapped.name = (uintptr_t)bad_pointer();
	spare.address[4] = 1;

	CHECK_ERRNO(TILE_OP(RESTRICT, NULL, 0, 0), EINVAL);
	CHECK_ERRNO(TILE_OP(RESTRICT, NULL, 0, UTILE_RESTRICT_AUDIT), EINVAL);
	CHECK_ERRNO(TILE_OP(RESTRICT, NULL, 0, RULES_BOTH | 8), EINVAL);
	CHECK_ERRNO(TILE_OP(RESTRICT, NULL, UTILE_RULES_MAX + 1, RULES_BOTH), E2BIG);
	CHECK_ERRNO(TILE_OP(RESTRICT, bad_pointer(), 1, RULES_BOTH), EFAULT);
	CHECK_ERRNO(RESTRICT(IOCTL, LOOPBACK(1)), EINVAL);
	CHECK_ERRNO(RESTRICT(CONNECT, device_rule("/dev/null", ANY_COMMAND)), EINVAL);
	CHECK_ERRNO(RESTRICT(BOTH, ip_rule("127.0.0.1", 33, ANY_PORT)), EINVAL);
	CHECK_ERRNO(RESTRICT(BOTH, ip_rule("::1", 129, ANY_PORT)), EINVAL);
	CHECK_ERRNO(RESTRICT(BOTH, ip_rule("::1", 128, 2, 1)), EINVAL);
	CHECK_ERRNO(RESTRICT(BOTH, ip_rule("::1", 128, 0, 65536)), EINVAL);
	CHECK_ERRNO(RESTRICT(BOTH, unix_rule("relative")), EINVAL);
	CHECK_ERRNO(RESTRICT(BOTH, unix_rule("")), EINVAL);
	CHECK_ERRNO(RESTRICT(BOTH, device_rule("@a", ANY_COMMAND)), EINVAL);
	CHECK_ERRNO(RESTRICT(BOTH, unix_rule(name)), ENAMETOOLONG);
	CHECK_ERRNO(RESTRICT(BOTH, with_zero), EINVAL);
	CHECK_ERRNO(RESTRICT(BOTH, unmapped), EFAULT);
	CHECK_ERRNO(RESTRICT(BOTH, spare), EINVAL);
	CHECK_ERRNO(RESTRICT(BOTH, LOOPBACK(1), unknown), EINVAL);
	CHECK_OK(aim("127.0.0.2", 9));

	name[UTILE_RULE_NAME_MAX - 1] = '\0';
	CHECK_OK(RESTRICT(BOTH, unix_rule(name), device_rule(name, ANY_COMMAND)));
}

TEST(limits)
{
	static struct utile_rule_attr rules[UTILE_RULES_MAX];

	for (unsigned int i = 0; i < UTILE_RULES_MAX; i++)
		rules[i] = ip_rule("::1", 128, i, i);
	CHECK_ERRNO(TILE_OP(RESTRICT, rules, UTILE_RULES_MAX, RULES_CONNECT), E2BIG);

	for (unsigned int i = 0; i < UTILE_RULES_MAX; i++)
		rules[i] = ip_rule("127.0.0.1", 32, i + 9, i + 9);
	for (unsigned int i = 0; i < UTILE_RULE_SETS_MAX; i++)
		CHECK_OK(TILE_OP(RESTRICT, rules, UTILE_RULES_MAX - i, RULES_CONNECT));
	CHECK_ERRNO(TILE_OP(RESTRICT, rules, 1, RULES_CONNECT), E2BIG);
	CHECK_OK(TILE_OP(RESTRICT, rules, UTILE_RULES_MAX, RULES_CONNECT));
	check_bound();
}

/* Few bits vary, so that networks nest and ranges overlap. All are on the loopback interface. */
static uint32_t some_address(unsigned int *seed)
{
	return 0x7f000001 | (rand_r(seed) & 0x008181c6);
}

static bool scan(const struct utile_rule_attr *rules, int count, uint32_t address, uint32_t port)
{
	for (const struct utile_rule_attr *rule = rules; rule < rules + count; rule++) {
		uint32_t network;

		memcpy(&network, rule->address, sizeof(network));
		if (!((uint64_t)(ntohl(network) ^ address) >> (32 - rule->length)) &&
		    port >= rule->first && port <= rule->last)
			return true;
	}
	return false;
}

static void compare_with_scan(unsigned int seed, int outcomes[2])
{
	struct place place = ip_place(SOCK_DGRAM, "127.0.0.1", 0);
	const int count = 1 + rand_r(&seed) % 60, fd = socket_for(&place);
	struct utile_rule_attr rules[count];

	for (int i = 0; i < count; i++) {
		const uint32_t address = htonl(some_address(&seed));
		const unsigned int first = rand_r(&seed) % 32;

		rules[i] = ip_rule("0.0.0.0", rand_r(&seed) % 4 ? 32 - rand_r(&seed) % 10 :
								  rand_r(&seed) % 33,
				   first, first + rand_r(&seed) % 8);
		memcpy(rules[i].address, &address, sizeof(address));
	}
	CHECK_OK(TILE_OP(RESTRICT, rules, count, RULES_CONNECT));

	for (int i = 0; i < 50; i++) {
		const struct utile_rule_attr *near = &rules[rand_r(&seed) % count];
		const unsigned int port = i % 2 ? rand_r(&seed) % 40U : near->last + i % 4 / 2;
		bool allowed;

		place.in.sin_port = htons(port);
		place.in.sin_addr.s_addr = htonl(some_address(&seed));
		if (rand_r(&seed) % 2)
			memcpy(&place.in.sin_addr, near->address, sizeof(place.in.sin_addr));
		allowed = scan(rules, count, ntohl(place.in.sin_addr.s_addr), port);
		CHECK_EQ(connect(fd, &place.any, place.length) ? errno : 0, allowed ? 0 : EACCES);
		outcomes[allowed]++;
	}
}

/* UTILE_TEST_COUNT is the number of sets. */
TEST(search_agrees_with_a_scan)
{
	int *outcomes = map_shared(2 * sizeof(*outcomes));

	for (int round = 0; round < test_count(30); round++) {
		struct child child;

		test_context("UTILE_TEST_SEED=%u, set %d", test_seed(), round);
		if (child_fork(&child)) {
			compare_with_scan(stream_seed(round), outcomes);
			_exit(0);
		}
		child_join(&child);
	}
	CHECK_GT(outcomes[false], 0);
	CHECK_GT(outcomes[true], 0);
}
