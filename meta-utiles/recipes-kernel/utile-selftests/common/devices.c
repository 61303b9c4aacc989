// SPDX-License-Identifier: MIT
/* Each way to give a device a command. */
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/random.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "support/reach.h"
#include "support/ring.h"

#define NODE "/dev/shm/reach-node"

static int open_device(const char *path)
{
	const int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);

	CHECK_OK(fd);
	return fd;
}

static int ask_entropy(const char *path)
{
	int bits;

	return ioctl(open_device(path), RNDGETENTCNT, &bits);
}

TEST(whole_device)
{
	CHECK_OK(ask_entropy("/dev/random"));
	CHECK_OK(RESTRICT(IOCTL, device_rule("/dev/urandom", ANY_COMMAND)));
	CHECK_ERRNO(ask_entropy("/dev/random"), EACCES);
	CHECK_OK(ask_entropy("/dev/urandom"));
}

TEST_ROOT(one_command)
{
	const int terminal = open_device("/dev/ptmx");
	struct reader reader;
	const char *event;

	CHECK_OK(ioctl(terminal, TIOCNXCL));
	open_at_end(&reader);
	CHECK_OK(RESTRICT(IOCTL, device_rule("/dev/ptmx", TIOCEXCL, TIOCEXCL)));
	CHECK_OK(ioctl(terminal, TIOCEXCL));
	CHECK_ERRNO(ioctl(terminal, TIOCNXCL), EACCES);
	event = only_full_event(&reader);
	CHECK_FIELD(event, "access", "ioctl");
	CHECK_FIELD(event, "destination", "/dev/ptmx:0x540d");
}

TEST(start_of_a_name)
{
	CHECK_OK(RESTRICT(IOCTL, device_rule("/dev/u*", ANY_COMMAND)));
	CHECK_OK(ask_entropy("/dev/urandom"));
	CHECK_ERRNO(ask_entropy("/dev/random"), EACCES);
}

TEST(device_that_comes_later)
{
	CHECK_OK(RESTRICT(IOCTL, device_rule("/dev/ptmx", ANY_COMMAND),
			  device_rule("/dev/pts/*", TIOCNXCL, TIOCNXCL)));
	const int master = open_device("/dev/ptmx");

	CHECK_OK(unlockpt(master));
	const int terminal = open_device(ptsname(master));

	CHECK_OK(ioctl(terminal, TIOCNXCL));
	CHECK_ERRNO(ioctl(terminal, TIOCEXCL), EACCES);
}

static void remove_node(void)
{
	unlink(NODE);
}

TEST_ROOT_TEARDOWN(rule_for_a_link, remove_node)
{
	CHECK_OK(symlink("/dev/urandom", NODE));
	CHECK_OK(RESTRICT(IOCTL, device_rule(NODE, ANY_COMMAND)));
	CHECK_OK(ask_entropy("/dev/urandom"));

	CHECK_OK(unlink(NODE));
	CHECK_OK(symlink("/dev/random", NODE));
	CHECK_ERRNO(ask_entropy(NODE), EACCES);
}

TEST(refused_device_mounted_over_an_allowed_one)
{
	CHECK_OK(RESTRICT(IOCTL, device_rule("/dev/urandom", ANY_COMMAND)));
	CHECK_OK(unshare(CLONE_NEWUSER | CLONE_NEWNS));
	CHECK_OK(ask_entropy("/dev/urandom"));
	CHECK_OK(SYS(SYS_mount, "/dev/random", "/dev/urandom", NULL, MS_BIND, NULL));
	CHECK_ERRNO(ask_entropy("/dev/urandom"), EACCES);
}

/* The RAM disks have the numbers of /dev/mem and its relatives. */
TEST_ROOT_TEARDOWN(block_device, remove_node)
{
	int size;

	need_file("/dev/ram0");
	const int first = open_device("/dev/ram0"), second = open_device("/dev/ram1");

	CHECK_OK(ioctl(second, BLKSSZGET, &size));
	CHECK_OK(mknod(NODE, S_IFCHR | 0600, makedev(1, 1)));
	CHECK_OK(RESTRICT(IOCTL, device_rule("/dev/ram0", ANY_COMMAND),
			  device_rule(NODE, ANY_COMMAND)));
	CHECK_OK(ioctl(first, BLKSSZGET, &size));
	CHECK_ERRNO(ioctl(second, BLKSSZGET, &size), EACCES);
}

TEST_ROOT(what_needs_no_rule)
{
	const int terminal = open_device("/dev/ptmx"), on = 1;
	struct reader reader;
	struct winsize size;
	int ends[2], count;

	CHECK_OK(pipe(ends));
	open_at_end(&reader);
	CHECK_OK(REFUSE_ALL(IOCTL));
	CHECK_OK(ioctl(ends[0], FIONREAD, &count));
	CHECK_OK(ioctl(socket(AF_INET, SOCK_DGRAM, 0), FIONREAD, &count));
	CHECK_OK(ioctl(terminal, FIONBIO, &on));
	CHECK_OK(ioctl(terminal, TIOCGWINSZ, &size));
	CHECK(isatty(terminal));
	CHECK(!isatty(open_device("/dev/null")) && errno == ENOTTY);
	CHECK(!isatty(open_device("/dev/urandom")) && errno == EINVAL);
	CHECK(!next_event(&reader));

	CHECK_ERRNO(ioctl(terminal, TIOCSWINSZ, &size), EACCES);
}

static int command_by_ring(const struct ring *ring, int flags, unsigned int command)
{
	ring_queue(ring, (struct io_uring_sqe){ .opcode = IORING_OP_URING_CMD, .flags = flags,
						.fd = open_device("/dev/null"), .cmd_op = command });
	return ring_enter(ring);
}

TEST_ROOT(command_through_a_ring)
{
	struct reader reader;
	struct ring ring;

	CHECK_OK(ring_setup(&ring, 0));
	CHECK_OK(command_by_ring(&ring, IOSQE_ASYNC, 2));
	open_at_end(&reader);
	CHECK_OK(RESTRICT(IOCTL, device_rule("/dev/null", 1, 1)));
	CHECK_OK(command_by_ring(&ring, 0, 1));
	CHECK_ERRNO(command_by_ring(&ring, 0, 2), EACCES);
	CHECK_FIELD(only_full_event(&reader), "origin", "user");
	CHECK_ERRNO(command_by_ring(&ring, IOSQE_ASYNC, 2), EACCES);
	CHECK_FIELD(only_full_event(&reader), "origin", "kernel");
}
