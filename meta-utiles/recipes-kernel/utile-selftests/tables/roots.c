// SPDX-License-Identifier: MIT
/*
 * A thread that has unlocked a tile has a root of its own, with copies of the process's top-level
 * entries. Whatever happens to ordinary memory, those copies must follow.
 */
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include "support/child.h"
#include "support/handler.h"
#include "support/policy.h"
#include "support/sandbox.h"
#include "tables.h"

#define ADD_ONE FUTEX_OP(FUTEX_OP_ADD, 1, FUTEX_OP_CMP_EQ, 0)

/* The caller and the peer both have roots, and are on different CPUs. */
static struct tile tile;
static struct peer *peer;
/* Addresses under top-level entries that have nothing in them. */
static unsigned char *first, *second;

static void set_up(void)
{
	unsigned char *range;

	tile = tile_with_secret();
	pin_to_cpu(1);
	peer = peer_with(tile, UTILE_READ);
	pin_to_cpu(0);
	CHECK_PEER_READS(peer, tile);

	range = find_free_range(4 * ENTRY_SIZE);
	first = range + -(uintptr_t)range % ENTRY_SIZE;
	second = first + 2 * ENTRY_SIZE;
}

static void map_entry(unsigned char *start, unsigned char value)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;

	CHECK(mmap(start, ENTRY_SIZE, PROT_RW, flags, -1, 0) == start);
	/* A kernel without huge pages refuses this, and has no need of it. */
	madvise(start, ENTRY_SIZE, MADV_NOHUGEPAGE);
	start[0] = start[ENTRY_SIZE - 1] = value;
}

static void check_both_read(const unsigned char *start, unsigned char value)
{
	CHECK_EQ(peer_read(peer, start).value, value);
	CHECK_EQ(peer_read(peer, start + ENTRY_SIZE - 1).value, value);
	CHECK_EQ(probe_read(start).value, value);
	CHECK_EQ(probe_read(start + ENTRY_SIZE - 1).value, value);
}

static void check_neither_reads(const unsigned char *start)
{
	CHECK(!AS(peer, kernel_can_read(start)));
	CHECK(!kernel_can_read(start));
	CHECK_SEGV(peer_read(peer, start + ENTRY_SIZE - 1), SEGV_MAPERR, start + ENTRY_SIZE - 1);
	CHECK_UNMAPPED(start + ENTRY_SIZE - 1);
}

/* The second entry's tables are likely to be the pages that the first has just freed. */
TEST(entry_that_is_unmapped_and_used_again)
{
	set_up();
	for (int round = 1; round <= 4; round++) {
		map_entry(first, round);
		check_both_read(first, round);
		CHECK_OK(AS(round % 2 ? peer : NULL, SYS(SYS_munmap, first, ENTRY_SIZE)));
		map_entry(second, 0xff);
		check_neither_reads(first);
		CHECK_OK(munmap(second, ENTRY_SIZE));
	}
	CHECK_EQ(tile_stats().violations, 0);
}

static void move_entry(unsigned char *from, unsigned char *to, int flags)
{
	flags |= MREMAP_MAYMOVE | MREMAP_FIXED;
	CHECK(mremap(from, ENTRY_SIZE, ENTRY_SIZE, flags, to) == to);
}

/* The kernel moves the top-level entry itself, and frees no table. */
TEST(entry_that_is_moved)
{
	set_up();
	map_entry(first, 7);
	for (int round = 0; round < 2; round++) {
		check_both_read(first, 7);
		move_entry(first, second, 0);
		check_neither_reads(first);
		check_both_read(second, 7);
		move_entry(second, first, 0);
		check_neither_reads(second);
	}
}

TEST(entry_that_is_moved_over_another)
{
	set_up();
	map_entry(first, 7);
	map_entry(second, 8);
	check_both_read(first, 7);
	check_both_read(second, 8);
	move_entry(first, second, 0);
	check_both_read(second, 7);
}

TEST(entry_that_is_moved_and_leaves_its_mapping)
{
	set_up();
	map_entry(first, 7);
	check_both_read(first, 7);
	move_entry(first, second, MREMAP_DONTUNMAP);
	CHECK_ALLOWED(peer_write(peer, first, 8));
	CHECK_EQ(*first, 8);
	check_both_read(second, 7);
}

TEST(protection_and_discarding)
{
	set_up();
	map_entry(first, 7);
	CHECK_ALLOWED(peer_write(peer, first, 7));
	CHECK_OK(mprotect(first, PAGE, PROT_READ));
	CHECK_DENIED(peer_write(peer, first, 0), first);
	CHECK_NO_WRITE(first);
	check_both_read(first, 7);

	CHECK_OK(mprotect(first, ENTRY_SIZE, PROT_NONE));
	CHECK_DENIED(peer_read(peer, first), first);
	CHECK_OK(mprotect(first, ENTRY_SIZE, PROT_RW));
	check_both_read(first, 7);
	CHECK_OK(madvise(first, ENTRY_SIZE, MADV_DONTNEED));
	check_both_read(first, 0);
}

/* The thread comes back to an ASID that was not its current one at the time of the change. */
TEST(change_reaches_every_asid_of_a_thread)
{
	unsigned char *page = map_ordinary(PAGE);

	set_up();
	for (int round = 0; round < 4; round++) {
		const int prot = round % 2 ? PROT_READ : PROT_RW;

		CHECK_OK(AS(peer, TILE_OP(LOCK, tile.id)));
		CHECK_OK(mprotect(page, PAGE, prot));
		CHECK_OK(AS(peer, TILE_OP(UNLOCK, tile.id)));
		CHECK_EQ(AS(peer, kernel_can_write(page)), prot == PROT_RW);
	}
}

TEST(writes_after_a_fork_are_not_the_childs)
{
	unsigned char *pages = map_ordinary(2 * PAGE);
	struct child child;

	set_up();
	CHECK_ALLOWED(peer_write(peer, pages, 1));
	CHECK_ALLOWED(probe_write(pages + PAGE, 1));
	if (child_fork(&child)) {
		child_meet(&child);
		CHECK(pages[0] == 1 && pages[PAGE] == 1);
		_exit(0);
	}
	CHECK_ALLOWED(peer_write(peer, pages, 2));
	CHECK_ALLOWED(probe_write(pages + PAGE, 2));
	child_meet(&child);
	child_join(&child);
	CHECK(pages[0] == 2 && peer_read(peer, pages + PAGE).value == 2);
}

static int load(void *addr)
{
	return !probe_read(addr).signal;
}

static int execute(void *addr)
{
	return probe_call(code_at(addr), NULL).value == 7;
}

static int copy(void *addr)
{
	return kernel_can_read(addr);
}

/* The kernel makes this access with page faults disabled. */
static int add_one(void *addr)
{
	int unused = 0;

	return SYS(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, addr, ADD_ONE) == 0;
}

/* The page is present already, so only the peer's root has something missing. */
TEST(first_access_to_an_entry_that_another_thread_has_filled)
{
	int (*const accesses[])(void *) = { load, execute, copy, add_one };

	set_up();
	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++) {
		test_context("access %zu", i);
		CHECK(!peer_run(peer, accesses[i], first));
		CHECK_OK(map_ordinary_at(first, PAGE));
		CHECK_OK(mprotect(first, PAGE, PROT_RWX));
		write_code(first, 7);
		CHECK(peer_run(peer, accesses[i], first));
		CHECK_OK(munmap(first, PAGE));
	}
	CHECK_EQ(tile_stats().violations, 0);
}

static atomic_bool is_done;
static atomic_int reads;

static int keep_reading(void *unused)
{
	(void)unused;
	while (!is_done) {
		const int value = probe_read(first).value;

		CHECK_LE(value, 1);
		reads += value;
	}
	return 0;
}

TEST(entry_that_comes_and_goes_under_a_reader)
{
	set_up();
	peer_post(peer, keep_reading, NULL);
	for (int round = 0; round < 40; round++) {
		const int before = reads;

		map_entry(first, 1);
		AWAIT(reads > before);
		CHECK_OK(munmap(first, ENTRY_SIZE));
		map_entry(second, 2);
		CHECK_OK(munmap(second, ENTRY_SIZE));
	}
	is_done = true;
	peer_wait(peer);
}

/* The thread's other root has each of these, and has used it just before. */
TEST(root_of_a_sandbox_gets_no_ordinary_entry)
{
	const struct sandbox box = sandbox_new();
	unsigned char local = 0;

	set_up();
	map_entry(first, 7);
	sandbox_allow(box, SYS_write);
	const int file = open_scratch_file();
	const unsigned char *const places[] = {
		first, &local, (void *)&tile, errands_start, (void *)getauxval(AT_SYSINFO_EHDR),
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		test_context("place %zu", i);
		CHECK_ALLOWED(probe_read(places[i]));
		CHECK_ERRNO(sandbox_errand(box, tile.id, ERRAND(load, places[i])), EFAULT);
		CHECK_ERRNO(sandbox_errand(box, 0, ERRAND_SYSCALL(SYS_write, file, places[i], 1)),
			    EFAULT);
		CHECK_EQ(sandbox_errand(box, 0, ERRAND_SYSCALL(SYS_write, file, box.data, 1)), 1);
	}
	CHECK_EQ(lseek(file, 0, SEEK_END), ARRAY_SIZE(places));
}

/* Each sample reads the host's stack from an interrupt, which faults if the root has lost it. */
TEST_ROOT(interrupt_brings_no_ordinary_entry_into_a_sandbox)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = MILLISECOND / 2,
		.sample_type = PERF_SAMPLE_STACK_USER,
		.sample_stack_user = 8,
	};
	const struct sandbox box = sandbox_new();
	const unsigned char local = 0;

	need_file("/proc/sys/kernel/perf_event_paranoid");
	test_set_knob(KNOB("allow_debug"), 1);
	const int fd = SYS(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	const volatile struct perf_event_mmap_page *ring =
		mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, 0);

	CHECK(fd >= 0 && ring != MAP_FAILED);
	/* A sample takes 32 bytes. */
	while (ring->data_head < 2000 * 32)
		CHECK_ERRNO(sandbox_errand(box, 0, ERRAND(load, &local)), EFAULT);
}

/* The copy must not pass for a table of the thread's. The debug kernel warns of any that stays. */
TEST(thread_exits_after_a_copied_entry_has_become_an_arena)
{
	set_up();
	unsigned char *below = reserved_for(tile).start - ENTRY_SIZE;

	map_entry(below, 7);
	check_both_read(below, 7);
	CHECK_OK(munmap(below, ENTRY_SIZE));
	const struct tile stack = stack_new(2 * ENTRY_SIZE);

	CHECK(stack.mem < below && stack.mem + stack.len > below);
	CHECK(kernel_can_write(below));
	peer_stop(peer);
	CHECK(kernel_can_write(below));
	CHECK(tile_is_intact(tile));
}

static int keep_the_mutex_busy(void *large)
{
	for (int round = 0; !is_done; round++)
		CHECK_OK(TILE_OP(PROTECT, *(int *)large, round % 2 ? PROT_RW : PROT_READ));
	return 0;
}

static int sleeps_in_a_load(void *addr)
{
	struct rusage before, after;

	CHECK_OK(getrusage(RUSAGE_THREAD, &before));
	CHECK_EQ(*(volatile unsigned char *)addr, tile_byte(tile));
	CHECK_OK(getrusage(RUSAGE_THREAD, &after));
	return after.ru_nvcsw != before.ru_nvcsw;
}

/* On one CPU, the reader nearly always takes over from a thread that holds the mutex. */
TEST(first_access_of_a_thread_does_not_wait_for_the_mutex)
{
	struct tile large = tile_new(256 * PAGE, PROT_RW);
	struct peer *readers[8];

	pin_to_cpu(0);
	tile = tile_with_secret();
	tile_fill(large);
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		readers[i] = peer_with(tile, UTILE_READ);
	peer = peer_start();
	CHECK_OK(CAP_OP(GRANT, large.id, RIGHTS_ALL, peer->tid));
	CHECK_OK(AS(peer, TILE_OP(UNLOCK, large.id)));
	peer_post(peer, keep_the_mutex_busy, &large.id);
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		usleep(2000);
		CHECK(!peer_run(readers[i], sleeps_in_a_load, tile.mem));
	}
	is_done = true;
	peer_wait(peer);
}
