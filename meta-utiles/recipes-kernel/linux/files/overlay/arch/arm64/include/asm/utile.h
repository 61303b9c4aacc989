/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tiles: the part of asm-generic/utile.h that differs between architectures.
 */
#ifndef __ASM_UTILE_H
#define __ASM_UTILE_H

#include <linux/mm_types.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>
#include <uapi/linux/utile.h>

#include <asm/compiler.h>
#include <asm/insn-def.h>
#include <asm/ptrace.h>
#include <asm-generic/utile.h>

static inline bool utile_arch_is_confined(struct task_struct *task)
{
	return READ_ONCE(task_thread_info(task)->utile_confined);
}

/* Cleaning a page has already taken it out of every instruction cache. */
static inline void utile_arch_forget_code(void)
{
}

static inline unsigned long utile_arch_link_register(const struct pt_regs *regs)
{
	return ptrauth_strip_user_insn_pac(regs->regs[30]);
}

/* Whether the range has addresses that are other names for user memory, as tagged pointers are. */
static inline bool utile_arch_has_aliases(unsigned long start, unsigned long end)
{
	return end & GENMASK(63, 56);
}

/* The floating-point registers, without the padding after them. */
#define UTILE_FP_SIZE	offsetofend(struct user_fpsimd_state, fpcr)

/* All that a signal frame restores of a thread's registers. */
struct utile_arch_regs {
	struct user_pt_regs core;
	struct user_fpsimd_state fp;
};

#define UTILE_ARCH_STACK_ALIGN	16

/* These two follow utile_arch_blank_registers(). The first argument is the system call's result. */
static inline void utile_arch_set_arguments(unsigned long second, unsigned long third)
{
	struct pt_regs *regs = current_pt_regs();

	regs->regs[1] = second;
	regs->regs[2] = third;
}

static inline void utile_arch_start_function(unsigned long entry, unsigned long exit,
					     unsigned long stack, unsigned long tls)
{
	struct pt_regs *regs = current_pt_regs();

	regs->sp = stack;
	regs->regs[30] = exit;
	regs->pc = entry;
	write_sysreg(tls, tpidr_el0);
}

/* What a system call must return to leave its caller with @regs. */
static inline long utile_arch_result(const struct utile_regs *regs)
{
	return regs->x[0];
}

static inline void utile_arch_set_result(long result)
{
	current_pt_regs()->regs[0] = result;
}

/* These two are for a system call that has not started. */
static inline unsigned long utile_arch_syscall_argument(const struct pt_regs *regs, unsigned int n)
{
	return regs->regs[n];
}

static inline void utile_arch_undo_syscall(struct pt_regs *regs)
{
	regs->pc -= AARCH64_INSN_SIZE;
}

/* User mode can flush its caches and set its thread pointer by itself. */
static inline bool utile_arch_syscall_is_basic(unsigned int nr)
{
	return false;
}

/* security/utile/policy/syscalls.c has the rule, and the other calls. */
static inline bool utile_arch_syscall_is_eligible(unsigned int nr)
{
	switch (nr) {
	case __NR_fstat:
	case __NR_newfstatat:
	case __NR_ftruncate:
	case __NR_ppoll:
	case __NR_getuid:
	case __NR_geteuid:
	case __NR_getgid:
	case __NR_getegid:
		return true;
	default:
		return false;
	}
}

/* ppoll stands in for poll, which is missing here, but must not change the signal mask. */
static inline bool utile_arch_has_safe_arguments(unsigned int nr, const struct pt_regs *regs)
{
	return nr != __NR_ppoll || !utile_arch_syscall_argument(regs, 3);
}

static inline bool utile_arch_syscall_is_futex(unsigned int nr)
{
	return nr == __NR_futex;
}

#endif /* __ASM_UTILE_H */
