/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_GUARDS_H
#define _SECURITY_UTILE_GUARDS_H

struct task_struct;

int utile_check_untraced(struct task_struct *task);
int utile_check_no_io_uring(void);

int utile_ptrace_access_check(struct task_struct *child, unsigned int mode);
int utile_ptrace_traceme(struct task_struct *parent);

#endif /* _SECURITY_UTILE_GUARDS_H */
