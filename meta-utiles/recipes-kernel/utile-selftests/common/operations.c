// SPDX-License-Identifier: MIT
/* Each operation's results and errors, as one thread sees them. */
#include <limits.h>
#include <string.h>
#include <sys/prctl.h>

#include "support/child.h"
#include "support/tile.h"

#ifndef PR_SET_MDWE
#define PR_SET_MDWE 65
#define PR_MDWE_REFUSE_EXEC_GAIN 1
#endif

static const int unenforceable_prots[] = { PROT_WRITE, PROT_EXEC, PROT_WRITE | PROT_EXEC };

static int prot_of(int id)
{
	return (TILE_OP(GET, id) & UTILE_STATE_PROT) >> UTILE_STATE_PROT_SHIFT;
}

static void check_no_such_tile(int id)
{
	char name[UTILE_NAME_MAX];

	test_context("id %d", id);
	CHECK_ERRNO(TILE_OP(KILL, id), ENOENT);
	CHECK_ERRNO(TILE_OP(LOCK, id), ENOENT);
	CHECK_ERRNO(TILE_OP(UNLOCK, id), ENOENT);
	CHECK_ERRNO(TILE_OP(GET, id), ENOENT);
	CHECK_ERRNO(tile_map(id, NULL, PAGE, PROT_RW), ENOENT);
	CHECK_ERRNO(TILE_OP(UNMAP, id, map_ordinary(PAGE), PAGE), ENOENT);
	CHECK_ERRNO(TILE_OP(PROTECT, id, PROT_READ), ENOENT);
	CHECK_ERRNO(tile_transfer(id, UTILE_READ, gettid()), ENOENT);
	CHECK_ERRNO(tile_revoke(id, UTILE_READ, UTILE_SELF), ENOENT);
	CHECK_ERRNO(TILE_OP(SET_NAME, id, "name"), ENOENT);
	CHECK_ERRNO(TILE_OP(GET_NAME, id, name, sizeof(name)), ENOENT);
}

static bool is_named(int id, const char *expected)
{
	char name[UTILE_NAME_MAX];

	memset(name, '?', sizeof(name));
	CHECK_OK(TILE_OP(GET_NAME, id, name, sizeof(name)));
	return strncmp(name, expected, sizeof(name)) == 0;
}

TEST(version)
{
	CHECK_EQ(TILE_OP(VERSION), UTILE_ABI_VERSION);
}

TEST(unknown_operation)
{
	CHECK_ERRNO(SYS(SYS_prctl, PR_UTILE, UTILE_OP_RESTRICT + 1), EINVAL);
	CHECK_ERRNO(SYS(SYS_prctl, PR_UTILE, 0x10000), EINVAL);
	CHECK_ERRNO(SYS(SYS_prctl, PR_UTILE, -1), EINVAL);
}

TEST(unused_arguments_must_be_zero)
{
	const int id = tile_with_secret().id;
	struct utile_stats_attr stats;
	const struct {
		int op;
		int nr_used;
		long args[3];
	} calls[] = {
		{ UTILE_OP_VERSION, 0, { 0 } },
		{ UTILE_OP_CREATE, 1, { 0 } },
		{ UTILE_OP_LOCK, 1, { id } },
		{ UTILE_OP_UNLOCK, 1, { id } },
		{ UTILE_OP_GET, 1, { id } },
		{ UTILE_OP_PROTECT, 2, { id, PROT_READ } },
		{ UTILE_OP_OFFER, 2, { 0 } },
		{ UTILE_OP_SET_NAME, 2, { id, (long)"name" } },
		{ UTILE_OP_STATS, 2, { (long)&stats, sizeof(stats) } },
		{ UTILE_OP_LOCK_SET, 2, { (long)&id, 1 } },
		{ UTILE_OP_UNLOCK_SET, 2, { (long)&id, 1 } },
		{ UTILE_OP_CREATE_TAG, 1, { 0 } },
		{ UTILE_OP_CREATE_VIEW, 1, { 0 } },
		{ UTILE_OP_CREATE_STACK, 1, { 0 } },
		{ UTILE_OP_VIEW_GET, 2, { UTILE_PROCESS, id } },
		{ UTILE_OP_SET_FORK, 2, { id, UTILE_FORK_WIPE } },
		{ UTILE_OP_KILL, 1, { id } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		const int op = calls[i].op;
		long args[3];

		memcpy(args, calls[i].args, sizeof(args));
		for (int unused = calls[i].nr_used; unused < 3; unused++) {
			test_context("operation %d, argument %d", op, unused);
			args[unused] = 1;
			CHECK_ERRNO(SYS(SYS_prctl, PR_UTILE, op, args[0], args[1], args[2]), EINVAL);
			args[unused] = 0;
		}
		CHECK_OK(SYS(SYS_prctl, PR_UTILE, op, args[0], args[1], args[2]));
	}
}

TEST(creator_has_every_right_and_the_tile_unlocked)
{
	const int id = TILE_OP(CREATE);

	CHECK_GT(id, 0);
	CHECK_EQ(tile_rights(id), RIGHTS_ALL);
	CHECK(TILE_OP(GET, id) & UTILE_STATE_UNLOCKED);
	CHECK_EQ(prot_of(id), PROT_RWX);
}

TEST(lock_and_unlock)
{
	const struct tile tile = tile_with_secret();
	const struct tile other = tile_with_secret();

	CHECK_EQ(TILE_OP(LOCK, tile.id), 0);
	CHECK(!(TILE_OP(GET, tile.id) & UTILE_STATE_UNLOCKED));
	CHECK_NO_READ(tile.mem + 123);
	CHECK_NO_WRITE(tile.mem + PAGE - 1);
	CHECK(tile_is_intact(other));

	const int locked_state = TILE_OP(GET, tile.id);

	CHECK_EQ(TILE_OP(UNLOCK, tile.id), locked_state);
	CHECK_EQ(TILE_OP(UNLOCK, tile.id), locked_state | UTILE_STATE_UNLOCKED);
	CHECK(tile_is_intact(tile));
}

TEST(locks_do_not_nest)
{
	const struct tile tile = tile_with_secret();

	tile_lock(tile);
	tile_lock(tile);
	tile_unlock(tile);
	CHECK(tile_is_intact(tile));
	tile_unlock(tile);
	tile_lock(tile);
	CHECK_NO_READ(tile.mem);
}

TEST(locked_tile_gains_no_page_from_a_denied_access)
{
	const struct tile tile = tile_new(2 * PAGE, PROT_RW);

	tile_lock(tile);
	CHECK_NO_READ(tile.mem);
	CHECK_NO_WRITE(tile.mem + PAGE);
	CHECK_EQ(tile_stats().resident_bytes, 0);
	tile_unlock(tile);
	CHECK(all_bytes_are(tile.mem, tile.len, 0));
}

TEST(unhandled_violation_kills_the_process)
{
	struct child child;

	if (child_fork(&child)) {
		const struct tile tile = tile_with_secret();

		CHECK_OK(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0));
		CHECK(signal(SIGSEGV, SIG_IGN) != SIG_ERR);
		tile_lock(tile);
		_exit(tile_is_intact(tile));
	}
	CHECK_EQ(child_wait(&child), SIGSEGV);
}

TEST(changes_need_the_tile_unlocked)
{
	const struct tile tile = tile_with_secret();

	tile_lock(tile);
	CHECK_ERRNO(tile_map(tile.id, NULL, PAGE, PROT_RW), EACCES);
	CHECK_ERRNO(TILE_OP(PROTECT, tile.id, PROT_READ), EACCES);
	CHECK_ERRNO(TILE_OP(UNMAP, tile.id, tile.mem, PAGE), EACCES);
	CHECK_PROTECTED(tile);
	CHECK_OK(tile_map(tile.id, NULL, PAGE, PROT_RW));
	CHECK_OK(TILE_OP(PROTECT, tile.id, PROT_READ));
	CHECK_OK(TILE_OP(UNMAP, tile.id, tile.mem, PAGE));
}

TEST(kill_unmaps_a_locked_or_unlocked_tile)
{
	const struct tile locked = tile_with_secret();
	const struct tile unlocked = tile_with_secret();
	const struct tile spared = tile_with_secret();

	tile_lock(locked);
	CHECK_EQ(TILE_OP(KILL, locked.id), 0);
	CHECK_EQ(TILE_OP(KILL, unlocked.id), 0);
	CHECK_UNMAPPED(locked.mem);
	CHECK_UNMAPPED(unlocked.mem);
	CHECK_PROTECTED(spared);
}

TEST(ids_that_never_existed)
{
	check_no_such_tile(1);

	const struct tile tile = tile_with_secret();

	check_no_such_tile(0);
	check_no_such_tile(-1);
	check_no_such_tile(INT_MAX);
	check_no_such_tile(tile.id + 1);
	check_no_such_tile(tile.id + 0x10000);
	check_no_such_tile(tile.id + INT_MIN);
	CHECK_PROTECTED(tile);
}

TEST(stale_id_never_reaches_a_newer_tile)
{
	int ids[100];

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		ids[i] = tile_with_secret().id;
		for (size_t older = 0; older < i; older++)
			CHECK_NE(ids[i], ids[older]);
		CHECK_OK(TILE_OP(KILL, ids[i]));
	}

	const struct tile newer = tile_with_secret();

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		check_no_such_tile(ids[i]);
	CHECK_PROTECTED(newer);
}

TEST(descendants_do_not_reuse_ids)
{
	const int live = tile_with_secret().id;
	const int dead = tile_with_secret().id;
	struct child child, grandchild;

	CHECK_OK(TILE_OP(KILL, dead));
	if (child_fork(&child)) {
		/* Forked before its parent has a tile of its own, as a daemon is. */
		const bool is_grandchild = child_fork(&grandchild);

		for (int i = 0; i < 4; i++)
			tile_with_secret();
		check_no_such_tile(live);
		check_no_such_tile(dead);
		if (!is_grandchild)
			child_join(&grandchild);
		_exit(0);
	}
	child_join(&child);
	CHECK_EQ(tile_rights(live), RIGHTS_ALL);
}

TEST(map_gives_whole_zeroed_pages)
{
	const int id = TILE_OP(CREATE);
	unsigned char *mem = tile_map(id, NULL, PAGE + 1, PROT_RW);

	CHECK_OK(mem);
	CHECK_EQ((uintptr_t)mem % PAGE, 0);
	CHECK_EQ(tile_stats().mapped_bytes, 2 * PAGE);
	CHECK(all_bytes_are(mem, 2 * PAGE, 0));

	memset(mem, 0xff, 2 * PAGE);
	CHECK_OK(TILE_OP(UNMAP, id, mem, 2 * PAGE));
	mem = tile_map(id, mem, 2 * PAGE, PROT_RW);
	CHECK_OK(mem);
	CHECK(all_bytes_are(mem, 2 * PAGE, 0));
}

TEST(each_mapping_has_its_own_protection)
{
	const int id = TILE_OP(CREATE);
	unsigned char *none = tile_map(id, NULL, PAGE, PROT_NONE);
	unsigned char *read_only = tile_map(id, NULL, PAGE, PROT_READ);
	unsigned char *data = tile_map(id, NULL, PAGE, PROT_RW);
	unsigned char *code = tile_map(id, NULL, PAGE, PROT_RWX);

	CHECK_NO_READ(none);
	CHECK_ALLOWED(probe_read(read_only));
	CHECK_NO_WRITE(read_only);
	write_code(data, 7);
	write_code(code, 7);
	CHECK_DENIED(probe_call(code_at(data), NULL), data);
	CHECK_EQ(code_at(code)(NULL), 7);
}

TEST(map_refuses_bad_arguments)
{
	const int id = TILE_OP(CREATE);
	struct utile_map_attr attr = { .len = PAGE, .prot = PROT_RW, .flags = 1 };
	const uint64_t huge[] = { -256 * MB, SIZE_MAX, BEYOND_ADDRESSES + PAGE, UINT64_MAX };

	CHECK_ERRNO(TILE_OP(MAP, id, &attr, sizeof(attr)), EINVAL);
	CHECK_ERRNO(tile_map(id, NULL, 0, PROT_RW), EINVAL);
	CHECK_ERRNO(tile_map(id, NULL, PAGE, PROT_READ | 8), EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(unenforceable_prots); i++)
		CHECK_ERRNO(tile_map(id, NULL, PAGE, unenforceable_prots[i]), EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(huge); i++) {
		attr = (struct utile_map_attr){ .len = huge[i], .prot = PROT_RW };
		CHECK_ERRNO(TILE_OP(MAP, id, &attr, sizeof(attr)), ENOMEM);
	}
	CHECK_ERRNO(TILE_OP(MAP, id, bad_pointer(), sizeof(attr)), EFAULT);
	CHECK_EQ(tile_stats().mapped_bytes, 0);
	CHECK_OK(tile_map(id, NULL, PAGE, PROT_RW));
}

TEST(map_that_cannot_report_its_address_maps_nothing)
{
	const int id = TILE_OP(CREATE);
	struct utile_map_attr *attr = (void *)map_ordinary(PAGE);

	*attr = (struct utile_map_attr){ .len = PAGE, .prot = PROT_RW };
	CHECK_OK(mprotect(attr, PAGE, PROT_READ));
	CHECK_ERRNO(TILE_OP(MAP, id, attr, sizeof(*attr)), EFAULT);
	CHECK_EQ(tile_stats().mapped_bytes, 0);
	CHECK_OK(mprotect(attr, PAGE, PROT_RW));
	CHECK_OK(TILE_OP(MAP, id, attr, sizeof(*attr)));
}

TEST(map_attr_may_grow)
{
	const int id = TILE_OP(CREATE);
	struct {
		struct utile_map_attr attr;
		uint64_t future;
	} longer = { .attr = { .len = PAGE, .prot = PROT_RW }, .future = 1 };

	CHECK_ERRNO(TILE_OP(MAP, id, &longer, sizeof(longer)), E2BIG);
	CHECK_ERRNO(TILE_OP(MAP, id, &longer, sizeof(longer.attr) - 1), EINVAL);
	longer.future = 0;
	CHECK_OK(TILE_OP(MAP, id, &longer, sizeof(longer)));
	CHECK_NE(longer.attr.addr, 0);
}

TEST(exec_is_refused_under_mdwe)
{
	const struct tile tile = tile_new(PAGE, PROT_RWX);

	CHECK_OK(prctl(PR_SET_MDWE, PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0));
	CHECK_ERRNO(tile_map(tile.id, NULL, PAGE, PROT_RWX), EACCES);
	CHECK_ERRNO(tile_map(tile.id, NULL, PAGE, PROT_RX), EACCES);
	CHECK_OK(tile_map(tile.id, NULL, PAGE, PROT_RW));
	CHECK_OK(TILE_OP(PROTECT, tile.id, PROT_RW));
	CHECK_ERRNO(TILE_OP(PROTECT, tile.id, PROT_RX), EACCES);
}

TEST(unmap_part_of_a_mapping)
{
	const struct tile tile = tile_new(3 * PAGE, PROT_RW);

	tile_fill(tile);
	CHECK_EQ(TILE_OP(UNMAP, tile.id, tile.mem + PAGE, PAGE), 0);
	CHECK_UNMAPPED(tile.mem + PAGE);
	CHECK(all_bytes_are(tile.mem, PAGE, tile_byte(tile)));
	CHECK(all_bytes_are(tile.mem + 2 * PAGE, PAGE, tile_byte(tile)));
	CHECK_EQ(tile_stats().mapped_bytes, 2 * PAGE);

	/* A range with a hole in it is refused whole. */
	CHECK_ERRNO(TILE_OP(UNMAP, tile.id, tile.mem, tile.len), EINVAL);
	CHECK_ERRNO(TILE_OP(UNMAP, tile.id, tile.mem + PAGE, PAGE), EINVAL);
	CHECK(all_bytes_are(tile.mem, PAGE, tile_byte(tile)));
	CHECK_OK(TILE_OP(UNMAP, tile.id, tile.mem, PAGE));
	CHECK_OK(TILE_OP(UNMAP, tile.id, tile.mem + 2 * PAGE, PAGE));
	CHECK_EQ(tile_stats().mapped_bytes, 0);
}

TEST(unmap_refuses_bad_ranges)
{
	const struct tile tile = tile_with_secret();
	const struct tile other = tile_with_secret();
	unsigned char *ordinary = map_ordinary(PAGE);

	CHECK_ERRNO(TILE_OP(UNMAP, tile.id, tile.mem, 0), EINVAL);
	CHECK_ERRNO(TILE_OP(UNMAP, tile.id, tile.mem + 1, PAGE - 1), EINVAL);
	CHECK_ERRNO(TILE_OP(UNMAP, tile.id, tile.mem, 2 * PAGE), EINVAL);
	CHECK_ERRNO(TILE_OP(UNMAP, tile.id, tile.mem - PAGE, 2 * PAGE), EINVAL);
	CHECK_ERRNO(TILE_OP(UNMAP, tile.id, tile.mem, -PAGE), EINVAL);
	CHECK_ERRNO(TILE_OP(UNMAP, tile.id, tile.mem, SIZE_MAX), EINVAL);
	CHECK_ERRNO(TILE_OP(UNMAP, tile.id, other.mem, PAGE), EINVAL);
	CHECK_ERRNO(TILE_OP(UNMAP, tile.id, ordinary, PAGE), EINVAL);
	CHECK_ERRNO(TILE_OP(UNMAP, tile.id, -PAGE, PAGE), EINVAL);
	CHECK_PROTECTED(tile);
	CHECK_PROTECTED(other);
	CHECK_ALLOWED(probe_write(ordinary, 1));
	CHECK_OK(TILE_OP(UNMAP, tile.id, tile.mem, PAGE));
}

TEST(protect_applies_to_every_page)
{
	static const int prots[] = { PROT_READ, PROT_RWX, PROT_NONE, PROT_RX, PROT_RW, PROT_NONE };
	const struct tile tile = tile_new(3 * MB, PROT_RW);
	unsigned char *const pages[] = {
		tile.mem,
		tile.mem + tile.len - PAGE,
		tile_map(tile.id, NULL, PAGE, PROT_RW),
	};

	for (size_t page = 0; page < ARRAY_SIZE(pages); page++)
		write_code(pages[page], 7);

	for (size_t i = 0; i < ARRAY_SIZE(prots); i++) {
		unsigned char *untouched = tile.mem + (i + 1) * PAGE;
		const int prot = prots[i];

		test_context("protection %d", prot);
		CHECK_EQ(TILE_OP(PROTECT, tile.id, prot), 0);
		CHECK_EQ(prot_of(tile.id), prot);
		CHECK_EQ(!probe_write(untouched, 1).signal, !!(prot & PROT_WRITE));
		for (size_t page = 0; page < ARRAY_SIZE(pages); page++) {
			unsigned char *mem = pages[page];

			CHECK_EQ(!probe_read(mem).signal, !!(prot & PROT_READ));
			CHECK_EQ(!probe_write(mem + 64, 1).signal, !!(prot & PROT_WRITE));
			CHECK_EQ(probe_call(code_at(mem), NULL).value == 7, !!(prot & PROT_EXEC));
		}
	}
}

TEST(protect_overrides_earlier_mappings_and_caps_later_ones)
{
	const struct tile tile = tile_new(PAGE, PROT_READ);
	unsigned char *later;

	CHECK_NO_WRITE(tile.mem);
	CHECK_OK(TILE_OP(PROTECT, tile.id, PROT_RW));
	CHECK_ALLOWED(probe_write(tile.mem, 1));

	CHECK_OK(TILE_OP(PROTECT, tile.id, PROT_READ));
	later = tile_map(tile.id, NULL, PAGE, PROT_RW);
	CHECK_OK(later);
	CHECK_ALLOWED(probe_read(later));
	CHECK_NO_WRITE(later);
	CHECK_OK(TILE_OP(PROTECT, tile.id, PROT_RW));
	CHECK_ALLOWED(probe_write(later, 1));
}

TEST(protect_refuses_bad_protections)
{
	const struct tile tile = tile_with_secret();

	for (size_t i = 0; i < ARRAY_SIZE(unenforceable_prots); i++)
		CHECK_ERRNO(TILE_OP(PROTECT, tile.id, unenforceable_prots[i]), EINVAL);
	CHECK_ERRNO(TILE_OP(PROTECT, tile.id, PROT_READ | 8), EINVAL);
	CHECK_ERRNO(TILE_OP(PROTECT, tile.id, PROT_READ | PROT_GROWSDOWN), EINVAL);
	CHECK_ALLOWED(probe_write(tile.mem, 1));
}

TEST(names)
{
	static const char longest[UTILE_NAME_MAX] = "0123456789012345678901234567890";
	const int id = TILE_OP(CREATE, "first");
	char buffer[sizeof("second")];

	CHECK(is_named(TILE_OP(CREATE), ""));
	CHECK(is_named(id, "first"));
	CHECK_EQ(TILE_OP(SET_NAME, id, longest), 0);
	CHECK(is_named(id, longest));
	CHECK_OK(TILE_OP(SET_NAME, id, "second"));
	CHECK(is_named(id, "second"));

	CHECK_ERRNO(TILE_OP(GET_NAME, id, buffer, sizeof(buffer) - 1), ERANGE);
	CHECK_ERRNO(TILE_OP(GET_NAME, id, bad_pointer(), UTILE_NAME_MAX), EFAULT);
	CHECK_OK(TILE_OP(GET_NAME, id, buffer, sizeof(buffer)));
}

TEST(bad_names)
{
	const int id = TILE_OP(CREATE, "kept");
	const struct {
		const char *name;
		int error;
	} bad[] = {
		{ "01234567890123456789012345678901", ENAMETOOLONG },
		{ "two\nlines", EINVAL },
		{ "\x1b[2J", EINVAL },
		{ "delete\x7f", EINVAL },
		{ bad_pointer(), EFAULT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		test_context("name %zu", i);
		CHECK_ERRNO(TILE_OP(SET_NAME, id, bad[i].name), bad[i].error);
		CHECK_ERRNO(TILE_OP(CREATE, bad[i].name), bad[i].error);
	}
	CHECK(is_named(id, "kept"));
	CHECK_EQ(tile_stats().tiles, 1);
}

TEST(stats_attr_may_grow)
{
	struct {
		struct utile_stats_attr attr;
		uint64_t future;
	} longer;

	memset(&longer, 0xff, sizeof(longer));
	CHECK_EQ(TILE_OP(STATS, &longer, sizeof(longer)), 0);
	CHECK(all_bytes_are(&longer, sizeof(longer), 0));

	tile_with_secret();
	longer.future = 1;
	CHECK_OK(TILE_OP(STATS, &longer, sizeof(longer.attr)));
	CHECK_EQ(longer.attr.tiles, 1);
	CHECK_EQ(longer.future, 1);
	CHECK_ERRNO(TILE_OP(STATS, bad_pointer(), sizeof(longer)), EFAULT);
}
