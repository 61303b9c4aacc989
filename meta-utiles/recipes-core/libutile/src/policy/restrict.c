// SPDX-License-Identifier: MIT
/* Gives the kernel's monitor the rules of a policy. */
#include "restrict.h"

#include "../rules/rule.h"

/* Returns the number of rules, or -1 if the list allows everything. @rules may be NULL. */
static int list_rules(const struct utile_policy *policy, enum utile_policy_key key,
		      struct utile_rule_attr *rules)
{
	const char *text = utile_policy_item(policy, key, 0);
	struct item scratch;
	int count = 0;

	if (!policy->settings[key].line)
		return -1;

	for (; *text; text += text_length(text) + 1) {
		/* The file's parser has let only good items by. */
		utile_rule_parse(&scratch, key_subject(key), text, text_length(text));
		if (scratch.allows_all)
			return -1;
		for (size_t i = 0; rules && i < scratch.count * sizeof(*rules); i++)
			((char *)&rules[count])[i] = ((const char *)scratch.rules)[i];
		count += (int)scratch.count;
	}
	return count;
}

NOINLINE long utile_policy_restrict(const struct utile_policy *policy)
{
	const int destinations = list_rules(policy, UTILE_POLICY_CONNECT, NULL);
	const int devices = list_rules(policy, UTILE_POLICY_IOCTL, NULL);
	struct utile_rule_attr rules[destinations + devices + 3];
	unsigned int flags = 0;
	int count = 0;

	if (destinations >= 0) {
		count += list_rules(policy, UTILE_POLICY_CONNECT, rules);
		flags |= UTILE_RESTRICT_CONNECT;
	}
	if (devices >= 0) {
		count += list_rules(policy, UTILE_POLICY_IOCTL, rules + count);
		flags |= UTILE_RESTRICT_IOCTL;
	}
	if (!flags)
		return 0;

	if (utile_policy_value(policy, UTILE_POLICY_MODE) == UTILE_MODE_AUDIT)
		flags |= UTILE_RESTRICT_AUDIT;
	return utile_sys(SYS_prctl, PR_UTILE, UTILE_OP_RESTRICT, (long)rules, count, flags, 0);
}
