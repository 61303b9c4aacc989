/* SPDX-License-Identifier: MIT */
/* All that the common tests know of arm64. Each architecture has a header with these names. */
#ifndef ARCH_H
#define ARCH_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/procfs.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* An address of the kernel's, and the lowest bit that no program's address has. */
#define KERNEL_ADDRESS ((void *)0xffffffc080010000)
#define BEYOND_ADDRESSES (1ULL << 48)
#define STACK_ALIGN 16

/* System calls that differ, and the arguments with which open reads a file. */
#define ARCH_SYS_getuid SYS_getuid
#define ARCH_SYS_send SYS_sendto
#define ARCH_SYS_open SYS_openat
#define ARCH_OPEN(path) AT_FDCWD, path, O_RDONLY
/* Those of this architecture that no sandbox may make. */
#define ARCH_WAYS_OUT SYS_mmap, SYS_clone3, SYS_execveat, SYS_pkey_mprotect, SYS_personality

/* A sandbox's register. The arguments come first, and the result is the first of them. */
#define REG(regs, index) (((unsigned long long *)&(regs))[index])
/* Where errand_watch leaves its last reading. */
#define REG_WATCHED 4
#define REG_SYSCALL 8
#define REG_LR 30
#define REG_SP 31
#define REG_PC 32
#define REG_FLAGS 33
/* SSBS, which Linux may set for a thread by itself. */
#define KERNELS_FLAGS (1UL << 12)

/* Exact control of the registers and the stack pointer, for one thread at a time. */
#define NR_CORE 31
/* In 64-bit words. */
#define NR_SIMD 64

/* registers.S relies on this layout. */
struct registers {
	/* x0 to x30 */
	unsigned long core[NR_CORE];
	uint64_t simd[NR_SIMD];
};

/*
 * Loads @registers, makes the system call that they describe and stores them again. It survives a
 * change to any register, a slightly lower sp, a pc one instruction on, and being resumed twice.
 */
void syscall_with(struct registers *registers) __attribute__((returns_twice));

/* A signal handler that stores the registers that it starts with, but for its arguments. */
void record_registers(int sig, siginfo_t *info, void *context);
extern struct registers recorded_registers;

/* Makes the rt_sigreturn system call on @frame. */
void return_through(void *frame) __attribute__((noreturn));

void call_on_stack(void *top, void (*fn)(void));
void call_with_simd(const uint64_t simd[NR_SIMD], void (*fn)(void));
/* Stores NR_SIMD words and returns 0. */
int store_simd(void *simd);

/* The registers in a signal's frame. @index is one of struct registers. */
#define CONTEXT_SP(context) ((context)->uc_mcontext.sp)
#define CONTEXT_PC(context) ((context)->uc_mcontext.pc)
#define CONTEXT_FLAGS(context) ((context)->uc_mcontext.pstate)
unsigned long *context_core(ucontext_t *context, int index);
uint64_t *context_simd(ucontext_t *context);
/* FPSR, which FPCR follows. */
uint32_t *context_simd_flags(ucontext_t *context);
/* One of each kind of flags. */
#define CARRY_FLAG (1U << 29)
#define SIMD_FLAG (1U << 27)

/* The registers in a core file. Zeroed ones are all but REG_SP and REG_PC. */
#define NT_SIMD NT_PRFPREG
bool core_registers_are_zeroed(const elf_greg_t *registers);

/* The mask of every register that perf can sample. */
uint64_t perf_registers(void);

/* A debugger's breakpoint, in place of the first word of an errand. */
#define BREAKPOINT 0xd4200000d4200000UL

/* Puts a function that returns @value at @mem. Its first byte is @value too. */
#define CODE_SIZE 12
void write_code(unsigned char *mem, unsigned char value);
/* Fills the registers with @value, sets *@ready, and then reads *@addr for ever. */
void spin_with_full_registers(atomic_int *ready, const void *addr, uint32_t value)
	__attribute__((noreturn));
/* Reads a byte while its address is in the link register. */
int read_with_data_in_lr(void *secret);
/* Runs errand_watch on a word that is 0, outside any sandbox. */
int watch_outside(const uint32_t *word);

#endif /* ARCH_H */
