// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: how much memory each user has in them.
 *
 * Tile pages can be neither reclaimed nor moved. The limits are per user, so
 * that fork does not multiply them, with a second one over all unprivileged
 * users, so that a range of subordinate ids does not either.
 */
#include <linux/hashtable.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/utile_inner.h>

#include "core/account.h"
#include "core/limits.h"
#include "core/sysctl.h"

struct utile_account {
	struct hlist_node node;
	kuid_t uid;
	unsigned int spaces;
	u64 bytes;
};

/* Guards the table, every account and the total. Innermost. */
static DEFINE_SPINLOCK(accounts_lock);
static DEFINE_HASHTABLE(accounts, 5);
static u64 unprivileged_bytes;

struct utile_account *utile_account_get(kuid_t uid)
{
	struct utile_account *fresh __free(kfree) = kzalloc(sizeof(*fresh), GFP_KERNEL);
	struct utile_account *account;

	if (!fresh)
		return NULL;

	guard(spinlock)(&accounts_lock);
	hash_for_each_possible(accounts, account, node, __kuid_val(uid)) {
		if (uid_eq(account->uid, uid)) {
			account->spaces++;
			return account;
		}
	}

	fresh->uid = uid;
	fresh->spaces = 1;
	hash_add(accounts, &fresh->node, __kuid_val(uid));
	return no_free_ptr(fresh);
}

void utile_account_put(struct utile_account *account)
{
	guard(spinlock)(&accounts_lock);
	if (--account->spaces)
		return;

	WARN_ON_ONCE(account->bytes);
	hash_del(&account->node);
	kfree(account);
}

static bool is_unprivileged(const struct utile_account *account)
{
	return !uid_eq(account->uid, GLOBAL_ROOT_UID);
}

static bool is_within(u64 bytes, unsigned long limit_kbytes, bool with_headroom)
{
	u64 limit = (u64)limit_kbytes * SZ_1K;

	return bytes <= limit + (with_headroom ? limit / UTILE_HEADROOM_DIVISOR : 0);
}

static bool fits(const struct utile_account *account, size_t bytes, bool with_headroom)
{
	if (!is_within(account->bytes + bytes, READ_ONCE(utile_max_user_kbytes), with_headroom))
		return false;
	return !is_unprivileged(account) ||
	       is_within(unprivileged_bytes + bytes, READ_ONCE(utile_max_unprivileged_kbytes),
			 with_headroom);
}

/* A touch cannot return an error, so calls that can are refused well before it is. */
int __utile_charge(struct utile_account *account, size_t bytes, bool with_headroom)
{
	guard(spinlock)(&accounts_lock);
	if (!fits(account, bytes, with_headroom))
		return -ENOMEM;

	if (is_unprivileged(account))
		unprivileged_bytes += bytes;
	account->bytes += bytes;
	return 0;
}

/* Whether utile_charge() would succeed now. */
bool utile_has_room(const struct utile_account *account, size_t bytes)
{
	guard(spinlock)(&accounts_lock);
	return fits(account, bytes, false);
}

void utile_uncharge(struct utile_account *account, size_t bytes)
{
	guard(spinlock)(&accounts_lock);
	if (is_unprivileged(account))
		unprivileged_bytes -= bytes;
	account->bytes -= bytes;
}

/* A zeroed kernel object, charged to @account and to the memory cgroup. */
void *utile_alloc(struct utile_account *account, size_t size)
{
	size_t bytes = kmalloc_size_roundup(size);
	void *object;

	if (utile_charge(account, bytes))
		return NULL;

	object = kvzalloc(size, GFP_KERNEL_ACCOUNT);
	if (!object)
		utile_uncharge(account, bytes);
	return object;
}

/* May sleep if @size is more than a page. */
void utile_free(struct utile_account *account, void *object, size_t size)
{
	kvfree(object);
	utile_uncharge(account, kmalloc_size_roundup(size));
}

/* The same two, for an object in the inner domain. */
void *utile_alloc_hidden(struct utile_account *account, size_t size)
{
	void *object;

	if (utile_charge(account, utile_inner_footprint(size)))
		return NULL;

	object = utile_inner_alloc(size, GFP_KERNEL_ACCOUNT);
	if (!object)
		utile_uncharge(account, utile_inner_footprint(size));
	return object;
}

void utile_free_hidden(struct utile_account *account, void *object, size_t size)
{
	utile_inner_free(object, size);
	utile_uncharge(account, utile_inner_footprint(size));
}
