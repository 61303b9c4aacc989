// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the monitor's hooks for sockets.
 *
 * They see the kernel's copy of an address, which no other thread can change. A
 * kind of socket whose destinations they cannot see is allowed or refused whole.
 * The kernel's own sockets, as for NFS or a core dump, work for whoever is running,
 * and are not that process's to answer for.
 */
#include <linux/in.h>
#include <linux/netlink.h>
#include <linux/sctp.h>
#include <net/af_unix.h>
#include <net/ipv6.h>

#include "monitor/check.h"
#include "monitor/sockets.h"

/* In place of a kind: the socket's destinations are checked by address, or need no check here. */
#define BY_ADDRESS	(-1)
#define BY_PEER		(-2)

static __always_inline int kind_of(int family, int type, int protocol)
{
	if (family == AF_INET || family == AF_INET6) {
		if (type == SOCK_STREAM &&
		    (!protocol || protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP))
			return BY_ADDRESS;
		if (type == SOCK_DGRAM &&
		    (!protocol || protocol == IPPROTO_UDP || protocol == IPPROTO_UDPLITE ||
		     protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6))
			return BY_ADDRESS;
		/* An association gains addresses in ways that no hook sees. */
		if (type == SOCK_SEQPACKET || (type == SOCK_STREAM && protocol == IPPROTO_SCTP))
			return UTILE_SOCKET_SCTP;
		return UTILE_SOCKET_RAW;
	}
	/* The peer of AF_ALG is the kernel's own cryptography. */
	return family == AF_UNIX || family == AF_ALG ? BY_PEER : family;
}

static noinline int check_kind(const struct utile_rule_set *set, int kind, bool atomic)
{
	static const struct {
		int kind;
		const char *name;
	} names[] = {
		{ AF_BLUETOOTH, "bluetooth" },
		{ AF_CAN, "can" },
		{ AF_NETLINK, "netlink" },
		{ AF_PACKET, "packet" },
		{ AF_VSOCK, "vsock" },
		{ UTILE_SOCKET_RAW, "raw" },
		{ UTILE_SOCKET_SCTP, "sctp" },
	};
	const struct utile_call_to call = {
		.table = UTILE_TABLE_SOCKET, .number = kind, .atomic = atomic,
	};
	size_t i;

	if (utile_allows(set, UTILE_TABLE_SOCKET, NULL, kind))
		return 0;

	for (i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].kind == kind)
			return utile_judge_call(&call, "socket:%s", names[i].name);
	return utile_judge_call(&call, "socket:%d", kind);
}

static noinline int judge_address(enum utile_table table, const void *key, unsigned int port)
{
	const struct utile_call_to call = { .table = table, .key = key, .number = port };

	if (table == UTILE_TABLE_IPV4)
		return utile_judge_call(&call, "%pI4:%u", key, port);
	return utile_judge_call(&call, "[%pI6c]:%u", key, port);
}

/*
 * The unspecified address stands for itself. Which of the machine's addresses it
 * leads to depends on options that another thread can change after the check.
 */
static __always_inline int check_address(const struct utile_rule_set *set, const struct sock *sk,
					 const struct sockaddr *address, int length)
{
	const struct sockaddr_in6 *in6 = (const void *)address;
	const struct sockaddr_in *in = (const void *)address;
	enum utile_table table = UTILE_TABLE_IPV4;
	const void *key = &in->sin_addr;
	unsigned int port;

	/* Every protocol refuses or ignores an address that is too short. */
	if (length < (int)sizeof(*in))
		return 0;

	/* UDP takes AF_UNSPEC for AF_INET, and every protocol refuses the other families. */
	if (address->sa_family == AF_INET6) {
		if (length < SIN6_LEN_RFC2133)
			return 0;

		key = &in6->sin6_addr;
		if (ipv6_addr_v4mapped(key))
			key = &in6->sin6_addr.s6_addr32[3];
		else
			table = UTILE_TABLE_IPV6;
	}

	/* A ping ignores the port, so a rule for one port must not let it through. */
	port = ntohs(in->sin_port);
	if (sk->sk_protocol == IPPROTO_ICMP || sk->sk_protocol == IPPROTO_ICMPV6)
		port = 0;

	return likely(utile_allows(set, table, key, port)) ? 0 : judge_address(table, key, port);
}

/* The C library asks the kernel for its addresses by netlink. Only other peers need a rule. */
static bool is_for_kernel(const struct sockaddr *address, int length)
{
	const struct sockaddr_nl *netlink = (const void *)address;

	return length < (int)sizeof(*netlink) || (!netlink->nl_pid && !netlink->nl_groups);
}

static int check_other(const struct utile_rule_set *set, int kind, const struct sockaddr *address,
		       int length)
{
	if (kind == BY_PEER || (kind == AF_NETLINK && is_for_kernel(address, length)))
		return 0;
	return check_kind(set, kind, false);
}

/* Some kinds can send with no further call that a hook sees, so they are stopped here. */
int utile_socket_create(int family, int type, int protocol, int kern)
{
	const struct utile_rule_set *set = utile_rules_of(current);
	int kind;

	if (likely(!set) || kern)
		return 0;

	kind = kind_of(family, type, protocol);
	return kind == BY_ADDRESS ? 0 : check_other(set, kind, NULL, 0);
}

static noinline int check_connect(const struct sock *sk, const struct sockaddr *address, int length,
				  const struct utile_rule_set *set)
{
	int kind = kind_of(sk->sk_family, sk->sk_type, sk->sk_protocol);

	if (kind != BY_ADDRESS)
		return check_other(set, kind, address, length);

	/* That ends a connection. */
	if (length >= (int)sizeof(address->sa_family) && address->sa_family == AF_UNSPEC)
		return 0;
	return check_address(set, sk, address, length);
}

int utile_socket_connect(struct socket *socket, struct sockaddr *address, int length)
{
	const struct utile_rule_set *set = utile_rules_of(current);

	return likely(!set) ? 0 : check_connect(socket->sk, address, length, set);
}

/* With these a packet goes first to an address of the sender's choice, as from a raw socket. */
static bool can_route(int level, int option)
{
	if (level == SOL_IP)
		return option == IP_OPTIONS || option == IP_RETOPTS;
	return level == SOL_IPV6 &&
	       (option == IPV6_RTHDR || option == IPV6_2292RTHDR || option == IPV6_2292PKTOPTIONS);
}

static noinline int check_control(const struct utile_rule_set *set, struct msghdr *message)
{
	struct cmsghdr *control;

	for_each_cmsghdr(control, message) {
		if (!CMSG_OK(message, control))
			return -EINVAL;
		if (can_route(control->cmsg_level, control->cmsg_type))
			return check_kind(set, UTILE_SOCKET_RAW, false);
	}
	return 0;
}

static noinline int check_send(const struct sock *sk, struct msghdr *message,
			       const struct utile_rule_set *set)
{
	int kind = kind_of(sk->sk_family, sk->sk_type, sk->sk_protocol);
	int length = message->msg_name ? message->msg_namelen : 0;
	int err;

	if (sk->sk_kern_sock)
		return 0;
	if (kind != BY_ADDRESS)
		return check_other(set, kind, message->msg_name, length);

	if (sk->sk_type == SOCK_STREAM) {
		/*
		 * TCP connects to the address only for MSG_FASTOPEN. MPTCP also does so
		 * after a deferred connect, which another thread can make after this check.
		 */
		if (sk->sk_protocol == IPPROTO_TCP && !(message->msg_flags & MSG_FASTOPEN))
			return 0;
	} else if (unlikely(message->msg_controllen)) {
		err = check_control(set, message);
		if (err)
			return err;
	}
	return check_address(set, sk, message->msg_name, length);
}

int utile_socket_sendmsg(struct socket *socket, struct msghdr *message, int size)
{
	const struct utile_rule_set *set = utile_rules_of(current);

	return likely(!set) ? 0 : check_send(socket->sk, message, set);
}

int utile_socket_setsockopt(struct socket *socket, int level, int option)
{
	const struct utile_rule_set *set = utile_rules_of(current);

	if (likely(!set) || !can_route(level, option))
		return 0;
	return check_kind(set, UTILE_SOCKET_RAW, false);
}

/* For a socket that is older than the rules. Some other options come here from a softirq. */
int utile_sctp_bind_connect(struct sock *sk, int option, struct sockaddr *addresses, int length)
{
	const struct utile_rule_set *set;

	if (option != SCTP_SOCKOPT_CONNECTX || sk->sk_kern_sock)
		return 0;

	set = utile_rules_of(current);
	return set ? check_kind(set, UTILE_SOCKET_SCTP, true) : 0;
}

/* As ss shows it. Many programs pad an abstract name with zeros. A relative path says nothing. */
static void get_bound_name(const struct unix_address *address, char *name)
{
	const char *path = address->name->sun_path;
	size_t i, length = address->len - offsetof(struct sockaddr_un, sun_path);

	if (path[0] == '/') {
		/* With its terminator. */
		unsafe_memcpy(name, path, length, /* the longest has that just past sun_path */);
		return;
	}

	if (path[0])
		length = 0;
	while (length > 1 && !path[length - 1])
		length--;
	for (i = 0; i < length; i++)
		name[i] = path[i] ?: '@';
	name[length] = '\0';
}

static noinline int check_real_path(const struct path *path, const char *bound)
{
	char buffer[UTILE_RULE_NAME_MAX] __uninitialized, name[UTILE_RULE_NAME_MAX] __uninitialized;
	const char *real = path ? d_absolute_path(path, buffer, sizeof(buffer)) : NULL;
	const struct utile_call_to call = {
		.table = UTILE_TABLE_UNIX, .key = bound,
		.names = UTILE_TABLE_UNIX, .name = name, .atomic = true,
	};

	strscpy(name, IS_ERR_OR_NULL(real) ? bound : real);
	return utile_judge_call(&call, "unix:%s", name);
}

/*
 * Goes by the socket that the kernel has found, and not by the caller's name for it,
 * which links, mounts and the working directory can turn to any. Under @peer's lock.
 */
static noinline int check_peer(const struct utile_rule_set *set, const struct sock *peer)
{
	const struct unix_sock *other = unix_sk(peer);
	/* Pairs with __unix_set_addr_hash(), before which the path is set. */
	const struct unix_address *address = smp_load_acquire(&other->addr);
	char bound[UTILE_RULE_NAME_MAX] __uninitialized;

	bound[0] = '\0';
	if (address)
		get_bound_name(address, bound);
	if (utile_allows(set, UTILE_TABLE_UNIX, bound, 0))
		return 0;
	return check_real_path(address && other->path.dentry ? &other->path : NULL, bound);
}

int utile_unix_stream_connect(struct sock *sk, struct sock *other, struct sock *new)
{
	const struct utile_rule_set *set = utile_rules_of(current);

	return likely(!set) || sk->sk_kern_sock ? 0 : check_peer(set, other);
}

/* For each datagram, and for a connect. The peer of a connected socket has had its check. */
int utile_unix_may_send(struct socket *socket, struct socket *other)
{
	const struct utile_rule_set *set = utile_rules_of(current);

	if (likely(!set) || READ_ONCE(unix_sk(socket->sk)->peer) == other->sk)
		return 0;
	return check_peer(set, other->sk);
}
