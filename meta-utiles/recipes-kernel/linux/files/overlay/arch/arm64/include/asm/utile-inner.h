/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tiles: what the rest of arm64 needs of the inner domain.
 */
#ifndef __ASM_UTILE_INNER_H
#define __ASM_UTILE_INNER_H

#include <linux/jump_label.h>

struct pt_regs;

/* Set by utile.inner=off, with which tests and benchmarks get their control. */
DECLARE_STATIC_KEY_FALSE(utile_inner_off);

bool utile_inner_is_open(void);

#ifdef CONFIG_SECURITY_UTILE_INNER
void utile_note_kernel_fault(unsigned long addr, unsigned long esr, struct pt_regs *regs);
#else
static inline void utile_note_kernel_fault(unsigned long addr, unsigned long esr,
					   struct pt_regs *regs)
{
}
#endif

#endif /* __ASM_UTILE_INNER_H */
