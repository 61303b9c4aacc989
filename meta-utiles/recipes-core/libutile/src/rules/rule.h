/* SPDX-License-Identifier: MIT */
/* The items of the lists "connect" and "ioctl". libutile and libutile-policy each have a copy. */
#ifndef RULES_RULE_H
#define RULES_RULE_H

#include <linux/utile.h>
#include <stddef.h>

/* "*:443" is one rule for IPv4 and one for IPv6. */
#define RULES_IN_AN_ITEM	2

/* What an item means. The names in its rules point into its text. */
struct item {
	struct utile_rule_attr rules[RULES_IN_AN_ITEM];
	unsigned int count;
	/* It is "*", so its list needs no rules at all. */
	unsigned int allows_all;
};

/*
 * @subject is UTILE_RESTRICT_CONNECT or _IOCTL. Returns NULL, or what the item's author must
 * change. Calls no function of the C library.
 */
const char *utile_rule_parse(struct item *item, unsigned int subject, const char *text,
			     size_t length);

#endif /* RULES_RULE_H */
