// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: a process's note of its policy. The kernel only shows it to monitors,
 * which could not tell from the files what a running process once read.
 */
#include <linux/overflow.h>
#include <linux/string.h>

#include "account.h"
#include "policy.h"

static size_t policy_size(const char *text)
{
	return struct_size_t(struct utile_policy, text, strlen(text) + 1);
}

static int add_policy(struct utile_space *space, const char id[UTILE_NAME_MAX], const char *text)
{
	struct utile_policy *policy = utile_alloc(space->account, policy_size(text));

	lockdep_assert_held(&space->mutex);
	if (!policy)
		return -ENOMEM;

	memcpy(policy->id, id, UTILE_NAME_MAX);
	memcpy(policy->text, text, strlen(text) + 1);
	/* Pairs with utile_space_policy(). */
	smp_store_release(&space->policy, policy);
	return 0;
}

/* Returns 1 if the process has given the same one before. */
int utile_set_policy(const char id[UTILE_NAME_MAX], const char *text)
{
	struct utile_space *space = utile_space_get_or_create();

	if (IS_ERR(space))
		return PTR_ERR(space);

	guard(mutex)(&space->mutex);
	if (!space->policy)
		return add_policy(space, id, text);
	return strcmp(space->policy->id, id) || strcmp(space->policy->text, text) ? -EEXIST : 1;
}

/* Needs the mutexes of both. */
int utile_copy_policy(struct utile_space *space, const struct utile_space *parent)
{
	return parent->policy ? add_policy(space, parent->policy->id, parent->policy->text) : 0;
}

/* Nothing can find @space any more. */
void utile_free_policy(struct utile_space *space)
{
	if (space->policy)
		utile_free(space->account, space->policy, policy_size(space->policy->text));
}
