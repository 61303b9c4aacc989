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
struct k_sigaction;
struct kernel_siginfo;
struct ksignal;
struct seccomp_data;
struct utile_frame;

/* With PTRACE_MODE_ATTACH: the caller will only read memory. Above the PTRACE_MODE_* bits. */
#define PTRACE_MODE_UTILE_PEEK	0x8000

#ifdef CONFIG_SECURITY_UTILE

/* The addresses that are set aside for tiles, and code after lockdown. */
#ifdef CONFIG_64BIT
/* arm64 uses VM_ARCH_1 for BTI, and mainline hands the high bits out from below. */
#define VM_UTILE_SEALED	BIT(63)
#else
#define VM_UTILE_SEALED	VM_ARCH_1
#endif

/* Addresses that are far too many to count as memory of the process. */
#define VM_UTILE_ARENA	VM_NORESERVE

static inline bool utile_is_arena(vm_flags_t flags)
{
	return (flags & (VM_UTILE_SEALED | VM_MAYREAD | VM_UTILE_ARENA)) ==
	       (VM_UTILE_SEALED | VM_UTILE_ARENA);
}

static inline bool utile_seals(const struct vm_area_struct *vma)
{
	return vma->vm_flags & VM_UTILE_SEALED;
}

static inline bool vma_is_utile(const struct vm_area_struct *vma)
{
	return (vma->vm_flags & (VM_UTILE_SEALED | VM_MAYREAD)) == VM_UTILE_SEALED;
}

/* The hooks on busy paths cost other processes no more than this. */
static inline bool utile_in_use(void)
{
	return current->mm && unlikely(READ_ONCE(current->mm->utile_space));
}

long utile_prctl(unsigned long op, unsigned long a, unsigned long b, unsigned long c);

static inline void utile_mm_init(struct mm_struct *mm)
{
	mm->utile_space = NULL;
}

void utile_mm_exit(struct mm_struct *mm);
void utile_mm_release(struct task_struct *task, struct mm_struct *mm);

int __utile_clone(struct task_struct *task, struct pid *pid, u64 clone_flags);

static inline int utile_clone(struct task_struct *task, struct pid *pid, u64 clone_flags)
{
	return utile_in_use() ? __utile_clone(task, pid, clone_flags) : 0;
}

int utile_handle_user_fault(unsigned long addr, unsigned int access);
bool utile_handle_kernel_fault(unsigned long addr, unsigned int access);
int utile_fixup_fault(struct mm_struct *mm, unsigned long addr, unsigned int fault_flags);
int utile_flush_code(unsigned long start, unsigned long end,
		     int (*flush_ordinary)(unsigned long start, unsigned long end));

bool __utile_has_address(unsigned long addr);

/* Whether the caller's process has set @addr aside for tiles. */
static inline bool utile_has_address(unsigned long addr)
{
	return utile_in_use() && __utile_has_address(addr);
}

/* For a range that starts at such an address. */
int utile_mprotect(unsigned long start, unsigned long len, unsigned long prot);
int utile_madvise(unsigned long start, unsigned long len, int advice);

int __utile_mlock(unsigned long start, unsigned long len);

static inline int utile_mlock(unsigned long start, unsigned long len)
{
	return utile_in_use() ? __utile_mlock(start, len) : 0;
}

struct utile_frame *__utile_prepare_handler(struct ksignal *ksig);
void __utile_enter_handler(struct utile_frame *frame, struct ksignal *ksig, bool failed);
void __utile_sigreturn(unsigned long sp, bool has_alt_stack);
void __utile_notify_resume(void);

static inline struct utile_frame *utile_prepare_handler(struct ksignal *ksig)
{
	return utile_in_use() ? __utile_prepare_handler(ksig) : NULL;
}

static inline void utile_enter_handler(struct utile_frame *frame, struct ksignal *ksig, bool failed)
{
	if (frame)
		__utile_enter_handler(frame, ksig, failed);
}

static inline void utile_sigreturn(unsigned long sp, bool has_alt_stack)
{
	if (utile_in_use())
		__utile_sigreturn(sp, has_alt_stack);
}

static inline void utile_notify_resume(void)
{
	if (utile_in_use())
		__utile_notify_resume();
}

/* Whether the calling thread is inside a gate or a sandbox. */
static inline bool utile_in_call(void)
{
	return unlikely(test_thread_flag(TIF_UTILE_CALL));
}

bool __utile_is_confined(void);
asmlinkage bool utile_intercepts_syscall(struct pt_regs *regs);
bool __utile_interrupts_call(bool for_signal, bool from_syscall);
bool __utile_catches_fault(const struct kernel_siginfo *info);
void __utile_defer_rseq(void);
void __utile_abandon_call(void);

static inline bool utile_is_confined(void)
{
	return utile_in_call() && __utile_is_confined();
}

/* @thread_flags must be those by which the caller decides to look for a signal. */
static inline bool utile_interrupts_call(unsigned long thread_flags, bool from_syscall)
{
	return utile_in_call() &&
	       __utile_interrupts_call(thread_flags & (_TIF_SIGPENDING | _TIF_NOTIFY_SIGNAL),
				       from_syscall);
}

static inline bool utile_catches_fault(struct task_struct *task, const struct kernel_siginfo *info)
{
	return task == current && utile_in_call() && __utile_catches_fault(info);
}

/* A write gives an error as well as these. */
static inline bool utile_drops_signal(struct task_struct *task, int sig)
{
	return (sig == SIGPIPE || sig == SIGXFSZ) && task == current && utile_is_confined();
}

static inline bool utile_defers_rseq(void)
{
	if (!utile_in_call())
		return false;

	__utile_defer_rseq();
	return true;
}

static inline void utile_abandon_call(void)
{
	if (utile_in_call())
		__utile_abandon_call();
}

bool utile_forbids_process_signal(int sig);

bool __utile_overrules_seccomp(const struct seccomp_data *call);

static inline bool utile_overrules_seccomp(const struct seccomp_data *call)
{
	return utile_in_use() && __utile_overrules_seccomp(call);
}

bool utile_is_locked_down(void);
bool utile_forbids_tsync(void);
bool utile_forbids_sigaction(int sig, const struct k_sigaction *act);

bool utile_hides_registers(struct task_struct *task);
bool utile_hides_own_registers(void);
void utile_coredump(struct core_state *core_state);
bool utile_forbids_io_uring(void);

/* Samples that copy registers, or what registers point to or at. */
#define UTILE_REVEALING_SAMPLES						\
	(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR |		\
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR |			\
	 PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)

/* A BPF program is handed the registers whatever the sample's type. */
static inline bool utile_hides_sample(u64 sample_type, bool has_program)
{
	return (has_program || (sample_type & UTILE_REVEALING_SAMPLES)) &&
	       utile_hides_own_registers();
}

#else /* CONFIG_SECURITY_UTILE */

static inline bool utile_is_arena(vm_flags_t flags)
{
	return false;
}

static inline bool utile_seals(const struct vm_area_struct *vma)
{
	return false;
}

static inline bool vma_is_utile(const struct vm_area_struct *vma)
{
	return false;
}

static inline bool utile_in_use(void)
{
	return false;
}

static inline long utile_prctl(unsigned long op, unsigned long a, unsigned long b, unsigned long c)
{
	return -EINVAL;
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

static inline int utile_flush_code(unsigned long start, unsigned long end,
				   int (*flush_ordinary)(unsigned long start, unsigned long end))
{
	return flush_ordinary(start, end);
}

static inline bool utile_has_address(unsigned long addr)
{
	return false;
}

static inline int utile_mprotect(unsigned long start, unsigned long len, unsigned long prot)
{
	return -EPERM;
}

static inline int utile_madvise(unsigned long start, unsigned long len, int advice)
{
	return -EPERM;
}

static inline int utile_mlock(unsigned long start, unsigned long len)
{
	return 0;
}

static inline int utile_clone(struct task_struct *task, struct pid *pid, u64 clone_flags)
{
	return 0;
}

static inline struct utile_frame *utile_prepare_handler(struct ksignal *ksig)
{
	return NULL;
}

static inline void utile_enter_handler(struct utile_frame *frame, struct ksignal *ksig, bool failed)
{
}

static inline void utile_sigreturn(unsigned long sp, bool has_alt_stack)
{
}

static inline void utile_notify_resume(void)
{
}

static inline bool utile_in_call(void)
{
	return false;
}

static inline bool utile_is_confined(void)
{
	return false;
}

static inline bool utile_intercepts_syscall(struct pt_regs *regs)
{
	return false;
}

static inline bool utile_interrupts_call(unsigned long thread_flags, bool from_syscall)
{
	return false;
}

static inline bool utile_catches_fault(struct task_struct *task, const struct kernel_siginfo *info)
{
	return false;
}

static inline bool utile_drops_signal(struct task_struct *task, int sig)
{
	return false;
}

static inline bool utile_defers_rseq(void)
{
	return false;
}

static inline void utile_abandon_call(void)
{
}

static inline bool utile_forbids_process_signal(int sig)
{
	return false;
}

static inline bool utile_overrules_seccomp(const struct seccomp_data *call)
{
	return false;
}

static inline bool utile_is_locked_down(void)
{
	return false;
}

static inline bool utile_forbids_tsync(void)
{
	return false;
}

static inline bool utile_forbids_sigaction(int sig, const struct k_sigaction *act)
{
	return false;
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

static inline bool utile_hides_sample(u64 sample_type, bool has_program)
{
	return false;
}

#endif /* CONFIG_SECURITY_UTILE */

#endif /* _LINUX_UTILE_H */
