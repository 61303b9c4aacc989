// SPDX-License-Identifier: MIT
/* Gives the kernel's monitor its rules. */
#include <stdlib.h>
#include <string.h>

#include "../rules/rule.h"
#include "call.h"

#define BLANKS " \t\n"

struct rules {
	struct utile_rule_attr *all;
	size_t count;
	unsigned int subjects;
};

/* Returns 0 or an error number. */
static int add_list(struct rules *rules, unsigned int subject, const char *list)
{
	const size_t before = rules->count;
	unsigned int allows_all = 0;
	struct item item;

	if (!list)
		return 0;

	do {
		const char *text = list + strspn(list, BLANKS);
		size_t length = strcspn(text, ",");

		list = text + length;
		while (length && strchr(BLANKS, text[length - 1]))
			length--;
		if (utile_rule_parse(&item, subject, text, length))
			return EINVAL;
		if (rules->count + item.count > UTILE_RULES_MAX)
			return E2BIG;

		memcpy(rules->all + rules->count, item.rules, item.count * sizeof(*item.rules));
		rules->count += item.count;
		allows_all |= item.allows_all;
	} while (*list++);

	if (allows_all)
		rules->count = before;
	else
		rules->subjects |= subject;
	return 0;
}

int utile_restrict(const char *destinations, const char *devices)
{
	struct rules rules = { .all = malloc(UTILE_RULES_MAX * sizeof(*rules.all)) };
	long result;

	if (!rules.all)
		return -1;

	result = -(add_list(&rules, UTILE_RESTRICT_CONNECT, destinations) ?:
		   add_list(&rules, UTILE_RESTRICT_IOCTL, devices));
	if (result) {
		free(rules.all);
		return call_refused((int)-result);
	}

	if (rules.subjects)
		result = call_raw(UTILE_OP_RESTRICT, (uintptr_t)rules.all, rules.count, rules.subjects);
	free(rules.all);
	return result ? call_failed(result) : 0;
}
