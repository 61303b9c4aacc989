// SPDX-License-Identifier: MIT
/* KILL, UNMAP, PROTECT and REVOKE are in force on every CPU by the time that they return. */
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "support/tile.h"

#define NR_SPINNERS (NR_CPUS - 1)
#define ROUNDS 6
#define TILE_SIZE (16 * PAGE)

struct spinner {
	struct peer *peer;
	int cpu;
	/* What the spinner has copied out of the tile. */
	int file;
	atomic_bool has_succeeded;
};

/* One way to use the tile. Returns whether any of it was allowed. */
typedef bool (*access_fn)(const struct spinner *spinner);

static struct spinner spinners[NR_SPINNERS];
static struct tile tile;
static access_fn current_access;
static atomic_bool change_has_returned;
static int zeroes;

static bool load(const struct spinner *spinner)
{
	return !probe_read(tile.mem + spinner->cpu * PAGE).signal;
}

static bool store(const struct spinner *spinner)
{
	return !probe_write(tile.mem + spinner->cpu * PAGE, 0).signal;
}

static bool execute(const struct spinner *spinner)
{
	(void)spinner;
	return !probe_call(code_at(tile.mem), NULL).signal;
}

static bool copy_out(const struct spinner *spinner)
{
	return pwrite(spinner->file, tile.mem, tile.len, 0) > 0;
}

static bool copy_in(const struct spinner *spinner)
{
	(void)spinner;
	return read(zeroes, tile.mem + PAGE, tile.len - PAGE) > 0;
}

/* Until it is denied, this enters the kernel only if the access does: an entry could hide a bug. */
static int spin(void *arg)
{
	struct spinner *spinner = arg;

	pin_to_cpu(spinner->cpu);
	CHECK(current_access(spinner));
	spinner->has_succeeded = true;
	while (!change_has_returned && current_access(spinner))
		;
	while (!change_has_returned)
		sched_yield();
	return current_access(spinner);
}

static void set_up(void)
{
	zeroes = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	CHECK_OK(zeroes);
	for (int i = 0; i < NR_SPINNERS; i++) {
		spinners[i].peer = peer_start();
		spinners[i].cpu = i + 1;
		spinners[i].file = open_scratch_file();
	}
	pin_to_cpu(0);
}

static void race(access_fn access, void (*change)(void))
{
	tile = tile_new(TILE_SIZE, PROT_RWX);
	write_code(tile.mem, 7);
	current_access = access;
	change_has_returned = false;
	for (int i = 0; i < NR_SPINNERS; i++) {
		spinners[i].has_succeeded = false;
		tile_share(tile, RIGHTS_RW | UTILE_EXEC, spinners[i].peer);
	}
	for (int i = 0; i < NR_SPINNERS; i++)
		peer_post(spinners[i].peer, spin, &spinners[i]);
	for (int i = 0; i < NR_SPINNERS; i++)
		AWAIT(spinners[i].has_succeeded);

	change();
	change_has_returned = true;
	for (int i = 0; i < NR_SPINNERS; i++)
		if (peer_wait(spinners[i].peer))
			FAIL("an access on CPU %d succeeded after the change", spinners[i].cpu);
}

static void race_each(const access_fn *accesses, void (*change)(void))
{
	set_up();
	for (int i = 0; accesses[i]; i++) {
		for (int round = 0; round < ROUNDS; round++) {
			test_context("access %d, round %d", i, round);
			race(accesses[i], change);
		}
	}
}

static const access_fn reads[] = { load, copy_out, NULL };
static const access_fn writes[] = { store, copy_in, NULL };
static const access_fn fetches[] = { execute, NULL };

static void kill_tile(void)
{
	CHECK_OK(TILE_OP(KILL, tile.id));
}

TEST(kill)
{
	race_each(reads, kill_tile);
}

static void unmap(void)
{
	CHECK_OK(TILE_OP(UNMAP, tile.id, tile.mem, tile.len));
}

TEST(unmap)
{
	race_each(writes, unmap);
}

static void protect_none(void)
{
	CHECK_OK(TILE_OP(PROTECT, tile.id, PROT_NONE));
}

TEST(protect_against_reading)
{
	race_each(reads, protect_none);
}

static void protect_read_only(void)
{
	CHECK_OK(TILE_OP(PROTECT, tile.id, PROT_READ));
}

TEST(protect_against_writing)
{
	race_each(writes, protect_read_only);
}

TEST(protect_against_executing)
{
	race_each(fetches, protect_read_only);
}

static void revoke_read_one_by_one(void)
{
	for (int i = 0; i < NR_SPINNERS; i++)
		CHECK_OK(tile_revoke(tile.id, UTILE_READ, spinners[i].peer->tid));
}

TEST(revoke_read)
{
	race_each(reads, revoke_read_one_by_one);
}

static void revoke_write(void)
{
	CHECK_OK(tile_revoke(tile.id, UTILE_WRITE, UTILE_OTHER_THREADS));
}

TEST(revoke_write)
{
	race_each(writes, revoke_write);
}

static void revoke_execute(void)
{
	CHECK_OK(tile_revoke(tile.id, UTILE_EXEC, UTILE_OTHER_THREADS));
}

TEST(revoke_execute)
{
	race_each(fetches, revoke_execute);
}

/* Marks the end of each page, which a copy that is under way has yet to reach. */
static void revoke_and_mark(void)
{
	CHECK_OK(tile_revoke(tile.id, UTILE_READ, UTILE_OTHER_THREADS));
	for (size_t end = tile.len; end > 0; end -= PAGE)
		tile.mem[end - 1] = tile_byte(tile);
}

TEST(copy_under_way_writes_no_more)
{
	set_up();
	for (int round = 0; round < 2 * ROUNDS; round++) {
		race(copy_in, revoke_and_mark);
		for (size_t end = tile.len; end > 0; end -= PAGE)
			CHECK_EQ(tile.mem[end - 1], tile_byte(tile));
	}
}

TEST(copy_under_way_reads_no_more)
{
	static unsigned char copy[TILE_SIZE];

	set_up();
	for (int round = 0; round < 2 * ROUNDS; round++) {
		race(copy_out, revoke_and_mark);
		for (int i = 0; i < NR_SPINNERS; i++) {
			CHECK_EQ(pread(spinners[i].file, copy, sizeof(copy), 0), sizeof(copy));
			for (size_t end = tile.len; end > 0; end -= PAGE)
				CHECK_EQ(copy[end - 1], 0);
		}
	}
}
