/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tiles: what security/utile asks of every architecture, which is to deal with
 * registers, system calls and caches. asm/utile.h adds what may be inline.
 */
#ifndef __ASM_GENERIC_UTILE_H
#define __ASM_GENERIC_UTILE_H

#include <linux/types.h>
#include <uapi/linux/utile.h>

struct page;
struct task_struct;
struct utile_arch_regs;

void utile_arch_wipe_page(struct page *page);
void utile_arch_clean_page(struct page *page);

void utile_arch_save_registers(struct utile_arch_regs *saved);
void utile_arch_restore_registers(const struct utile_arch_regs *saved);
bool utile_arch_same_registers(const struct utile_arch_regs *saved);

void utile_arch_scrub_core_registers(struct task_struct *task);
void utile_arch_scrub_new_thread(struct task_struct *task);
void utile_arch_scrub_registers(struct task_struct *task);

void utile_arch_blank_registers(struct utile_regs *save);
void utile_arch_switch_registers(struct utile_regs *save, const struct utile_regs *load);
void utile_arch_resume(const struct utile_regs *load, long result);
void utile_arch_rewind_syscall(void);
void utile_arch_forget_fault(void);

#endif /* __ASM_GENERIC_UTILE_H */
