/* SPDX-License-Identifier: MIT */
/* The kernel's operations on a sandbox. They return -1 and set errno, and set no message. */
#ifndef SANDBOX_KERNEL_H
#define SANDBOX_KERNEL_H

#include "port.h"

/* For a copy through the host's stack. It divides every size of page. */
#define COPY_STEP	((size_t)4096)

static inline int kernel_op(unsigned long op, unsigned long a, unsigned long b, unsigned long c)
{
	const long ret = arch_prctl_raw(PR_UTILE, op, a, b, c);

	if (likely(ret >= 0))
		return (int)ret;
	errno = (int)-ret;
	return -1;
}

int kernel_protect(int id, uintptr_t addr, size_t len, int prot);
int kernel_copy_in(int id, uintptr_t inside, const void *from, size_t size);
int kernel_copy_out(int id, void *to, uintptr_t inside, size_t size);
/* Returns the length. @size is not 0, and @to is terminated whatever happens. */
ssize_t kernel_copy_string(int id, char *to, uintptr_t inside, size_t size);

/* Gives rights on a new tile or sandbox to every thread, or else kills it. Returns @id. */
int kernel_publish(int id, unsigned int rights);

#endif /* SANDBOX_KERNEL_H */
