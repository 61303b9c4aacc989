// SPDX-License-Identifier: MIT
/*
 * The calls that the monitor checks. With the argument "rules", each is measured again under
 * 100 rules of its own kind. Without it, compare with an unpatched kernel.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/random.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utile.h>

#include "measure.h"

#define RULES 100
#define PORT 8883
#define SOCKET_PATH "/tmp/bench.1"

static union {
	struct sockaddr any;
	struct sockaddr_in in;
	struct sockaddr_in6 in6;
	struct sockaddr_un un;
} address;
static socklen_t address_length;
static int client, server, device;

static void open_sockets(int family)
{
	address.any.sa_family = family;
	if (family == AF_INET) {
		address.in.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
		address.in.sin_port = htons(PORT);
		address_length = sizeof(address.in);
	} else if (family == AF_INET6) {
		address.in6.sin6_addr = in6addr_loopback;
		address.in6.sin6_port = htons(PORT);
		address_length = sizeof(address.in6);
	} else {
		memcpy(address.un.sun_path, SOCKET_PATH, sizeof(SOCKET_PATH));
		address_length = sizeof(address.un);
	}
	client = socket(family, SOCK_DGRAM, 0);
	server = socket(family, SOCK_DGRAM, 0);
	MUST(bind(server, &address.any, address_length) == 0);
}

static void connects(unsigned int n)
{
	while (n--)
		MUST(connect(client, &address.any, address_length) == 0);
}

static void datagrams(unsigned int n)
{
	char byte = 0;

	while (n--) {
		MUST(sendto(client, &byte, 1, 0, &address.any, address_length) == 1);
		MUST(read(server, &byte, 1) == 1);
	}
}

static void commands(unsigned int n)
{
	int bits;

	while (n--)
		MUST(ioctl(device, RNDGETENTCNT, &bits) == 0);
}

static const struct row {
	const char *name;
	int family;
	void (*run)(unsigned int n);
	/* The rule that allows the call, and what comes before and after the number in each other. */
	const char *rule, *start, *end;
} rows[] = {
	{ "connect_ipv4", AF_INET, connects, "127.0.0.1:8883", "127.0.0.", ":8883" },
	{ "connect_ipv4_ports", AF_INET, connects, "127.0.0.1:8883", "127.0.0.1:8", "" },
	{ "connect_ipv6", AF_INET6, connects, "[::1]:8883", "[::0.0.0.", "]:8883" },
	{ "datagram_ipv4", AF_INET, datagrams, "127.0.0.1:8883", "127.0.0.", ":8883" },
	{ "datagram_unix", AF_UNIX, datagrams, "unix:" SOCKET_PATH, "unix:/tmp/bench.", "" },
	{ "ioctl", AF_UNSPEC, commands, "/dev/urandom:0x80045200", "/dev/urandom:0x", "" },
};

static void give_rules(const struct row *row)
{
	char *list = NULL;
	size_t size;
	FILE *out = open_memstream(&list, &size);

	MUST(out);
	fputs(row->rule, out);
	for (int i = 2; i <= RULES; i++)
		fprintf(out, ", %s%d%s", row->start, i, row->end);
	MUST(fclose(out) == 0);
	MUST(utile_restrict(row->family ? list : NULL, row->family ? NULL : list) == 0);
	free(list);
}

static void measure_row(const struct row *row, int with_rules)
{
	if (row->family)
		open_sockets(row->family);
	device = open("/dev/urandom", O_RDONLY);
	report(measure(row->run, 200), "%s", row->name);
	if (with_rules) {
		give_rules(row);
		report(measure(row->run, 200), "%s.rules", row->name);
	}
	unlink(SOCKET_PATH);
}

int main(int argc, char **argv)
{
	if (argc > 2 || (argc == 2 && strcmp(argv[1], "rules") != 0))
		errx(2, "usage: monitor [rules]");

	/* Rules last, so each row has a process of its own. */
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const pid_t child = fork();
		int status;

		if (child == 0) {
			measure_row(&rows[i], argc == 2);
			return 0;
		}
		MUST(child > 0 && waitpid(child, &status, 0) == child && status == 0);
	}
	return 0;
}
