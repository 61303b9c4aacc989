// SPDX-License-Identifier: MIT
/* The sandbox's registers are those in the structure, and the caller's are its own. */
#include <sched.h>
#include <string.h>

#include "checks.h"
#include "support/handler.h"

/* Inverts the core and floating-point registers, and then makes a system call. */
extern const unsigned char errand_invert[] __attribute__((visibility("hidden")));

TEST(registers_come_back_as_they_went_in)
{
	const struct sandbox box = sandbox_new();
	struct utile_run_attr run = with_patterns(box, errand_syscall);
	struct utile_regs expected = run.regs;

	CHECK_EQ(sandbox_run(box.id, &run), UTILE_EXIT_SYSCALL);
	REG(expected, REG_PC) += 4;
	REG(run.regs, REG_FLAGS) &= ~KERNELS_FLAGS;
	CHECK_EQ(memcmp(&run.regs, &expected, sizeof(expected)), 0);
}

TEST(the_code_has_its_registers_and_the_caller_keeps_its_own)
{
	const struct sandbox box = sandbox_new();
	struct utile_run_attr run = with_patterns(box, errand_invert);
	struct registers host = registers_to_raise(0), expected;
	struct utile_regs before;

	REG(run.regs, REG_SYSCALL) = ~SYS_errand_done;
	before = run.regs;
	host.core[0] = PR_UTILE;
	host.core[1] = UTILE_OP_RUN;
	host.core[2] = box.id;
	host.core[3] = (uintptr_t)&run;
	host.core[4] = sizeof(run);
	host.core[REG_SYSCALL] = SYS_prctl;
	expected = host;
	expected.core[0] = UTILE_EXIT_SYSCALL;

	syscall_with(&host);
	CHECK_EQ(memcmp(&host, &expected, sizeof(host)), 0);
	check_inverted(&before, &run.regs);
}

static void yield(void)
{
	sched_yield();
}

/* Leaves @to only its floating-point registers and thread pointers. */
static void copy_core(struct utile_regs *to, struct utile_regs *from)
{
	for (int i = 0; i <= REG_FLAGS; i++)
		REG(*to, i) = REG(*from, i);
}

/* Floating-point state is switched lazily, so it must follow the thread from CPU to CPU. */
TEST(registers_survive_preemption_and_migration)
{
	struct visit visit = visit_that_counts();
	struct utile_regs patterns = with_patterns(visit.box, errand_count).regs;
	cpu_set_t one;

	copy_core(&patterns, &visit.run.regs);
	visit.run.regs = patterns;
	handle_with(SIGUSR1, 0, yield);
	visit_begin(&visit);
	for (int cpu = 0; cpu < NR_CPUS; cpu++) {
		pin_to_cpu(cpu);
		CHECK_OK(sched_getaffinity(0, sizeof(one), &one));
		CHECK_OK(sched_setaffinity(visit.peer->tid, sizeof(one), &one));
		await_count(visit.box);
		call_with_simd(registers_to_raise(0).simd, yield);
	}
	CHECK_OK(tgkill(getpid(), visit.peer->tid, SIGUSR1));
	CHECK_EQ(peer_wait(visit.peer), UTILE_EXIT_INTERRUPT);
	copy_core(&patterns, &visit.run.regs);
	CHECK_EQ(memcmp(&visit.run.regs, &patterns, sizeof(patterns)), 0);
}
