/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_RIGHTS_H
#define _SECURITY_UTILE_RIGHTS_H

#include "hold.h"

int utile_get(struct utile_space *space, int id);
int utile_transfer(struct utile_space *space, const struct utile_cap_attr __user *ucaps,
		   size_t count, pid_t tid);
int utile_revoke(struct utile_space *space, const struct utile_cap_attr __user *ucaps,
		 size_t count, pid_t tid);
int utile_offer(const struct utile_cap_attr __user *ucaps, size_t count);
int utile_take_offer(struct task_struct *child);

/* Write or execute without read is more than a page table entry can say. */
static inline bool utile_enforceable(unsigned int access)
{
	return (access & UTILE_READ) || !(access & UTILE_ACCESS_RIGHTS);
}

static inline int utile_state(const struct utile_hold *hold)
{
	return hold->rights | (hold->unlocked ? UTILE_STATE_UNLOCKED : 0) |
	       hold->tile->prot << UTILE_STATE_PROT_SHIFT;
}

int utile_lock(struct utile_space *space, int id);
int utile_unlock(struct utile_space *space, int id);

#endif /* _SECURITY_UTILE_RIGHTS_H */
