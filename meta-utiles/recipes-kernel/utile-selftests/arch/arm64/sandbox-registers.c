// SPDX-License-Identifier: MIT
/* The registers of a sandbox that only this architecture has. */
#include <string.h>

#include "common/sandboxes/checks.h"

#define PSTATE_NZCV 0xf0000000UL
#define PSTATE_EL1 0x5UL
#define PSTATE_AARCH32 0x10UL
/* D, A, I and F */
#define PSTATE_MASKS 0x3c0UL
#define PSTATE_ILLEGAL (1UL << 20)
#define PSTATE_STEP (1UL << 21)
#define PSTATE_PAN_UAO (3UL << 22)
#define PSTATE_PRIVILEGED                                                                          \
	(0xf | PSTATE_AARCH32 | PSTATE_MASKS | PSTATE_ILLEGAL | PSTATE_STEP | PSTATE_PAN_UAO)

/* Two exceptions that have occurred; flush to zero, and round towards zero. */
#define SOME_FPSR 0x11U
#define SOME_FPCR 0x01c00000U
#define SOME_TLS 0x7151715171517151UL

#pragma GCC visibility push(hidden)
/* Leaves NZCV, TPIDR_EL0, FPSR, FPCR and TPIDRRO_EL0 in x0 to x4. */
extern const unsigned char errand_read_state[];
/* Sets the first four of those from its arguments. */
extern const unsigned char errand_write_state[];
/* Reads CurrentEL, which only the kernel can do. */
extern const unsigned char errand_read_level[];
#pragma GCC visibility pop

struct state {
	uint64_t tls, fpsr, fpcr;
};

static struct state host_state(void)
{
	struct state state;

	__asm__ volatile("mrs %0, tpidr_el0\n"
			 "mrs %1, fpsr\n"
			 "mrs %2, fpcr"
			 : "=r"(state.tls), "=r"(state.fpsr), "=r"(state.fpcr));
	return state;
}

struct utile_run_attr with_patterns(struct sandbox box, const unsigned char *code)
{
	struct utile_run_attr run = sandbox_start(box, ERRAND_JUMP(code));

	for (int i = 0; i < REG_PC; i++)
		REG(run.regs, i) = 0x0101010101010101ULL * (i + 1);
	for (int i = 0; i < NR_SIMD; i++)
		run.regs.v[i / 2][i % 2] = 0x0101010101010101ULL * (i + 64) + 1;
	run.regs.x[REG_SYSCALL] = SYS_errand_done;
	run.regs.pstate = PSTATE_NZCV;
	run.regs.tls = SOME_TLS;
	run.regs.fpsr = SOME_FPSR;
	run.regs.fpcr = SOME_FPCR;
	return run;
}

void check_inverted(const struct utile_regs *before, const struct utile_regs *after)
{
	for (int i = 0; i < REG_LR; i++)
		CHECK_EQ(after->x[i], ~before->x[i]);
	CHECK_EQ(after->x[REG_LR], before->sp);
	CHECK_EQ(after->sp, ~before->sp);
	for (int i = 0; i < NR_SIMD; i++)
		CHECK_EQ(after->v[i / 2][i % 2], ~before->v[i / 2][i % 2]);
}

TEST(the_code_reads_the_state_that_it_is_given)
{
	const struct sandbox box = sandbox_new();
	struct utile_run_attr run = with_patterns(box, errand_read_state);

	run.regs.x[REG_LR] = (uintptr_t)sandbox_address(box, errand_done);
	CHECK_EQ(sandbox_run(box.id, &run), UTILE_EXIT_SYSCALL);
	CHECK_EQ(run.regs.x[0], PSTATE_NZCV);
	CHECK_EQ(run.regs.x[1], SOME_TLS);
	CHECK_EQ(run.regs.x[2], SOME_FPSR);
	CHECK_EQ(run.regs.x[3], SOME_FPCR);
	/* With KPTI, the way into the kernel parks a register there. */
	CHECK_EQ(run.regs.x[4], 0);
}

TEST(the_state_that_it_writes_stays_its_own)
{
	const struct sandbox box = sandbox_new();
	struct utile_run_attr run =
		sandbox_start(box, ERRAND(write_state, PSTATE_NZCV, SOME_TLS, SOME_FPSR, SOME_FPCR));
	const struct state before = host_state();

	CHECK_EQ(sandbox_run(box.id, &run), UTILE_EXIT_SYSCALL);
	CHECK_EQ(run.regs.pstate & PSTATE_NZCV, PSTATE_NZCV);
	CHECK_EQ(run.regs.tls, SOME_TLS);
	CHECK_EQ(run.regs.fpsr, SOME_FPSR);
	CHECK_EQ(run.regs.fpcr, SOME_FPCR);

	/* The kernel loads some of these from its own copy, when it switches threads. */
	usleep(1);
	const struct state after = host_state();

	CHECK_EQ(memcmp(&before, &after, sizeof(before)), 0);
}

TEST(privileged_bits_are_ignored)
{
	static const uint64_t values[] = {
		0,	     PSTATE_EL1,     PSTATE_AARCH32, PSTATE_MASKS,
		PSTATE_STEP, PSTATE_ILLEGAL, PSTATE_PAN_UAO, UINT64_MAX,
	};
	const struct sandbox box = sandbox_new();

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		struct utile_run_attr run = sandbox_start(box, ERRAND(read_state));

		test_context("pstate %#lx", values[i]);
		run.regs.pstate = values[i] | PSTATE_NZCV;
		CHECK_EQ(sandbox_run(box.id, &run), UTILE_EXIT_SYSCALL);
		CHECK_EQ(run.regs.x[0], PSTATE_NZCV);
		CHECK_EQ(run.regs.pstate & PSTATE_PRIVILEGED, 0);

		run = sandbox_start(box, ERRAND(read_level));
		run.regs.pstate = values[i];
		CHECK_EQ(sandbox_run(box.id, &run), UTILE_EXIT_FAULT);
		CHECK_EQ(run.signal, SIGILL);
	}
}

TEST(a_pc_that_is_no_instruction_ends_the_run)
{
	const struct sandbox box = sandbox_new();
	const unsigned char *code = sandbox_address(box, errand_return);
	struct utile_run_attr run = sandbox_start(box, ERRAND(return));

	run.regs.pc += 2;
	CHECK_EQ(sandbox_run(box.id, &run), UTILE_EXIT_FAULT);
	CHECK_EQ(run.signal, SIGBUS);
	CHECK_FAULTS(box, 0, ERRAND_JUMP(KERNEL_ADDRESS));
	CHECK_FAULTS(box, 0, ERRAND_JUMP(code + BEYOND_ADDRESSES));
	CHECK_RETURNS(box, 0, ERRAND_JUMP(code), 0);
}
