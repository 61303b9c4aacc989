/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_EVENTS_CALLER_H
#define _SECURITY_UTILE_EVENTS_CALLER_H

struct mm_struct;
struct pt_regs;

unsigned long utile_library_caller(struct mm_struct *mm, struct pt_regs *regs);

#endif /* _SECURITY_UTILE_EVENTS_CALLER_H */
