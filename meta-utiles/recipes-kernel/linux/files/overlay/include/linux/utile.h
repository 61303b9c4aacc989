/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tiles: what the rest of the kernel calls. The code is in security/utile.
 */
#ifndef _LINUX_UTILE_H
#define _LINUX_UTILE_H

#include <linux/mm.h>
#include <linux/sched.h>
#include <uapi/linux/perf_event.h>
#include <uapi/linux/utile.h>

struct core_state;

#ifdef CONFIG_SECURITY_UTILE

#define VM_UTILE	VM_ARCH_1

static inline bool vma_is_utile(const struct vm_area_struct *vma)
{
	return vma->vm_flags & VM_UTILE;
}

static inline void utile_mm_init(struct mm_struct *mm)
{
	mm->utile_space = NULL;
}

void utile_mm_exit(struct mm_struct *mm);
void utile_mm_release(struct task_struct *task, struct mm_struct *mm);

/* What the architecture does after utile_handle_fault(). */
enum utile_fault_result {
	UTILE_FAULT_RETRY,	/* run the instruction again */
	UTILE_FAULT_DENIED,
	UTILE_FAULT_UNMAPPED,
	UTILE_FAULT_OOM,
};

enum utile_fault_result utile_handle_fault(unsigned long addr, unsigned int access, bool user);
int utile_fixup_fault(struct mm_struct *mm, unsigned long addr, unsigned int fault_flags);

bool utile_hides_registers(struct task_struct *task);
bool utile_hides_own_registers(void);
void utile_coredump(struct core_state *core_state);
bool utile_forbids_io_uring(void);

/* Samples that copy registers, or memory that registers point to. */
#define UTILE_REVEALING_SAMPLES						\
	(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR |		\
	 PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)

static inline bool utile_hides_sample(u64 sample_type)
{
	return (sample_type & UTILE_REVEALING_SAMPLES) && utile_hides_own_registers();
}

#else /* CONFIG_SECURITY_UTILE */

static inline bool vma_is_utile(const struct vm_area_struct *vma)
{
	return false;
}

static inline void utile_mm_init(struct mm_struct *mm)
{
}

static inline void utile_mm_exit(struct mm_struct *mm)
{
}

static inline void utile_mm_release(struct task_struct *task, struct mm_struct *mm)
{
}

static inline int utile_fixup_fault(struct mm_struct *mm, unsigned long addr,
				    unsigned int fault_flags)
{
	return -EFAULT;
}

static inline bool utile_hides_registers(struct task_struct *task)
{
	return false;
}

static inline void utile_coredump(struct core_state *core_state)
{
}

static inline bool utile_forbids_io_uring(void)
{
	return false;
}

static inline bool utile_hides_sample(u64 sample_type)
{
	return false;
}

#endif /* CONFIG_SECURITY_UTILE */

#endif /* _LINUX_UTILE_H */
