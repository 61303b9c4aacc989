/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_MONITOR_RULES_H
#define _SECURITY_UTILE_MONITOR_RULES_H

#include <linux/types.h>
#include <uapi/linux/utile.h>

/* A set of rules has one table for each way to name what is reached. */
enum utile_table {		/* key			number */
	UTILE_TABLE_IPV4,	/* the address		the port */
	UTILE_TABLE_IPV6,	/* the address		the port */
	UTILE_TABLE_UNIX,	/* the name		0 */
	UTILE_TABLE_SOCKET,	/* none			AF_* or UTILE_SOCKET_* */
	UTILE_TABLE_CHAR,	/* the dev_t		the command */
	UTILE_TABLE_BLOCK,	/* the dev_t		the command */
	UTILE_TABLE_DEVICE,	/* the name		the command */
	UTILE_NR_TABLES
};

static inline bool utile_table_is_for_ioctl(enum utile_table table)
{
	return table >= UTILE_TABLE_CHAR;
}

/* From the mildest. */
enum utile_verdict {
	UTILE_ALLOWED,
	UTILE_AUDITED,
	UTILE_REFUSED,
};

/**
 * struct utile_rule - one rule, on its way into a set
 * @key: in whole words of 32 bits; a name that must match whole has its terminator
 * @bits: the leading bits of @key that count
 * @table: an enum utile_table
 * @first: the least number that it allows
 * @last: the greatest
 */
struct utile_rule {
	const u8 *key;
	u16 bits;
	u16 table;
	u32 first;
	u32 last;
};

/* One flat block, with no pointers, that never changes once it is written. */
struct utile_rules;

size_t utile_rules_size(const struct utile_rule *list, unsigned int count);
void utile_sort_rules(struct utile_rule *list, unsigned int count);

/* These three touch only their arguments, and never sleep, fault or lock. */
void utile_write_rules(struct utile_rules *rules, const struct utile_rule *list, unsigned int count,
		       unsigned int flags);
bool utile_same_rules(const struct utile_rules *a, const struct utile_rules *b);
enum utile_verdict utile_match(const struct utile_rules *rules, enum utile_table table,
			       const void *key, u32 number);

#endif /* _SECURITY_UTILE_MONITOR_RULES_H */
