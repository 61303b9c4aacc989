// SPDX-License-Identifier: MIT
/* System calls that copy many small pieces from and to the caller's stack and heap. */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "work.h"

#define PIECES		16
#define PIECE		64
#define READY		64
#define LISTING		(32 * KB)
#define CALLS		50

static int pipe_ends[2], sockets[2], events[READY], poller, directory;
static char *buffer;

static void cut(struct iovec pieces[PIECES])
{
	for (size_t i = 0; i < PIECES; i++)
		pieces[i] = (struct iovec){ buffer + 2 * i * PIECE, PIECE };
}

static void vectors(unsigned int n)
{
	struct iovec pieces[PIECES];

	cut(pieces);
	while (n--)
		MUST(writev(pipe_ends[1], pieces, PIECES) > 0 && readv(pipe_ends[0], pieces, PIECES) > 0);
}

static void messages(unsigned int n)
{
	struct iovec pieces[PIECES];
	struct msghdr message = { .msg_iov = pieces, .msg_iovlen = PIECES };

	cut(pieces);
	while (n--)
		MUST(sendmsg(sockets[0], &message, 0) > 0 && recvmsg(sockets[1], &message, 0) > 0);
}

static void waits(unsigned int n)
{
	struct epoll_event ready[READY];

	while (n--)
		MUST(epoll_wait(poller, ready, READY, 0) == READY);
}

static void polls(unsigned int n)
{
	struct pollfd wanted[READY];

	for (size_t i = 0; i < READY; i++)
		wanted[i] = (struct pollfd){ .fd = events[i], .events = POLLIN };
	while (n--)
		MUST(poll(wanted, READY, 0) == READY);
}

static void listings(unsigned int n)
{
	while (n--)
		MUST(lseek(directory, 0, SEEK_SET) == 0 && getdents64(directory, buffer, LISTING) > 0);
}

static void paths(unsigned int n)
{
	const char path[] = BENCH_DIR "/harden";
	struct stat status;

	while (n--)
		MUST(stat(path, &status) == 0);
}

static void ignore(int number)
{
	(void)number;
}

static void signals(unsigned int n)
{
	while (n--)
		MUST(raise(SIGUSR1) == 0);
}

void work_syscalls(void)
{
	buffer = calloc(1, LISTING);
	poller = epoll_create1(0);
	directory = open("/usr/lib", O_RDONLY | O_DIRECTORY);
	MUST(buffer && poller >= 0 && directory >= 0);
	MUST(pipe(pipe_ends) == 0 && socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets) == 0);
	MUST(signal(SIGUSR1, ignore) != SIG_ERR);
	for (size_t i = 0; i < READY; i++) {
		struct epoll_event wanted = { .events = EPOLLIN };

		events[i] = eventfd(1, 0);
		MUST(epoll_ctl(poller, EPOLL_CTL_ADD, events[i], &wanted) == 0);
	}

	work_row("writev", vectors, CALLS);
	work_row("sendmsg", messages, CALLS);
	work_row("epoll_wait", waits, CALLS);
	work_row("poll", polls, CALLS);
	work_row("getdents", listings, CALLS);
	work_row("stat", paths, CALLS);
	work_row("signal", signals, CALLS);
}
