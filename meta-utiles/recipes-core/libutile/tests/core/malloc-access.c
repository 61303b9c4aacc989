// SPDX-License-Identifier: MIT
/* The allocator notices every way of losing a tile, and fails instead of faulting. */
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "support.h"

static int tile, view, tag;
static struct utile_cap cap;

/* Leaves the thread on the path that asks the kernel nothing. */
static void *warm_up(void)
{
	utile_free(tile, must_malloc(tile, 16));
	return must_malloc(tile, 16);
}

static void set_up(void)
{
	tile = new_tile();
	view = utile_view_create(NULL);
	tag = utile_alloc_tag();
	cap = (struct utile_cap){ tile, UTILE_ALLOC };
	CHECK_OK(utile_view_add(view, &cap, 1));
}

static void check_refused(void *block, int error)
{
	CHECK_NULL_ERRNO(utile_malloc(tile, 16), error);
	errno = 0;
	utile_free(tile, block);
	CHECK_EQ(errno, error);
}

static void check_works_locked(void *block)
{
	utile_free(tile, block);
	block = must_malloc(tile, 16);
	CHECK_SEGV(probe_read(block), SEGV_ACCERR, block);
}

TEST(lock_set)
{
	void *block;

	set_up();
	block = warm_up();
	CHECK_OK(utile_lock_set((int[]){ new_tile(), tile }, 2));
	check_works_locked(block);
}

TEST(leave)
{
	void *block;
	int entered;

	set_up();
	CHECK_OK(utile_lock(tile));
	entered = utile_enter(tile);
	block = warm_up();
	CHECK_OK(utile_leave(tile, entered));
	check_works_locked(block);
}

static void allocate_in_bracket(int sig)
{
	const int entered = utile_enter(tile);

	(void)sig;
	utile_free(tile, warm_up());
	CHECK_OK(utile_leave(tile, entered));
}

TEST(bracket_in_a_handler)
{
	const struct sigaction action = { .sa_handler = allocate_in_bracket };
	void *block;

	set_up();
	CHECK_OK(sigaction(SIGUSR1, &action, NULL));
	block = warm_up();
	CHECK_OK(raise(SIGUSR1));
	CHECK_ALLOWED(probe_read(warm_up()));
	CHECK_OK(utile_lock(tile));
	CHECK_OK(raise(SIGUSR1));
	check_works_locked(block);
}

TEST(own_label)
{
	void *block;

	set_up();
	block = warm_up();
	CHECK_OK(utile_modify_label(UTILE_SELF, UTILE_SECRECY, &tag, 1));
	check_refused(block, EXDEV);
	CHECK_OK(utile_declassify(UTILE_SELF, tag));
	warm_up();
	CHECK_OK(utile_endorse(UTILE_SELF, tag));
	check_refused(block, EXDEV);
}

TEST(refusal_leaves_the_tile_locked)
{
	void *block;

	set_up();
	block = warm_up();
	CHECK_OK(utile_lock(tile));
	CHECK_OK(utile_modify_label(UTILE_SELF, UTILE_SECRECY, &tag, 1));
	check_refused(block, EXDEV);
	CHECK_EQ(utile_enter(tile), 0);
}

TEST(bracket_that_may_only_read)
{
	void *block;

	set_up();
	block = warm_up();
	CHECK_OK(utile_modify_label(UTILE_SELF, UTILE_SECRECY, &tag, 1));
	CHECK_OK(utile_enter(tile));
	check_refused(block, EXDEV);
}

/* There are more tiles here than a thread remembers. */
TEST(each_bracket_has_its_own_heap)
{
	int tiles[40];

	for (size_t i = 0; i < 2 * ARRAY_SIZE(tiles); i++) {
		if (i < ARRAY_SIZE(tiles))
			tiles[i] = new_tile();
		tile = tiles[i % ARRAY_SIZE(tiles)];
		CHECK_OK(utile_enter(tile));
		CHECK_EQ(utile_find(warm_up()), tile);
		CHECK_OK(utile_lock(tile));
	}
}

TEST(drop_all)
{
	void *block;

	set_up();
	block = warm_up();
	CHECK_OK(utile_drop_all());
	check_refused(block, ENOENT);
}

TEST(leaving_a_view)
{
	const struct utile_cap own = {
		tile = new_tile(), UTILE_READ | UTILE_EXEC | UTILE_ALLOC | UTILE_OWN
	};
	void *block;

	view = utile_view_create(NULL);
	CHECK_OK(utile_view_add(view, &own, 1));
	CHECK_OK(utile_revoke_caps(&own, 1, UTILE_SELF));
	CHECK_OK(utile_view_join(view, UTILE_SELF));
	CHECK_OK(utile_unlock(tile));
	block = warm_up();
	CHECK_OK(utile_view_leave(view, UTILE_SELF));
	check_refused(block, EPERM);
}

/* A thread that allocates until it is refused, while the main one takes the tile away. */
static struct {
	_Atomic pid_t tid;
	atomic_bool given;
	atomic_int rounds;
} worker;

static void *churn(void *arg)
{
	void *block;

	(void)arg;
	worker.tid = gettid();
	while (!worker.given)
		sched_yield();
	CHECK_OK(utile_unlock(tile));
	while ((block = utile_malloc(tile, 16 + worker.rounds % 512))) {
		utile_free(tile, block);
		worker.rounds++;
	}
	return (void *)(intptr_t)errno;
}

static void check_taken(int (*give)(void), int (*take)(void), int error)
{
	for (int round = 0; round < 10; round++) {
		pthread_t thread;

		set_up();
		worker.tid = 0;
		worker.given = false;
		worker.rounds = 0;
		thread = start_with(0, 0, churn, NULL);
		while (!worker.tid)
			sched_yield();
		CHECK_OK(give());
		worker.given = true;
		while (worker.rounds < 100)
			sched_yield();
		CHECK_OK(take());
		CHECK_EQ((intptr_t)finish(thread), error);
	}
}

#define TEST_TAKEN(name, give, take, error)                                                        \
	static int give_##name(void)                                                               \
	{                                                                                          \
		return give;                                                                       \
	}                                                                                          \
	static int take_##name(void)                                                               \
	{                                                                                          \
		return take;                                                                       \
	}                                                                                          \
	TEST(name)                                                                                 \
	{                                                                                          \
		check_taken(give_##name, take_##name, error);                                      \
	}

TEST_TAKEN(grant_revoked, utile_grant(&cap, 1, worker.tid),
	   utile_revoke_grant(&cap, 1, worker.tid), EPERM)
TEST_TAKEN(removed_from_view, utile_view_join(view, worker.tid), utile_view_remove(view, &cap, 1),
	   EPERM)
TEST_TAKEN(removed_from_process, utile_view_add(UTILE_PROCESS, &cap, 1),
	   utile_view_remove(UTILE_PROCESS, &cap, 1), EPERM)
TEST_TAKEN(put_out_of_view, utile_view_join(view, worker.tid), utile_view_leave(view, worker.tid),
	   EPERM)
TEST_TAKEN(view_killed, utile_view_join(view, worker.tid), utile_kill(view), EPERM)
TEST_TAKEN(tile_made_secret, utile_transfer_caps(&cap, 1, worker.tid),
	   utile_modify_label(tile, UTILE_SECRECY, &tag, 1), EXDEV)
TEST_TAKEN(tile_endorsed, utile_transfer_caps(&cap, 1, worker.tid), utile_endorse(tile, tag), EXDEV)
