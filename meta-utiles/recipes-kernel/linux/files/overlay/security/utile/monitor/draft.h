/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_MONITOR_DRAFT_H
#define _SECURITY_UTILE_MONITOR_DRAFT_H

#include "monitor/rules.h"

/**
 * struct utile_draft - a caller's rules, checked and with their paths looked up
 * @list: sorted; each has a key of its own
 * @count: its length
 */
struct utile_draft {
	struct utile_rule *list;
	unsigned int count;
};

/* @draft comes in zeroed, and must be freed even if this fails. */
int utile_read_draft(struct utile_draft *draft, const struct utile_rule_attr __user *attrs,
		     size_t count, unsigned int flags);
void utile_free_draft(struct utile_draft *draft);

#endif /* _SECURITY_UTILE_MONITOR_DRAFT_H */
