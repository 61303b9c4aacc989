// SPDX-License-Identifier: MIT
/* An address's top byte is ignored, by the CPU and if a program asks by system calls too. */
#include <linux/futex.h>
#include <sys/prctl.h>

#include "common/syscalls/states.h"
#include "support/gate.h"
#include "support/reader.h"
#include "support/sandbox.h"

#define ADD_ONE FUTEX_OP(FUTEX_OP_ADD, 1, FUTEX_OP_CMP_EQ, 0)

static unsigned char *tagged(const void *addr)
{
	return (unsigned char *)((uintptr_t)addr | 0xa5UL << 56);
}

static void accept_tags(void)
{
	CHECK_OK(prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0));
}

/* A handler that has not asked for the top byte gets si_addr without it. */
TEST(tagged_loads_and_stores)
{
	FOR_EACH_STATE() {
		const struct tile read = tile_in_state(PAGE), written = tile_in_state(PAGE);

		if (state->locked) {
			CHECK_DENIED(probe_read(tagged(read.mem)), read.mem);
			CHECK_DENIED(probe_write(tagged(written.mem), 0xff), written.mem);
			check_unchanged(written);
		} else {
			CHECK_ALLOWED(probe_read(tagged(read.mem)));
			CHECK_EQ(*tagged(read.mem), content(read));
			CHECK_ALLOWED(probe_write(tagged(written.mem), 0xff));
			CHECK_EQ(*written.mem, 0xff);
		}
	}
}

TEST(tagged_arguments)
{
	const int file = open_scratch_file();
	int unused = 0;

	accept_tags();
	CHECK_EQ(write(file, "x", 1), 1);
	FOR_EACH_STATE() {
		const struct tile tile = tile_in_state(PAGE);

		CHECK_BY_STATE(pread(file, tagged(tile.mem), 1, 0), 1);
		CHECK_BY_STATE(pwrite(file, tagged(tile_in_state(PAGE).mem), 1, 1), 1);
		CHECK_BY_STATE(SYS(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0,
				   tagged(tile.mem + 4), ADD_ONE), 0);
		if (state->locked)
			check_unchanged(tile);
		else
			CHECK_EQ(*tile.mem, 'x');
	}
}

/* These take the top byte off themselves. */
TEST(tagged_address_does_not_get_round_the_seal)
{
	const struct tile tile = tile_with_secret();
	unsigned char *ordinary = map_ordinary(PAGE);

	CHECK_EQ(mprotect(tagged(tile.mem), PAGE, PROT_READ), -1);
	CHECK_EQ(madvise(tagged(tile.mem), PAGE, MADV_DONTNEED), -1);
	CHECK_ERRNO(munmap(tagged(tile.mem), PAGE), EPERM);
	CHECK_PROTECTED(tile);
	CHECK_OK(mprotect(tagged(ordinary), PAGE, PROT_READ));
	CHECK_OK(madvise(tagged(ordinary), PAGE, MADV_DONTNEED));
	CHECK_OK(munmap(tagged(ordinary), PAGE));
}

TEST(tagged_address_does_not_lead_out_of_a_sandbox)
{
	const struct sandbox box = sandbox_new();
	unsigned char *const outside[] = { map_ordinary(PAGE), tile_new(PAGE, PROT_RW).mem };

	accept_tags();
	sandbox_allow(box, SYS_getrandom);
	for (size_t i = 0; i < ARRAY_SIZE(outside); i++) {
		unsigned char *addr = tagged(outside[i]);

		*addr = 0;
		CHECK_ERRNO(sandbox_errand(box, 0, ERRAND(load, addr)), EFAULT);
		CHECK_ERRNO(sandbox_errand(box, 0, ERRAND_SYSCALL(SYS_getrandom, addr, 16)), EFAULT);
		CHECK(all_bytes_are(outside[i], PAGE, 0));
	}
	CHECK_EQ(sandbox_errand(box, 0, ERRAND(store, tagged(box.data), 7)), 0);
	CHECK_EQ(sandbox_word(box), 7);
	CHECK_EQ(sandbox_errand(box, 0, ERRAND_SYSCALL(SYS_getrandom, tagged(box.data), 16)), 16);
}

TEST(tagged_buffer_does_not_lead_into_a_gate)
{
	const struct tile gate = tile_new(PAGE, PROT_RW);

	CHECK_OK(gate_seal(gate.id, gate.mem));
	CHECK_OK(gate_errand(gate.id, ERRAND(return, 0)));
	CHECK_ERRNO(TILE_OP(CALL, gate.id, gate.mem, 1), EINVAL);
	CHECK_ERRNO(TILE_OP(CALL, gate.id, tagged(gate.mem), 1), EINVAL);
}

TEST_ROOT(tagged_violation_is_recorded_against_its_tile)
{
	const struct tile tile = tile_with_secret();
	struct reader reader;
	const char *event;

	tile_lock(tile);
	open_at_end(&reader);
	CHECK_DENIED(probe_read(tagged(tile.mem)), tile.mem);
	event = only_event(&reader);
	CHECK_EQ(field(event, "tile"), tile.id);
	CHECK_EQ(field(event, "addr"), (uintptr_t)tile.mem);
	CHECK_FIELD(event, "cause", "locked");
}
