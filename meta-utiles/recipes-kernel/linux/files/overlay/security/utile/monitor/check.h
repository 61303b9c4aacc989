/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_MONITOR_CHECK_H
#define _SECURITY_UTILE_MONITOR_CHECK_H

#include "monitor/sets.h"

/**
 * struct utile_call_to - what a call wants to reach
 * @table: where to look for it
 * @key: as for utile_match()
 * @number: the port or command
 * @name: NULL, or another key, by which a set may know it too
 * @names: the table for @name
 * @atomic: the hook runs under a spinlock, or a socket's lock
 */
struct utile_call_to {
	enum utile_table table;
	const void *key;
	u32 number;
	const char *name;
	enum utile_table names;
	bool atomic;
};

/* The quick check. A call that does not pass it goes on to utile_judge_call(). */
static __always_inline bool utile_allows(const struct utile_rule_set *set, enum utile_table table,
					 const void *key, u32 number)
{
	do {
		if (utile_match_set(set, table, key, number) != UTILE_ALLOWED)
			return false;
		set = set->older;
	} while (set);
	return true;
}

__printf(2, 3) int utile_judge_call(const struct utile_call_to *call, const char *format, ...);

#endif /* _SECURITY_UTILE_MONITOR_CHECK_H */
