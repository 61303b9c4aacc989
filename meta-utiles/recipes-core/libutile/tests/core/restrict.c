// SPDX-License-Identifier: MIT
/* utile_restrict(), and what each kind of item means to the kernel. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/random.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utile.h>

#include "harness.h"

/* Sends nothing, so it needs no server. */
static int aim(const char *text, int port)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(port) };

	CHECK_EQ(inet_pton(AF_INET, text, &address.sin_addr), 1);
	return connect(socket(AF_INET, SOCK_DGRAM, 0), (void *)&address, sizeof(address));
}

static int ask_entropy(const char *path)
{
	int bits;

	return ioctl(open(path, O_RDONLY), RNDGETENTCNT, &bits);
}

TEST(addresses)
{
	CHECK_OK(utile_restrict("127.0.1.0/24:10-11,127.0.0.2:* , *:443,\n[::ffff:127.0.0.3]:9", NULL));
	CHECK_OK(aim("127.0.1.9", 10));
	CHECK_OK(aim("127.0.1.254", 11));
	CHECK_OK(aim("127.0.0.2", 65535));
	CHECK_OK(aim("127.9.9.9", 443));
	CHECK_OK(aim("127.0.0.3", 9));
	CHECK_ERRNO(aim("127.0.1.9", 12), EACCES);
	CHECK_ERRNO(aim("127.0.2.9", 10), EACCES);
	CHECK_ERRNO(aim("127.0.0.3", 10), EACCES);
	CHECK_OK(ask_entropy("/dev/random"));
}

TEST(kinds_of_socket)
{
	CHECK_OK(utile_restrict("socket:can, socket:30", NULL));
	CHECK(socket(AF_CAN, SOCK_RAW, 1) >= 0 || errno != EACCES);
	CHECK(socket(AF_TIPC, SOCK_RDM, 0) >= 0 || errno != EACCES);
	CHECK_ERRNO(socket(AF_VSOCK, SOCK_STREAM, 0), EACCES);
}

TEST(devices)
{
	CHECK_OK(utile_restrict("*", "/dev/urandom:0x80045200, /dev/random:0x1-0x800451ff"));
	CHECK_OK(ask_entropy("/dev/urandom"));
	CHECK_ERRNO(ask_entropy("/dev/random"), EACCES);
	CHECK_OK(aim("127.0.0.1", 9));

	CHECK_OK(utile_restrict("none", "none"));
	CHECK_OK(utile_restrict("*", "*"));
	CHECK_ERRNO(ask_entropy("/dev/urandom"), EACCES);
	CHECK_ERRNO(aim("127.0.0.1", 9), EACCES);
}

TEST(a_bad_list_changes_nothing)
{
	CHECK_ERRNO(utile_restrict("", NULL), EINVAL);
	CHECK_ERRNO(utile_restrict("127.0.0.2:9,", NULL), EINVAL);
	CHECK_ERRNO(utile_restrict("localhost:9", NULL), EINVAL);
	CHECK_ERRNO(utile_restrict("none", "null"), EINVAL);
	CHECK_OK(aim("127.0.0.1", 9));
}
