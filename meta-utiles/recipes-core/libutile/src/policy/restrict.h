/* SPDX-License-Identifier: MIT */
#ifndef POLICY_RESTRICT_H
#define POLICY_RESTRICT_H

#include <linux/utile.h>

#include "policy.h"

/* The UTILE_RESTRICT_* that a key gives rules for, or 0. */
static inline unsigned int key_subject(unsigned int key)
{
	if (key == UTILE_POLICY_CONNECT)
		return UTILE_RESTRICT_CONNECT;
	return key == UTILE_POLICY_IOCTL ? UTILE_RESTRICT_IOCTL : 0;
}

/* Returns 0, or the kernel's negative error number. */
long utile_policy_restrict(const struct utile_policy *policy);

#endif /* POLICY_RESTRICT_H */
