/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_POLICY_SANDBOX_H
#define _SECURITY_UTILE_POLICY_SANDBOX_H

#include <linux/bitmap.h>
#include <linux/unistd.h>

#include "policy/call.h"

/**
 * struct utile_allow_list - the system calls that a sandbox may make
 * @syscalls: by number; under the space's lock
 *
 * It is in the inner domain.
 */
struct utile_allow_list {
	DECLARE_BITMAP(syscalls, __NR_syscalls);
};

int utile_allow(struct utile_space *space, int id, unsigned long nr, unsigned long allowed);
bool utile_sandbox_allows(struct utile_call *call, unsigned int nr);

long utile_run(struct utile_space *space, int id, const struct utile_run_attr *attr,
	       struct utile_run_attr __user *uattr);
void utile_leave_sandbox(struct utile_call *call, int reason);

#endif /* _SECURITY_UTILE_POLICY_SANDBOX_H */
