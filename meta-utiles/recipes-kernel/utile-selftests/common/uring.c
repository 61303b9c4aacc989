// SPDX-License-Identifier: MIT
/* A thread may unlock tiles or use io_uring, never both, and no ring reaches a tile. */
#include <sys/uio.h>

#include "support/ring.h"
#include "support/tile.h"

static int ring_io(const struct ring *ring, int opcode, int flags, int fd, void *mem)
{
	ring_queue(ring, (struct io_uring_sqe){ .opcode = opcode, .flags = flags, .fd = fd,
						.addr = (uintptr_t)mem, .len = 1 });
	return ring_enter(ring);
}

TEST(no_ring_for_a_thread_that_has_created_a_tile)
{
	struct peer *peer = peer_start();
	const struct tile tile = tile_with_secret();
	struct ring ring;

	CHECK_ERRNO(ring_setup(&ring, 0), EPERM);
	CHECK_ERRNO(ring_setup(&ring, IORING_SETUP_SQPOLL), EPERM);
	CHECK_OK(TILE_OP(KILL, tile.id));
	CHECK_ERRNO(ring_setup(&ring, 0), EPERM);
	CHECK_OK(AS(peer, ring_setup(&ring, 0)));

	/* The ban is the thread's own, and does not pass to those that it starts. */
	peer = peer_start();
	CHECK_OK(AS(peer, ring_setup(&ring, 0)));
}

TEST(no_ring_for_a_thread_that_has_unlocked_a_tile)
{
	const struct tile tile = tile_with_secret();
	struct peer *peer = peer_with(tile, UTILE_READ);
	struct ring ring;

	CHECK_OK(AS(peer, TILE_OP(LOCK, tile.id)));
	CHECK_ERRNO(AS(peer, ring_setup(&ring, 0)), EPERM);
}

TEST(no_submitting_to_the_ring_of_another_thread)
{
	struct peer *owner = peer_start();
	struct peer *guest = peer_start();
	struct ring ring;

	CHECK_OK(AS(owner, ring_setup(&ring, 0)));
	const struct tile tile = tile_with_secret();

	ring_queue(&ring, (struct io_uring_sqe){ .opcode = IORING_OP_NOP });
	CHECK_ERRNO(ring_enter(&ring), EPERM);
	CHECK_EQ(AS(guest, ring_enter(&ring)), 0);

	CHECK_OK(tile_transfer(tile.id, UTILE_READ, guest->tid));
	CHECK_ERRNO(AS(guest, TILE_OP(UNLOCK, tile.id)), EBUSY);
}

TEST(no_tile_for_a_thread_that_has_used_a_ring)
{
	struct peer *peer = peer_start();
	struct ring ring;

	CHECK_OK(ring_setup(&ring, 0));
	CHECK_ERRNO(TILE_OP(CREATE), EBUSY);

	const struct tile tile = AS(peer, tile_new(PAGE, PROT_RW));

	CHECK_OK(AS(peer, tile_transfer(tile.id, RIGHTS_RW, getpid())));
	CHECK_ERRNO(TILE_OP(UNLOCK, tile.id), EBUSY);
	CHECK_NO_READ(tile.mem);
}

static void check_ring_cannot_reach(unsigned int setup_flags, int request_flags)
{
	const struct tile tile = tile_with_secret();
	const int file = open_scratch_file();
	struct peer *peer = peer_start();
	unsigned char byte = 0;
	struct ring ring;

	CHECK_OK(tile_transfer(tile.id, RIGHTS_RW, peer->tid));
	peer_delegate(peer);
	CHECK_OK(ring_setup(&ring, setup_flags));
	CHECK_EQ(ring_io(&ring, IORING_OP_WRITE, request_flags, file, &byte), 1);
	CHECK_ERRNO(ring_io(&ring, IORING_OP_WRITE, request_flags, file, tile.mem), EFAULT);
	CHECK_ERRNO(ring_io(&ring, IORING_OP_READ, request_flags, file, tile.mem), EFAULT);
	CHECK_EQ(ring_io(&ring, IORING_OP_READ, request_flags, file, &byte), 1);
	peer_delegate(NULL);
	CHECK_EQ(byte, 0);
	CHECK_PROTECTED(tile);
}

TEST(request_run_by_its_submitter)
{
	check_ring_cannot_reach(0, 0);
}

TEST(request_run_by_a_worker)
{
	check_ring_cannot_reach(0, IOSQE_ASYNC);
}

TEST(request_run_by_a_polling_thread)
{
	check_ring_cannot_reach(IORING_SETUP_SQPOLL, 0);
}

static int register_buffer(const struct ring *ring, void *page)
{
	const struct iovec buffer = { page, PAGE };

	return SYS(SYS_io_uring_register, ring->fd, IORING_REGISTER_BUFFERS, &buffer, 1);
}

TEST(tile_cannot_be_a_registered_buffer)
{
	struct peer *peer = peer_start();
	struct ring ring;

	CHECK_OK(AS(peer, ring_setup(&ring, 0)));
	CHECK_ERRNO(register_buffer(&ring, tile_with_secret().mem), EFAULT);
	CHECK_OK(register_buffer(&ring, map_ordinary(PAGE)));
}

/* It would act with them for every thread that can write to the ring. */
TEST(polling_thread_cannot_be_given_rights)
{
	const struct tile tile = tile_with_secret();
	struct peer *peer = peer_start();
	struct ring ring;

	CHECK_OK(AS(peer, ring_setup(&ring, IORING_SETUP_SQPOLL)));
	const pid_t tid = (pid_t)number_after(read_text("/proc/self/fdinfo/%d", ring.fd), "SqThread:");

	CHECK_OK(tgkill(getpid(), tid, 0));
	CHECK_ERRNO(tile_transfer(tile.id, UTILE_READ, tid), ESRCH);
	CHECK_OK(tile_transfer(tile.id, UTILE_READ, peer->tid));
}
