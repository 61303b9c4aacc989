// SPDX-License-Identifier: MIT
/* The registers of a sandbox that only this architecture has. */
#include <string.h>

#include "common/sandboxes/checks.h"

#define CPSR_MODE 0x1fU
#define CPSR_USER 0x10U
#define CPSR_SUPERVISOR 0x13U
#define CPSR_THUMB 0x20U
/* FIQ and IRQ */
#define CPSR_MASKS 0xc0U
#define CPSR_BIG_ENDIAN 0x200U
/* N, Z, C, V, Q and GE */
#define CPSR_FLAGS 0xf80f0000U

/* Flush to zero, round towards zero, and two exceptions that have occurred. */
#define SOME_FPSCR 0x01c00011U

#pragma GCC visibility push(hidden)
/* Leaves cpsr, TPIDRURO, TPIDRURW and fpscr in r0 to r3. */
extern const unsigned char errand_read_state[];
/* (cpsr, fpscr, TPIDRURW): sets those, and big-endian data. */
extern const unsigned char errand_write_state[];
/* In the Thumb instruction set: adds 1 to r0, and then makes a system call. */
extern const unsigned char errand_thumb[];
#pragma GCC visibility pop

struct state {
	uint32_t tls, tpidrurw, fpscr;
};

static struct state host_state(void)
{
	struct state state;

	__asm__ volatile("mrc p15, 0, %0, c13, c0, 3\n"
			 "mrc p15, 0, %1, c13, c0, 2\n"
			 "vmrs %2, fpscr"
			 : "=r"(state.tls), "=r"(state.tpidrurw), "=r"(state.fpscr));
	return state;
}

struct utile_run_attr with_patterns(struct sandbox box, const unsigned char *code)
{
	struct utile_run_attr run = sandbox_start(box, ERRAND_JUMP(code));

	for (int i = 0; i < REG_PC; i++)
		run.regs.r[i] = 0x01010101U * (i + 1);
	for (int i = 0; i < NR_SIMD; i++)
		run.regs.d[i] = 0x0101010101010101ULL * (i + 32) + 1;
	run.regs.r[REG_SYSCALL] = SYS_errand_done;
	run.regs.cpsr = CPSR_USER | CPSR_FLAGS;
	run.regs.tls = 0x7151;
	run.regs.tpidrurw = 0x7152;
	run.regs.fpscr = SOME_FPSCR;
	return run;
}

void check_inverted(const struct utile_regs *before, const struct utile_regs *after)
{
	for (int i = 0; i < REG_PC; i++)
		CHECK_EQ(after->r[i], ~before->r[i]);
	for (int i = 0; i < NR_SIMD; i++)
		CHECK_EQ(after->d[i], ~before->d[i]);
}

TEST(the_code_reads_the_state_that_it_is_given)
{
	const struct sandbox box = sandbox_new();
	struct utile_run_attr run = with_patterns(box, errand_read_state);

	run.regs.r[REG_LR] = (uintptr_t)sandbox_address(box, errand_done);
	CHECK_EQ(sandbox_run(box.id, &run), UTILE_EXIT_SYSCALL);
	CHECK_EQ(run.regs.r[0] & CPSR_FLAGS, CPSR_FLAGS);
	CHECK_EQ(run.regs.r[1], 0x7151);
	CHECK_EQ(run.regs.r[2], 0x7152);
	CHECK_EQ(run.regs.r[3], SOME_FPSCR);
}

TEST(the_state_that_it_writes_stays_its_own)
{
	const struct sandbox box = sandbox_new();
	struct utile_run_attr run = sandbox_start(box, ERRAND(write_state, ~0U, SOME_FPSCR, 7));
	const struct state before = host_state();

	CHECK_EQ(sandbox_run(box.id, &run), UTILE_EXIT_SYSCALL);
	CHECK_EQ(run.regs.cpsr & (CPSR_FLAGS | CPSR_BIG_ENDIAN), CPSR_FLAGS | CPSR_BIG_ENDIAN);
	CHECK_EQ(run.regs.fpscr, SOME_FPSCR);
	CHECK_EQ(run.regs.tpidrurw, 7);

	run = sandbox_start(box, ERRAND_SYSCALL(__ARM_NR_set_tls, 0x7151));
	CHECK_GOES_ON(box, &run, 0);
	CHECK_EQ(run.regs.tls, 0x7151);
	run = with_patterns(box, errand_syscall);
	run.regs.r[REG_SYSCALL] = __ARM_NR_get_tls;
	run.regs.r[REG_LR] = (uintptr_t)sandbox_address(box, errand_done);
	CHECK_GOES_ON(box, &run, 0x7151);

	/* The kernel loads some of these from its own copy, when it switches threads. */
	usleep(1);
	const struct state after = host_state();

	CHECK_EQ(memcmp(&before, &after, sizeof(before)), 0);
}

TEST(privileged_bits_are_ignored)
{
	static const uint32_t values[] = {
		0, CPSR_USER, CPSR_SUPERVISOR, CPSR_MODE, CPSR_USER | CPSR_MASKS,
	};
	const struct sandbox box = sandbox_new();

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		struct utile_run_attr run = sandbox_start(box, ERRAND(read_state));

		test_context("cpsr %#x", values[i]);
		run.regs.cpsr = values[i] | CPSR_FLAGS;
		CHECK_EQ(sandbox_run(box.id, &run), UTILE_EXIT_SYSCALL);
		CHECK_EQ(run.regs.r[0] & (CPSR_MODE | CPSR_FLAGS), CPSR_USER | CPSR_FLAGS);
		CHECK_EQ(run.regs.cpsr & (CPSR_MODE | CPSR_MASKS), CPSR_USER);
	}
}

TEST(thumb_code)
{
	const struct sandbox box = sandbox_new();
	struct utile_run_attr run = with_patterns(box, errand_thumb);
	const struct utile_arm_regs before = run.regs;

	run.regs.cpsr |= CPSR_THUMB;
	CHECK_EQ(sandbox_run(box.id, &run), UTILE_EXIT_SYSCALL);
	CHECK_EQ(run.regs.r[0], before.r[0] + 1);
	CHECK_EQ(run.regs.r[REG_PC], before.r[REG_PC] + 4);
	CHECK(run.regs.cpsr & CPSR_THUMB);
}
