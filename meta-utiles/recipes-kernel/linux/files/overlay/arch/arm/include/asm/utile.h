/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tiles: the part of asm-generic/utile.h that differs between architectures.
 */
#ifndef __ASM_ARM_UTILE_H
#define __ASM_ARM_UTILE_H

#include <linux/mm_types.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>
#include <uapi/linux/utile.h>

#include <asm/domain.h>
#include <asm/fpstate.h>
#include <asm/ptrace.h>
#include <asm-generic/utile.h>

/* In the word of open domains this bit has the opposite sense: it closes ordinary memory. */
#define UTILE_ARCH_CONFINED	domain_val(DOMAIN_USER, DOMAIN_CLIENT)

static inline bool utile_arch_is_confined(struct task_struct *task)
{
	return READ_ONCE(task_thread_info(task)->cpu_domain) & UTILE_ARCH_CONFINED;
}

void utile_arch_forget_code(void);

static inline unsigned long utile_arch_link_register(const struct pt_regs *regs)
{
	return regs->ARM_lr;
}

/* Whether the range has addresses that are other names for user memory, as tagged pointers are. */
static inline bool utile_arch_has_aliases(unsigned long start, unsigned long end)
{
	return false;
}

/* All that a signal frame restores of a thread's registers. */
struct utile_arch_regs {
	struct pt_regs core;
	union vfp_state fp;
};

#define UTILE_ARCH_STACK_ALIGN	8

/* These two follow utile_arch_blank_registers(). The first argument is the system call's result. */
static inline void utile_arch_set_arguments(unsigned long second, unsigned long third)
{
	struct pt_regs *regs = current_pt_regs();

	regs->ARM_r1 = second;
	regs->ARM_r2 = third;
}

static inline void utile_arch_start_function(unsigned long entry, unsigned long exit,
					     unsigned long stack, unsigned long tls)
{
	struct pt_regs *regs = current_pt_regs();

	regs->ARM_sp = stack;
	regs->ARM_lr = exit;
	regs->ARM_pc = entry & ~1UL;
	regs->ARM_cpsr = USR_MODE | PSR_ENDSTATE | (entry & 1 ? PSR_T_BIT : 0);
	current_thread_info()->tp_value[0] = tls;
}

/* What a system call must return to leave its caller with @regs. */
static inline long utile_arch_result(const struct utile_regs *regs)
{
	return regs->r[0];
}

static inline void utile_arch_set_result(long result)
{
	current_pt_regs()->ARM_r0 = result;
}

/* These two are for a system call that has not started. */
static inline unsigned long utile_arch_syscall_argument(const struct pt_regs *regs, unsigned int n)
{
	return regs->uregs[n];
}

static inline void utile_arch_undo_syscall(struct pt_regs *regs)
{
	regs->ARM_pc -= thumb_mode(regs) ? 2 : 4;
}

bool utile_arch_syscall_is_basic(unsigned int nr);
bool utile_arch_syscall_is_eligible(unsigned int nr);

static inline bool utile_arch_has_safe_arguments(unsigned int nr, const struct pt_regs *regs)
{
	return true;
}

static inline bool utile_arch_syscall_is_futex(unsigned int nr)
{
	return nr == __NR_futex || nr == __NR_futex_time64;
}

#endif /* __ASM_ARM_UTILE_H */
