/* SPDX-License-Identifier: MIT */
/* The monitor's rules, and servers on the loopback interface to try them on. */
#ifndef SUPPORT_REACH_H
#define SUPPORT_REACH_H

#include <netinet/in.h>
#include <sys/un.h>

#include "reader.h"
#include "tile.h"

#define RULES_CONNECT UTILE_RESTRICT_CONNECT
#define RULES_IOCTL UTILE_RESTRICT_IOCTL
#define RULES_BOTH (RULES_CONNECT | RULES_IOCTL)
#define RULES_AUDIT (RULES_BOTH | UTILE_RESTRICT_AUDIT)

#define ANY_PORT 0, UINT16_MAX
#define ANY_COMMAND 0, UINT32_MAX

/* RESTRICT(CONNECT, rule, rule) gives the process a set with those rules. */
#define RESTRICT(what, ...)                                                                        \
	({                                                                                         \
		const struct utile_rule_attr rules_[] = { __VA_ARGS__ };                           \
		TILE_OP(RESTRICT, rules_, ARRAY_SIZE(rules_), RULES_##what);                       \
	})
#define REFUSE_ALL(what) TILE_OP(RESTRICT, NULL, 0, RULES_##what)

struct utile_rule_attr ip_rule(const char *address, unsigned int bits, unsigned int first,
			       unsigned int last);
struct utile_rule_attr unix_rule(const char *name);
struct utile_rule_attr socket_rule(unsigned int kind);
struct utile_rule_attr device_rule(const char *name, unsigned int first, unsigned int last);

struct place {
	union {
		struct sockaddr any;
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
		struct sockaddr_un un;
	};
	socklen_t length;
	int type;
	/* The server's socket, if there is one. */
	int fd;
};

struct place ip_place(int type, const char *address, unsigned int port);
/* A name that starts with "@" is abstract. */
struct place unix_place(int type, const char *name);
/* Listens there. For port 0 the result has the port that the kernel chose. */
struct place serve(struct place place);
unsigned int port_of(const struct place *place);
/* A rule for this address and port alone. */
struct utile_rule_attr rule_for(const struct place *place);

int socket_for(const struct place *place);
/* These use a new socket, and return 0, or -1 with errno. */
int connect_to(const struct place *place);
int send_to(const struct place *place);

/* Takes a connection or a datagram from the server, and waits for it if need be. */
void check_arrival(const struct place *server);
void check_no_arrival(const struct place *server);

/* @way reaches both servers, and once a rule allows only @allowed, no longer reaches @other. */
void check_way(int (*way)(const struct place *), struct utile_rule_attr rule,
	       const struct place *allowed, const struct place *other);

/* The one new record, with the fields that only a large read gets. */
const char *only_full_event(struct reader *reader);

#endif /* SUPPORT_REACH_H */
