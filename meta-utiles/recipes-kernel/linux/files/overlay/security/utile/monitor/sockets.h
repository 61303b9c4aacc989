/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_MONITOR_SOCKETS_H
#define _SECURITY_UTILE_MONITOR_SOCKETS_H

struct msghdr;
struct sock;
struct sockaddr;
struct socket;

int utile_socket_create(int family, int type, int protocol, int kern);
int utile_socket_connect(struct socket *socket, struct sockaddr *address, int length);
int utile_socket_sendmsg(struct socket *socket, struct msghdr *message, int size);
int utile_socket_setsockopt(struct socket *socket, int level, int option);
int utile_sctp_bind_connect(struct sock *sk, int option, struct sockaddr *addresses, int length);
int utile_unix_stream_connect(struct sock *sk, struct sock *other, struct sock *new);
int utile_unix_may_send(struct socket *socket, struct socket *other);

#endif /* _SECURITY_UTILE_MONITOR_SOCKETS_H */
