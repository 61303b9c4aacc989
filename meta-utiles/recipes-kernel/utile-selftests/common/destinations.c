// SPDX-License-Identifier: MIT
/* Each way to reach an IPv4 address, and the kinds of socket that need no address. */
#include <linux/netlink.h>
#include <netinet/ip.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>

#include "support/reach.h"
#include "support/ring.h"
#include "support/sandbox.h"

static void check_ip_way(int type, int (*way)(const struct place *))
{
	const struct place allowed = serve(ip_place(type, "127.0.0.1", 0));
	const struct place other = serve(ip_place(type, "127.0.0.2", port_of(&allowed)));

	check_way(way, rule_for(&allowed), &allowed, &other);
}

TEST(tcp)
{
	check_ip_way(SOCK_STREAM, connect_to);
}

TEST(another_port)
{
	const struct place allowed = serve(ip_place(SOCK_STREAM, "127.0.0.1", 0));
	const struct place other = serve(ip_place(SOCK_STREAM, "127.0.0.1", 0));

	check_way(connect_to, rule_for(&allowed), &allowed, &other);
}

TEST(fast_open)
{
	check_ip_way(SOCK_STREAM, send_to);
}

static int connect_at_first_write(const struct place *place)
{
	const int fd = socket_for(place), on = 1;

	CHECK_OK(setsockopt(fd, SOL_TCP, TCP_FASTOPEN_CONNECT, &on, sizeof(on)));
	return connect(fd, &place->any, place->length) ?: (int)write(fd, "x", 1);
}

TEST(deferred_fast_open)
{
	check_ip_way(SOCK_STREAM, connect_at_first_write);
}

TEST(connected_udp)
{
	check_ip_way(SOCK_DGRAM, connect_to);
}

TEST(datagram)
{
	check_ip_way(SOCK_DGRAM, send_to);
}

static int send_without_family(const struct place *place)
{
	struct place copy = *place;

	copy.any.sa_family = AF_UNSPEC;
	return (int)sendto(socket_for(place), "x", 1, 0, &copy.any, copy.length);
}

TEST(datagram_to_an_address_without_a_family)
{
	check_ip_way(SOCK_DGRAM, send_without_family);
}

static struct msghdr message_to(const struct place *place)
{
	static struct iovec data = { "x", 1 };

	return (struct msghdr){
		.msg_name = (void *)&place->any, .msg_namelen = place->length,
		.msg_iov = &data, .msg_iovlen = 1,
	};
}

static int send_second_of_two(const struct place *place)
{
	static struct place first;
	struct mmsghdr messages[2];
	int sent;

	if (!first.length)
		first = serve(ip_place(SOCK_DGRAM, "127.0.0.1", 0));
	messages[0].msg_hdr = message_to(&first);
	messages[1].msg_hdr = message_to(place);
	sent = sendmmsg(socket_for(place), messages, 2, 0);
	CHECK_GE(sent, 1);
	return sent == 2 ? 0 : sendmmsg(socket_for(place), messages + 1, 1, 0);
}

TEST(batch_of_datagrams)
{
	const struct place allowed = serve(ip_place(SOCK_DGRAM, "127.0.0.1", 0));
	const struct place other = serve(ip_place(SOCK_DGRAM, "127.0.0.2", 0));

	check_way(send_second_of_two, ip_rule("127.0.0.1", 32, ANY_PORT), &allowed, &other);
}

/* It leads to whichever address the socket is bound to. */
TEST(unspecified_address)
{
	const struct place other = serve(ip_place(SOCK_DGRAM, "127.0.0.2", 0));
	const struct place any = ip_place(SOCK_DGRAM, "0.0.0.0", port_of(&other));
	const int fd = serve(ip_place(SOCK_DGRAM, "127.0.0.2", 0)).fd;

	CHECK_OK(RESTRICT(CONNECT, ip_rule("127.0.0.1", 32, ANY_PORT), rule_for(&any)));
	CHECK_OK(sendto(fd, "x", 1, 0, &any.any, any.length));
	check_arrival(&other);
	CHECK_OK(RESTRICT(CONNECT, ip_rule("127.0.0.1", 32, ANY_PORT)));
	CHECK_ERRNO(sendto(fd, "x", 1, 0, &any.any, any.length), EACCES);
}

TEST(what_is_open_stays_open)
{
	const struct place server = serve(ip_place(SOCK_STREAM, "127.0.0.1", 0));
	const struct place sink = serve(ip_place(SOCK_DGRAM, "127.0.0.1", 0));
	const int client = socket_for(&server), sender = socket_for(&sink);
	const struct sockaddr nowhere = { .sa_family = AF_UNSPEC };

	CHECK_OK(connect(client, &server.any, server.length));
	CHECK_OK(connect(sender, &sink.any, sink.length));
	CHECK_OK(REFUSE_ALL(CONNECT));
	CHECK_EQ(write(accept(server.fd, NULL, NULL), "x", 1), 1);
	CHECK_EQ(sendto(client, "x", 1, 0, &server.any, server.length), 1);
	CHECK_EQ(write(sender, "x", 1), 1);
	check_arrival(&sink);

	CHECK_OK(connect(sender, &nowhere, sizeof(nowhere)));
	CHECK_ERRNO(connect(sender, &sink.any, sink.length), EACCES);
	CHECK_ERRNO(connect(sender, &sink.any, sink.length - 1), EINVAL);
}

/* Its first hop is 127.0.0.2. */
static const unsigned char source_route[] = { IPOPT_LSRR, 7, 4, 127, 0, 0, 2, IPOPT_END };

TEST_ROOT(source_route_as_an_option)
{
	const int fd = socket(AF_INET, SOCK_DGRAM, 0), on = 1;

	CHECK_OK(RESTRICT(CONNECT, socket_rule(UTILE_SOCKET_RAW)));
	CHECK_OK(setsockopt(fd, SOL_IP, IP_OPTIONS, source_route, sizeof(source_route)));
	CHECK_OK(RESTRICT(CONNECT, ip_rule("127.0.0.1", 32, ANY_PORT)));
	CHECK_ERRNO(setsockopt(fd, SOL_IP, IP_OPTIONS, source_route, sizeof(source_route)), EACCES);
	CHECK_OK(setsockopt(fd, SOL_IP, IP_PKTINFO, &on, sizeof(on)));
}

/* Linux would not show the second message to an LSM, since it has the address of the first. */
TEST_ROOT(source_route_in_a_batch)
{
	const struct place server = serve(ip_place(SOCK_DGRAM, "127.0.0.1", 0));
	struct mmsghdr messages[] = { { .msg_hdr = message_to(&server) },
				      { .msg_hdr = message_to(&server) } };
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(source_route))];
	struct cmsghdr *header = (void *)control;
	const int fd = socket_for(&server);

	*header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(source_route)),
				    .cmsg_level = SOL_IP, .cmsg_type = IP_RETOPTS };
	memcpy(CMSG_DATA(header), source_route, sizeof(source_route));
	messages[1].msg_hdr.msg_control = control;
	messages[1].msg_hdr.msg_controllen = sizeof(control);

	CHECK_EQ(sendmmsg(fd, messages, 2, 0), 2);
	CHECK_OK(RESTRICT(CONNECT, rule_for(&server)));
	CHECK_EQ(sendmmsg(fd, messages, 2, 0), 1);
	CHECK_ERRNO(sendmsg(fd, &messages[1].msg_hdr, 0), EACCES);
}

static int ping(int fd)
{
	const struct place place = ip_place(SOCK_DGRAM, "127.0.0.1", 443);
	const struct icmphdr echo = { .type = ICMP_ECHO };

	return (int)sendto(fd, &echo, sizeof(echo), 0, &place.any, place.length);
}

TEST_ROOT(ping_needs_every_port)
{
	test_set_knob_text("/proc/sys/net/ipv4/ping_group_range", "0 0");
	const int fd = socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP);

	CHECK_OK(RESTRICT(CONNECT, ip_rule("127.0.0.1", 32, ANY_PORT)));
	CHECK_OK(ping(fd));
	CHECK_OK(RESTRICT(CONNECT, ip_rule("127.0.0.1", 32, 443, 443)));
	CHECK_ERRNO(ping(fd), EACCES);
}

TEST_ROOT(raw_socket_from_before_the_rules)
{
	const int fd = socket(AF_INET, SOCK_RAW, IPPROTO_ICMP);

	CHECK_OK(RESTRICT(CONNECT, socket_rule(UTILE_SOCKET_RAW)));
	CHECK_OK(ping(fd));
	CHECK_OK(RESTRICT(CONNECT, ip_rule("0.0.0.0", 0, ANY_PORT)));
	CHECK_ERRNO(ping(fd), EACCES);
}

/* The hook comes before the kernel looks for the protocol, so it need not have any of these. */
TEST_ROOT(kinds_that_are_refused_whole)
{
	static const struct {
		int family, type, protocol, kind;
		const char *destination;
	} kinds[] = {
		{ AF_INET, SOCK_RAW, IPPROTO_TCP, UTILE_SOCKET_RAW, "socket:raw" },
		{ AF_INET6, SOCK_RAW, IPPROTO_RAW, UTILE_SOCKET_RAW, "socket:raw" },
		{ AF_INET, SOCK_DGRAM, 115 /* L2TP */, UTILE_SOCKET_RAW, "socket:raw" },
		{ AF_INET, SOCK_STREAM, IPPROTO_SCTP, UTILE_SOCKET_SCTP, "socket:sctp" },
		{ AF_INET6, SOCK_SEQPACKET, 0, UTILE_SOCKET_SCTP, "socket:sctp" },
		{ AF_PACKET, SOCK_RAW, 0, AF_PACKET, "socket:packet" },
		{ AF_INET, SOCK_PACKET, 0, AF_PACKET, "socket:packet" },
		{ AF_CAN, SOCK_RAW, 1, AF_CAN, "socket:can" },
		{ AF_BLUETOOTH, SOCK_SEQPACKET, 0, AF_BLUETOOTH, "socket:bluetooth" },
		{ AF_VSOCK, SOCK_STREAM, 0, AF_VSOCK, "socket:vsock" },
		{ AF_TIPC, SOCK_RDM, 0, AF_TIPC, "socket:30" },
	};
	struct utile_rule_attr rules[ARRAY_SIZE(kinds)];
	struct reader reader;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		rules[i] = socket_rule(kinds[i].kind);
	CHECK_OK(TILE_OP(RESTRICT, rules, ARRAY_SIZE(rules), RULES_CONNECT));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		CHECK(socket(kinds[i].family, kinds[i].type, kinds[i].protocol) >= 0 ||
		      errno != EACCES);

	open_at_end(&reader);
	CHECK_OK(RESTRICT(CONNECT, ip_rule("0.0.0.0", 0, ANY_PORT), ip_rule("::", 0, ANY_PORT)));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		test_context("row %zu", i);
		CHECK_ERRNO(socket(kinds[i].family, kinds[i].type, kinds[i].protocol), EACCES);
		CHECK_FIELD(only_full_event(&reader), "destination", kinds[i].destination);
	}
}

TEST(netlink_reaches_only_the_kernel)
{
	const struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	const struct nlmsghdr nothing = { .nlmsg_len = sizeof(nothing), .nlmsg_type = NLMSG_NOOP };
	const int server = socket(AF_NETLINK, SOCK_RAW, NETLINK_USERSOCK);
	struct sockaddr_nl peer = kernel;
	socklen_t length = sizeof(peer);

	CHECK_OK(bind(server, (void *)&peer, length));
	CHECK_OK(getsockname(server, (void *)&peer, &length));
	CHECK_OK(RESTRICT(CONNECT, socket_rule(AF_NETLINK)));
	const int client = socket(AF_NETLINK, SOCK_RAW, NETLINK_USERSOCK);

	CHECK_OK(sendto(client, &nothing, sizeof(nothing), 0, (void *)&peer, length));
	CHECK_OK(REFUSE_ALL(CONNECT));
	CHECK_ERRNO(sendto(client, &nothing, sizeof(nothing), 0, (void *)&peer, length), EACCES);
	CHECK_ERRNO(connect(client, (void *)&peer, length), EACCES);
	CHECK_OK(sendto(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE), &nothing, sizeof(nothing), 0,
			(void *)&kernel, length));
}

static struct ring ring;
static int request_flags;

static int by_ring(const struct place *place)
{
	const struct msghdr message = message_to(place);
	struct io_uring_sqe request = { .fd = socket_for(place), .flags = request_flags };

	if (place->type == SOCK_STREAM) {
		request.opcode = IORING_OP_CONNECT;
		request.addr = (uintptr_t)&place->any;
		request.off = place->length;
	} else {
		request.opcode = IORING_OP_SENDMSG;
		request.addr = (uintptr_t)&message;
	}
	ring_queue(&ring, request);
	return ring_enter(&ring);
}

/* The ring, and by the control its threads, are older than the rules. */
static void check_ring(int type, unsigned int setup_flags, int flags)
{
	request_flags = flags;
	CHECK_OK(ring_setup(&ring, setup_flags));
	check_ip_way(type, by_ring);
}

TEST(ring_connects)
{
	check_ring(SOCK_STREAM, 0, 0);
}

TEST(ring_sends)
{
	check_ring(SOCK_DGRAM, 0, 0);
}

TEST(worker_of_a_ring_connects)
{
	check_ring(SOCK_STREAM, 0, IOSQE_ASYNC);
}

TEST(polling_thread_sends)
{
	check_ring(SOCK_DGRAM, IORING_SETUP_SQPOLL, 0);
}

static int from_sandbox(const struct place *place)
{
	const struct sandbox box = sandbox_new();

	sandbox_allow(box, SYS_connect);
	CHECK_OK(sandbox_copy_in(box.id, box.data, &place->any, place->length));
	errno = -sandbox_errand(box, 0, ERRAND_SYSCALL(SYS_connect, socket_for(place), box.data,
						       place->length));
	return errno ? -1 : 0;
}

TEST(sandbox_connects)
{
	check_ip_way(SOCK_STREAM, from_sandbox);
}

static atomic_bool stop;

static int swap_address(void *place)
{
	volatile uint32_t *address = &((struct place *)place)->in.sin_addr.s_addr;

	while (!stop)
		*address ^= htonl(3);
	return 0;
}

TEST(address_that_changes_during_the_call)
{
	const struct place allowed = serve(ip_place(SOCK_DGRAM, "127.0.0.1", 0));
	const struct place other = serve(ip_place(SOCK_DGRAM, "127.0.0.2", port_of(&allowed)));
	struct peer *peer = peer_start();
	struct place moving = allowed;
	int outcomes[2] = { 0 };

	CHECK_OK(RESTRICT(CONNECT, rule_for(&allowed)));
	peer_post(peer, swap_address, &moving);
	while (outcomes[0] < 50 || outcomes[1] < 50)
		outcomes[send_to(&moving) == 0]++;
	stop = true;
	peer_wait(peer);
	check_arrival(&allowed);
	check_no_arrival(&other);
}
