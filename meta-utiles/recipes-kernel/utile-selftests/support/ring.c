// SPDX-License-Identifier: MIT
#include "ring.h"

#include <sys/syscall.h>

int ring_setup(struct ring *ring, unsigned int flags)
{
	need_file("/proc/sys/kernel/io_uring_disabled");
	ring->params = (struct io_uring_params){ .flags = flags };
	ring->fd = SYS(SYS_io_uring_setup, 1, &ring->params);
	if (ring->fd < 0)
		return -1;

	ring->queues = mmap(NULL, PAGE, PROT_RW, MAP_SHARED, ring->fd, IORING_OFF_SQ_RING);
	CHECK_OK(ring->queues);
	ring->request = mmap(NULL, PAGE, PROT_RW, MAP_SHARED, ring->fd, IORING_OFF_SQES);
	CHECK_OK(ring->request);
	return 0;
}

static _Atomic unsigned int *ring_word(const struct ring *ring, unsigned int offset)
{
	return (_Atomic unsigned int *)(ring->queues + offset);
}

void ring_queue(const struct ring *ring, struct io_uring_sqe request)
{
	*ring->request = request;
	++*ring_word(ring, ring->params.sq_off.tail);
}

int ring_enter(const struct ring *ring)
{
	const struct io_uring_cqe *results = (void *)(ring->queues + ring->params.cq_off.cqes);
	_Atomic unsigned int *head = ring_word(ring, ring->params.cq_off.head);
	int result;

	if (SYS(SYS_io_uring_enter, ring->fd, 1, 1,
		IORING_ENTER_GETEVENTS | IORING_ENTER_SQ_WAKEUP) < 0)
		return -1;
	CHECK_NE(*head, *ring_word(ring, ring->params.cq_off.tail));
	result = results[*head % ring->params.cq_entries].res;
	++*head;
	errno = -result;
	return result < 0 ? -1 : result;
}
