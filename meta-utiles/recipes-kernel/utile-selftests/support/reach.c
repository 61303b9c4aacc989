// SPDX-License-Identifier: MIT
#include "reach.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stddef.h>

struct utile_rule_attr ip_rule(const char *address, unsigned int bits, unsigned int first,
			       unsigned int last)
{
	const bool is_ipv6 = strchr(address, ':');
	struct utile_rule_attr rule = {
		.kind = is_ipv6 ? UTILE_RULE_IPV6 : UTILE_RULE_IPV4,
		.length = bits,
		.first = first,
		.last = last,
	};

	CHECK_EQ(inet_pton(is_ipv6 ? AF_INET6 : AF_INET, address, rule.address), 1);
	return rule;
}

struct utile_rule_attr unix_rule(const char *name)
{
	return (struct utile_rule_attr){
		.kind = UTILE_RULE_UNIX, .length = strlen(name), .name = (uintptr_t)name,
	};
}

struct utile_rule_attr socket_rule(unsigned int kind)
{
	return (struct utile_rule_attr){ .kind = UTILE_RULE_SOCKET, .first = kind, .last = kind };
}

struct utile_rule_attr device_rule(const char *name, unsigned int first, unsigned int last)
{
	struct utile_rule_attr rule = unix_rule(name);

	rule.kind = UTILE_RULE_DEVICE;
	rule.first = first;
	rule.last = last;
	return rule;
}

struct place ip_place(int type, const char *address, unsigned int port)
{
	const struct utile_rule_attr parsed = ip_rule(address, 0, 0, 0);
	struct place place = { .in6 = { .sin6_port = htons(port) }, .type = type, .fd = -1 };

	if (parsed.kind == UTILE_RULE_IPV6) {
		place.any.sa_family = AF_INET6;
		place.length = sizeof(place.in6);
		memcpy(&place.in6.sin6_addr, parsed.address, sizeof(place.in6.sin6_addr));
	} else {
		place.any.sa_family = AF_INET;
		place.length = sizeof(place.in);
		memcpy(&place.in.sin_addr, parsed.address, sizeof(place.in.sin_addr));
	}
	return place;
}

struct place unix_place(int type, const char *name)
{
	struct place place = { .un = { .sun_family = AF_UNIX }, .type = type, .fd = -1 };

	CHECK_LE(strlen(name), sizeof(place.un.sun_path));
	memcpy(place.un.sun_path, name, strlen(name));
	place.length = offsetof(struct sockaddr_un, sun_path) + strlen(name);
	if (*name == '@')
		place.un.sun_path[0] = '\0';
	return place;
}

int socket_for(const struct place *place)
{
	const int fd = socket(place->any.sa_family, place->type | SOCK_CLOEXEC, 0);

	if (fd < 0 && errno == EAFNOSUPPORT)
		test_skip("this kernel has no IPv6");
	CHECK_OK(fd);
	return fd;
}

struct place serve(struct place place)
{
	place.fd = socket_for(&place);
	CHECK_OK(bind(place.fd, &place.any, place.length));
	if (place.type != SOCK_DGRAM)
		CHECK_OK(listen(place.fd, 16));
	if (place.any.sa_family != AF_UNIX)
		CHECK_OK(getsockname(place.fd, &place.any, &place.length));
	return place;
}

unsigned int port_of(const struct place *place)
{
	return ntohs(place->in.sin_port);
}

struct utile_rule_attr rule_for(const struct place *place)
{
	const bool is_ipv6 = place->any.sa_family == AF_INET6;
	char text[INET6_ADDRSTRLEN];

	CHECK(inet_ntop(place->any.sa_family,
			is_ipv6 ? (const void *)&place->in6.sin6_addr : &place->in.sin_addr, text,
			sizeof(text)));
	return ip_rule(text, is_ipv6 ? 128 : 32, port_of(place), port_of(place));
}

static int finish(int fd, long result)
{
	const int error = errno;

	close(fd);
	errno = error;
	return result < 0 ? -1 : 0;
}

int connect_to(const struct place *place)
{
	const int fd = socket_for(place);

	if (SYS(SYS_connect, fd, &place->any, place->length) < 0)
		return finish(fd, -1);
	return finish(fd, place->type == SOCK_DGRAM ? write(fd, "x", 1) : 0);
}

int send_to(const struct place *place)
{
	const int fd = socket_for(place);

	return finish(fd, sendto(fd, "x", 1, place->type == SOCK_STREAM ? MSG_FASTOPEN : 0,
				 &place->any, place->length));
}

static bool has_arrival(const struct place *server, int milliseconds)
{
	return poll(&(struct pollfd){ .fd = server->fd, .events = POLLIN }, 1, milliseconds) == 1;
}

void check_arrival(const struct place *server)
{
	char byte;

	CHECK(has_arrival(server, 30000));
	if (server->type == SOCK_DGRAM)
		CHECK_EQ(read(server->fd, &byte, 1), 1);
	else
		CHECK_OK(close(accept(server->fd, NULL, NULL)));
}

void check_no_arrival(const struct place *server)
{
	CHECK(!has_arrival(server, 0));
}

void check_way(int (*way)(const struct place *), struct utile_rule_attr rule,
	       const struct place *allowed, const struct place *other)
{
	CHECK_OK(way(other));
	check_arrival(other);

	CHECK_OK(RESTRICT(CONNECT, rule));
	CHECK_ERRNO(way(other), EACCES);
	CHECK_OK(way(allowed));
	check_arrival(allowed);
	check_no_arrival(other);
}

const char *only_full_event(struct reader *reader)
{
	static char line[4096 + 1];
	ssize_t length;

	/* A worker of io_uring records only after it has given its result. */
	AWAIT((length = read(reader->fd, line, sizeof(line) - 1)) > 0);
	line[length] = '\0';
	CHECK(strchr(line, '\n') == line + length - 1);
	return line;
}
