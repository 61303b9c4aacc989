/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_CORE_ACCOUNT_H
#define _SECURITY_UTILE_CORE_ACCOUNT_H

#include <linux/types.h>
#include <linux/uidgid.h>

struct utile_account;

struct utile_account *utile_account_get(kuid_t uid);
void utile_account_put(struct utile_account *account);

int __utile_charge(struct utile_account *account, size_t bytes, bool with_headroom);

static inline int utile_charge(struct utile_account *account, size_t bytes)
{
	return __utile_charge(account, bytes, false);
}

bool utile_has_room(const struct utile_account *account, size_t bytes);
void utile_uncharge(struct utile_account *account, size_t bytes);

void *utile_alloc(struct utile_account *account, size_t size);
void utile_free(struct utile_account *account, void *object, size_t size);
void *utile_alloc_hidden(struct utile_account *account, size_t size);
void utile_free_hidden(struct utile_account *account, void *object, size_t size);

#endif /* _SECURITY_UTILE_CORE_ACCOUNT_H */
