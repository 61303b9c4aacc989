// SPDX-License-Identifier: MIT
/* The monitor's rules, on IPv6 sockets. */
#include "support/reach.h"

static void check_ipv6_way(int type, int (*way)(const struct place *))
{
	const struct place allowed = serve(ip_place(type, "::1", 0));
	const struct place other = serve(ip_place(type, "::1", 0));

	check_way(way, rule_for(&allowed), &allowed, &other);
}

TEST(tcp)
{
	check_ipv6_way(SOCK_STREAM, connect_to);
}

TEST(fast_open)
{
	check_ipv6_way(SOCK_STREAM, send_to);
}

TEST(datagram)
{
	check_ipv6_way(SOCK_DGRAM, send_to);
}

static int by_mapped_address(const struct place *place)
{
	struct place mapped = ip_place(place->type, "::ffff:0.0.0.0", port_of(place));

	mapped.in6.sin6_addr.s6_addr32[3] = place->in.sin_addr.s_addr;
	return connect_to(&mapped);
}

static int by_ipv4_address(const struct place *place)
{
	const struct place ipv6 = ip_place(SOCK_DGRAM, "::1", 0);

	return (int)sendto(socket_for(&ipv6), "x", 1, 0, &place->any, place->length);
}

static void check_ipv4_way(int type, int (*way)(const struct place *), struct utile_rule_attr rule)
{
	const struct place allowed = serve(ip_place(type, "127.0.0.1", 0));
	const struct place other = serve(ip_place(type, "127.0.0.2", 0));

	check_way(way, rule, &allowed, &other);
}

TEST(mapped_address)
{
	check_ipv4_way(SOCK_STREAM, by_mapped_address, ip_rule("127.0.0.1", 32, ANY_PORT));
}

TEST(ipv4_address_on_an_ipv6_socket)
{
	check_ipv4_way(SOCK_DGRAM, by_ipv4_address, ip_rule("127.0.0.1", 32, ANY_PORT));
}

TEST(mapped_address_in_a_rule)
{
	check_ipv4_way(SOCK_STREAM, connect_to, ip_rule("::ffff:127.0.0.0", 127, ANY_PORT));
}

TEST(all_of_ipv6_is_none_of_ipv4)
{
	const struct place ipv4 = serve(ip_place(SOCK_STREAM, "127.0.0.1", 0));
	const struct place ipv6 = serve(ip_place(SOCK_STREAM, "::1", 0));

	CHECK_OK(by_mapped_address(&ipv4));
	CHECK_OK(RESTRICT(CONNECT, ip_rule("::", 0, ANY_PORT)));
	CHECK_OK(connect_to(&ipv6));
	CHECK_ERRNO(by_mapped_address(&ipv4), EACCES);
}

TEST_ROOT(unspecified_address)
{
	const struct place server = serve(ip_place(SOCK_STREAM, "::1", 0));
	const struct place any = ip_place(SOCK_STREAM, "::", port_of(&server));
	struct reader reader;
	char expected[16];

	CHECK_OK(connect_to(&any));
	open_at_end(&reader);
	CHECK_OK(RESTRICT(CONNECT, rule_for(&server)));
	CHECK_ERRNO(connect_to(&any), EACCES);
	FORMAT(expected, "[::]:%u", port_of(&server));
	CHECK_FIELD(only_full_event(&reader), "destination", expected);
}

TEST(segment_routing)
{
	/* One segment, which is ::1. */
	const unsigned char header[24] = { 0, 2, 4, [23] = 1 };
	const struct place place = ip_place(SOCK_DGRAM, "::1", 0);
	const int fd = socket_for(&place);

	CHECK_OK(setsockopt(fd, SOL_IPV6, IPV6_RTHDR, header, sizeof(header)));
	CHECK_OK(RESTRICT(CONNECT, ip_rule("::1", 128, ANY_PORT)));
	CHECK_ERRNO(setsockopt(fd, SOL_IPV6, IPV6_RTHDR, header, sizeof(header)), EACCES);
}
