// SPDX-License-Identifier: MIT
/* Tiles take whole slots of arenas, and an arena takes whole top-level entries. */
#include <sys/resource.h>

#include "support/charge.h"
#include "support/child.h"
#include "support/handler.h"
#include "support/policy.h"
#include "tables.h"

/* The first may be at the edge of its arena. */
TEST(tiles_share_an_arena_and_no_slot)
{
	const struct tile first = tile_with_secret(), tile = tile_with_secret();
	const struct tile last = tile_with_secret();
	const struct range arena = reserved_for(tile);

	CHECK_EQ((uintptr_t)arena.start % ENTRY_SIZE, 0);
	CHECK_EQ(arena.len % ENTRY_SIZE, 0);
	CHECK(reserved_for(first).start == arena.start || reserved_for(last).start == arena.start);
	CHECK(slot_of(first.mem) != slot_of(tile.mem) && slot_of(last.mem) != slot_of(tile.mem));
}

TEST(hint_is_taken_only_in_a_free_slot_of_an_arena)
{
	const uintptr_t free_slot = slot_of(tile_with_secret().mem) * SLOT_SIZE ^ ENTRY_SIZE / 2;
	unsigned char *inside = (unsigned char *)free_slot + SLOT_SIZE / 2;
	unsigned char *outside = find_free_range(SLOT_SIZE) + SLOT_SIZE / 2;

	CHECK(tile_near(inside).mem == inside);
	CHECK_NE(slot_of(tile_near(inside + 8 * PAGE).mem), slot_of(inside));
	CHECK_NE(slot_of(tile_near(outside).mem), slot_of(outside));
	CHECK_OK(map_ordinary_at(outside, PAGE));
}

TEST(slot_is_reused_empty_and_never_by_ordinary_memory)
{
	const struct tile old = tile_with_secret();

	CHECK_OK(TILE_OP(KILL, old.id));
	CHECK_UNMAPPED(old.mem);
	CHECK_ERRNO(map_ordinary_at(old.mem, PAGE), EEXIST);
	CHECK(tile_map(TILE_OP(CREATE), old.mem, PAGE, PROT_RW) == old.mem);
	CHECK(all_bytes_are(old.mem, PAGE, 0));
}

/* A lock and each change of rights must reach all of @places, which are pages of one tile. */
static void check_whole_tile_follows(struct tile tile, unsigned char *const places[3])
{
	struct peer *peer = peer_with(tile, RIGHTS_RW);

	for (int i = 0; i < 3; i++)
		CHECK(kernel_can_write(places[i]) && AS(peer, kernel_can_write(places[i])));
	tile_lock(tile);
	CHECK_OK(tile_revoke(tile.id, UTILE_WRITE, peer->tid));
	for (int i = 0; i < 3; i++) {
		CHECK(!kernel_can_read(places[i]));
		CHECK(!AS(peer, kernel_can_write(places[i])));
		CHECK(AS(peer, kernel_can_read(places[i])));
	}
	tile_unlock(tile);
	CHECK_OK(tile_revoke(tile.id, UTILE_READ, peer->tid));
	for (int i = 0; i < 3; i++)
		CHECK(kernel_can_write(places[i]) && !AS(peer, kernel_can_read(places[i])));
	CHECK_OK(TILE_OP(KILL, tile.id));
	for (int i = 0; i < 3; i++)
		CHECK_UNMAPPED(places[i]);
}

TEST(tile_across_several_slots)
{
	const struct tile tile = tile_new(2 * SLOT_SIZE, PROT_RW);
	unsigned char *const places[] = {
		tile.mem, tile.mem + SLOT_SIZE, tile.mem + tile.len - PAGE,
	};

	check_whole_tile_follows(tile, places);
}

/* A repeated unlock takes a short cut, which must follow the mappings that are added. */
TEST(repeated_brackets_cover_every_slot)
{
	const struct tile tile = tile_with_secret();
	unsigned char *places[3] = { tile.mem };

	for (size_t count = 1; count <= ARRAY_SIZE(places); count++) {
		if (count > 1)
			places[count - 1] = tile_map(tile.id, NULL, 3 * SLOT_SIZE / 2, PROT_RW);
		for (int round = 0; round < 6; round++) {
			(round % 2 ? tile_unlock : tile_lock)(tile);
			for (size_t i = 0; i < count; i++) {
				CHECK_EQ(kernel_can_write(places[i]), round % 2);
				if (i > 0)
					CHECK_EQ(kernel_can_write(places[i] + SLOT_SIZE), round % 2);
			}
		}
	}
}

TEST(mapping_that_is_added_while_others_have_the_tile_open)
{
	const struct tile tile = tile_with_secret();
	struct peer *open = peer_with(tile, UTILE_READ), *locked = peer_with(tile, UTILE_READ);

	CHECK_PEER_READS(open, tile);
	CHECK_OK(AS(locked, TILE_OP(LOCK, tile.id)));
	unsigned char *more = tile_map(tile.id, NULL, SLOT_SIZE, PROT_RW);

	CHECK_OK(more);
	*more = 7;
	CHECK_EQ(peer_read(open, more).value, 7);
	CHECK(!AS(open, kernel_can_write(more)) && !AS(locked, kernel_can_read(more)));
	CHECK_OK(AS(open, TILE_OP(LOCK, tile.id)));
	CHECK(!AS(open, kernel_can_read(more)));
}

/* Only a stack can be this large, since only its touched pages count towards the limits. */
TEST(tile_across_several_top_level_entries)
{
	const struct tile stack = stack_new(ENTRY_SIZE + PAGE);
	unsigned char *const ends[] = { stack.mem, stack.mem + stack.len - PAGE };
	struct peer *peer = peer_start();

	CHECK_OK(TILE_OP(OPEN_STACK, stack.id));
	for (int i = 0; i < 2; i++)
		CHECK(kernel_can_write(ends[i]) && AS(peer, kernel_can_read(ends[i])));
	CHECK_OK(TILE_OP(CLOSE_STACK, stack.id));
	tile_lock(stack);
	for (int i = 0; i < 2; i++)
		CHECK(!kernel_can_read(ends[i]) && !AS(peer, kernel_can_read(ends[i])));
	CHECK_OK(TILE_OP(KILL, stack.id));

	/* The arena stays, so an ordinary tile can have a mapping at each end. */
	const struct tile tile = tile_near(ends[0]);
	unsigned char *const places[] = {
		tile.mem,
		tile_map(tile.id, ends[1], PAGE, PROT_RW),
		tile_map(tile.id, NULL, PAGE, PROT_RW),
	};

	CHECK(places[0] == ends[0] && places[1] == ends[1]);
	check_whole_tile_follows(tile, places);
}

TEST_ROOT(each_slot_is_charged_a_table)
{
	charge_to(FIRST_USER);
	const struct tile meter = tile_with_secret();

	/* The thread keeps a table for each arena that it has been in. */
	CHECK_OK(TILE_OP(KILL, touched_stack(16 * SLOT_SIZE).id));
	const long long before = kbytes_needed(KNOB("max_user_kbytes"), meter);
	const struct tile stack = stack_new(16 * SLOT_SIZE);

	CHECK_GE(kbytes_needed(KNOB("max_user_kbytes"), meter) - before, 16 * PAGE / KB);
	CHECK_OK(TILE_OP(KILL, stack.id));
	CHECK_EQ(kbytes_needed(KNOB("max_user_kbytes"), meter), before);
}

static void check_room_is(size_t room)
{
	CHECK_ERRNO(mmap(NULL, room + MB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), ENOMEM);
	CHECK_OK(munmap(map_ordinary(room / 2), room / 2));
}

TEST(arena_takes_nothing_from_the_limit_on_address_space)
{
	const size_t room = 64 * MB;
	const rlim_t limit = number_after(read_text("/proc/self/status"), "VmSize:") * KB + room;
	struct child child;

	CHECK_OK(setrlimit(RLIMIT_AS, &(struct rlimit){ limit, limit }));
	const struct tile tile = tile_with_secret();

	check_room_is(room);
	for (int mode = UTILE_FORK_ABSENT; mode <= UTILE_FORK_COPY; mode++) {
		test_context("fork mode %d", mode);
		set_fork_mode(tile.id, mode);
		if (child_fork(&child)) {
			check_room_is(room);
			tile_with_secret();
			check_room_is(room);
			_exit(0);
		}
		child_join(&child);
	}
}
