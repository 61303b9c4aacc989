/* SPDX-License-Identifier: MIT */
/* io_uring, without liburing. */
#ifndef SUPPORT_RING_H
#define SUPPORT_RING_H

#include <linux/io_uring.h>

#include "peer.h"

/* A ring with one entry. Its system calls go through SYS(), so a peer can make them. */
struct ring {
	int fd;
	struct io_uring_params params;
	unsigned char *queues;
	struct io_uring_sqe *request;
};

/* Skips the case if the kernel has no io_uring. */
int ring_setup(struct ring *ring, unsigned int flags);
void ring_queue(const struct ring *ring, struct io_uring_sqe request);
/* Submits what is queued and returns its result, in the manner of a system call. */
int ring_enter(const struct ring *ring);

#endif /* SUPPORT_RING_H */
