// SPDX-License-Identifier: MIT
/* Each way to name a Unix socket. */
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "support/child.h"
#include "support/reach.h"

static char top[] = "/dev/shm/reach-XXXXXX";

static const char *path(const char *name)
{
	char *result;

	CHECK_OK(asprintf(&result, "%s/%s", top, name));
	return result;
}

static int remove_one(const char *name, const struct stat *status __attribute__((unused)),
		      int kind __attribute__((unused)), struct FTW *place __attribute__((unused)))
{
	return remove(name);
}

/* Runs in a new directory that has "in" and "out", and removes that afterwards. */
#define TEST_IN_TREE(name)                                                                         \
	static void name(void);                                                                    \
	TEST(name)                                                                                 \
	{                                                                                          \
		in_tree(name);                                                                     \
	}                                                                                          \
	static void name(void)

static void in_tree(void (*body)(void))
{
	struct child child;

	CHECK(mkdtemp(top));
	if (child_fork(&child)) {
		CHECK_OK(chdir(top));
		CHECK_OK(mkdir("in", 0700));
		CHECK_OK(mkdir("out", 0700));
		body();
		_exit(0);
	}
	child_join(&child);
	CHECK_OK(nftw(top, remove_one, 8, FTW_DEPTH | FTW_PHYS));
}

static void check_names(int type, int (*way)(const struct place *), const char *rule,
			const char *allowed_name, const char *other_name)
{
	const struct place allowed = serve(unix_place(type, allowed_name));
	const struct place other = serve(unix_place(type, other_name));

	check_way(way, unix_rule(rule), &allowed, &other);
}

TEST_IN_TREE(stream)
{
	check_names(SOCK_STREAM, connect_to, path("in/a"), path("in/a"), path("in/ab"));
}

TEST_IN_TREE(packets)
{
	check_names(SOCK_SEQPACKET, connect_to, path("in/ab"), path("in/ab"), path("in/a"));
}

TEST_IN_TREE(connected_datagrams)
{
	check_names(SOCK_DGRAM, connect_to, path("in/*"), path("in/a"), path("inn"));
}

TEST_IN_TREE(datagram)
{
	check_names(SOCK_DGRAM, send_to, path("in/*"), path("in/a"), path("out/a"));
}

TEST_IN_TREE(server_with_a_relative_name)
{
	check_names(SOCK_STREAM, connect_to, path("in/*"), "in/a", "out/a");
}

TEST_IN_TREE(longest_name)
{
	char name[sizeof(((struct sockaddr_un *)0)->sun_path) + 1], other[sizeof(name)];

	FORMAT(name, "%s/%0*d", top, (int)(sizeof(name) - sizeof(top) - 1), 1);
	FORMAT(other, "%s/%0*d", top, (int)(sizeof(name) - sizeof(top) - 1), 2);
	check_names(SOCK_STREAM, connect_to, name, name, other);
}

TEST_IN_TREE(other_names_for_a_refused_socket)
{
	const char *const names[] = { path("in/../out/a"), path("in/soft"), path("in/hard"), "out/a" };
	const struct place other = serve(unix_place(SOCK_STREAM, path("out/a")));

	CHECK_OK(symlink(path("out/a"), "in/soft"));
	CHECK_OK(link("out/a", "in/hard"));
	for (int restricted = 0; restricted < 2; restricted++) {
		for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
			const struct place alias = unix_place(SOCK_STREAM, names[i]);

			test_context("%s", names[i]);
			if (restricted) {
				CHECK_ERRNO(connect_to(&alias), EACCES);
			} else {
				CHECK_OK(connect_to(&alias));
				check_arrival(&other);
			}
		}
		CHECK_OK(RESTRICT(CONNECT, unix_rule(path("in/*"))));
	}
	check_no_arrival(&other);
}

TEST_IN_TREE(refused_directory_mounted_over_an_allowed_one)
{
	const struct place other = serve(unix_place(SOCK_STREAM, path("out/a")));
	const struct place alias = unix_place(SOCK_STREAM, path("in/a"));

	CHECK_OK(RESTRICT(CONNECT, unix_rule(path("in/*")), unix_rule(path("out/*"))));
	CHECK_OK(connect_to(&other));
	CHECK_OK(RESTRICT(CONNECT, unix_rule(path("in/*"))));
	CHECK_OK(unshare(CLONE_NEWUSER | CLONE_NEWNS));
	CHECK_OK(mount("out", "in", NULL, MS_BIND, NULL));
	CHECK_ERRNO(connect_to(&alias), EACCES);
}

/* As /dev/log is. */
TEST_IN_TREE(rule_for_a_link)
{
	const struct place allowed = serve(unix_place(SOCK_DGRAM, path("in/a")));
	const struct place other = serve(unix_place(SOCK_DGRAM, path("in/b")));

	CHECK_OK(symlink("in/a", "log"));
	check_way(send_to, unix_rule(path("log")), &allowed, &other);
}

/* As under /var/run, before the server has made its directory. */
TEST_IN_TREE(rule_through_a_link_for_what_comes_later)
{
	CHECK_OK(symlink("in", "run"));
	CHECK_OK(RESTRICT(CONNECT, unix_rule(path("run/later/a")), unix_rule(path("run/b*"))));
	CHECK_OK(mkdir("in/later", 0700));
	const struct place whole = serve(unix_place(SOCK_STREAM, path("in/later/a")));
	const struct place part = serve(unix_place(SOCK_STREAM, path("in/bb")));
	const struct place other = serve(unix_place(SOCK_STREAM, path("in/later/b")));

	CHECK_OK(connect_to(&whole));
	CHECK_OK(connect_to(&part));
	CHECK_ERRNO(connect_to(&other), EACCES);
}

TEST(abstract_name)
{
	check_names(SOCK_STREAM, connect_to, "@reach-a", "@reach-a", "@reach-ab");
}

TEST_ROOT(abstract_name_with_zeros)
{
	struct place padded = unix_place(SOCK_DGRAM, "@reach"), longer;
	struct reader reader;

	padded.length = sizeof(padded.un);
	longer = padded;
	longer.un.sun_path[7] = ' ';
	padded = serve(padded);
	longer = serve(longer);
	open_at_end(&reader);
	check_way(send_to, unix_rule("@reach"), &padded, &longer);
	CHECK_FIELD(only_full_event(&reader), "destination", "unix:@reach@\\x20");
}

TEST_IN_TREE(file_that_looks_abstract)
{
	struct place file = unix_place(SOCK_STREAM, "xreach");
	const struct place abstract = serve(unix_place(SOCK_STREAM, "@reach"));

	file.un.sun_path[0] = '@';
	file = serve(file);
	check_way(connect_to, unix_rule("@*"), &abstract, &file);
}

/* The C library looks for nscd's socket at every lookup. */
TEST_ROOT(pairs_and_absent_servers_are_no_violation)
{
	const struct place absent = unix_place(SOCK_STREAM, "/dev/shm/reach-absent");
	struct reader reader;
	int pair[2];

	open_at_end(&reader);
	CHECK_OK(REFUSE_ALL(CONNECT));
	CHECK_OK(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
	CHECK_EQ(write(pair[0], "x", 1), 1);
	CHECK_ERRNO(connect_to(&absent), ENOENT);
	CHECK(!next_event(&reader));
}
