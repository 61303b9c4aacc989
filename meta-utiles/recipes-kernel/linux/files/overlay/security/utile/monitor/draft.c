// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: from a caller's rules to those of a set.
 *
 * A rule with a path gives two: one for the name as it is written, and one for
 * what the name now leads to. So it covers both a symbolic link, and a socket or
 * device that is yet to appear.
 */
#include <linux/namei.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <net/ipv6.h>

#include "monitor/draft.h"

static int add(struct utile_draft *draft, const struct utile_rule_attr *attr,
	       enum utile_table table, const void *key, unsigned int bits)
{
	u8 *copy = kzalloc(round_up(bits, 32) / 8, GFP_KERNEL_ACCOUNT);

	if (!copy)
		return -ENOMEM;

	memcpy(copy, key, DIV_ROUND_UP(bits, 8));
	draft->list[draft->count++] = (struct utile_rule){
		.key = copy, .bits = bits, .table = table, .first = attr->first, .last = attr->last,
	};
	return 0;
}

static int add_address(struct utile_draft *draft, const struct utile_rule_attr *attr)
{
	const unsigned int size = attr->kind == UTILE_RULE_IPV4 ? 4 : 16;
	struct in6_addr address;

	if (attr->name || attr->length > size * 8 || attr->last > U16_MAX ||
	    !mem_is_zero(attr->address + size, sizeof(attr->address) - size))
		return -EINVAL;
	if (attr->kind == UTILE_RULE_IPV4)
		return add(draft, attr, UTILE_TABLE_IPV4, attr->address, attr->length);

	memcpy(&address, attr->address, sizeof(address));
	if (attr->length >= 96 && ipv6_addr_v4mapped(&address))
		return add(draft, attr, UTILE_TABLE_IPV4, &address.s6_addr32[3], attr->length - 96);
	return add(draft, attr, UTILE_TABLE_IPV6, &address, attr->length);
}

static int add_name(struct utile_draft *draft, const struct utile_rule_attr *attr,
		    enum utile_table table, const char *name, bool whole)
{
	return add(draft, attr, table, name, (strlen(name) + whole) * 8);
}

/* Follows the links in as much of @name as exists. The part before a "*" is no whole name. */
static int add_real_path(struct utile_draft *draft, const struct utile_rule_attr *attr, char *name,
			 bool whole)
{
	char *rest = whole ? name + strlen(name) : strrchr(name, '/');
	char buffer[UTILE_RULE_NAME_MAX], *real;
	struct path path;
	int err;

	for (;;) {
		char next = *rest;

		if (rest == name)
			return 0;

		*rest = '\0';
		err = kern_path(name, LOOKUP_FOLLOW, &path);
		*rest = next;
		if (!err)
			break;
		if (err == -ENOMEM)
			return err;
		while (*--rest != '/')
			;
	}

	/* No socket is ever known by a path that fails here. */
	real = d_absolute_path(&path, buffer, sizeof(buffer) - strlen(rest));
	path_put(&path);
	if (IS_ERR(real))
		return 0;

	strscpy(real + (real[1] ? strlen(real) : 0), rest, strlen(rest) + 1);
	return add_name(draft, attr, UTILE_TABLE_UNIX, real, whole);
}

static int add_device_number(struct utile_draft *draft, const struct utile_rule_attr *attr,
			     const char *name)
{
	struct path path;
	umode_t mode;
	dev_t number;
	int err;

	err = kern_path(name, LOOKUP_FOLLOW, &path);
	if (err)
		return err == -ENOMEM ? err : 0;

	mode = d_inode(path.dentry)->i_mode;
	number = d_inode(path.dentry)->i_rdev;
	path_put(&path);
	if (!S_ISCHR(mode) && !S_ISBLK(mode))
		return 0;
	return add(draft, attr, S_ISCHR(mode) ? UTILE_TABLE_CHAR : UTILE_TABLE_BLOCK, &number,
		   BITS_PER_TYPE(number));
}

static int add_named(struct utile_draft *draft, const struct utile_rule_attr *attr)
{
	const bool is_unix = attr->kind == UTILE_RULE_UNIX;
	char name[UTILE_RULE_NAME_MAX] = {};
	bool whole;
	int err;

	if (!attr->length || (is_unix && attr->last) ||
	    !mem_is_zero(attr->address, sizeof(attr->address)))
		return -EINVAL;
	if (attr->length >= sizeof(name))
		return -ENAMETOOLONG;
	if (attr->name > ULONG_MAX ||
	    copy_from_user(name, u64_to_user_ptr(attr->name), attr->length))
		return -EFAULT;
	if (strlen(name) != attr->length)
		return -EINVAL;

	whole = name[attr->length - 1] != '*';
	if (!whole)
		name[attr->length - 1] = '\0';
	if (name[0] && name[0] != '/' && !(is_unix && name[0] == '@'))
		return -EINVAL;

	err = add_name(draft, attr, is_unix ? UTILE_TABLE_UNIX : UTILE_TABLE_DEVICE, name, whole);
	if (err || name[0] != '/')
		return err;
	if (is_unix)
		return add_real_path(draft, attr, name, whole);
	return whole ? add_device_number(draft, attr, name) : 0;
}

static int add_attr(struct utile_draft *draft, const struct utile_rule_attr *attr,
		    unsigned int flags)
{
	if (attr->first > attr->last ||
	    !(flags & (attr->kind == UTILE_RULE_DEVICE ? UTILE_RESTRICT_IOCTL :
							 UTILE_RESTRICT_CONNECT)))
		return -EINVAL;

	switch (attr->kind) {
	case UTILE_RULE_IPV4:
	case UTILE_RULE_IPV6:
		return add_address(draft, attr);
	case UTILE_RULE_UNIX:
	case UTILE_RULE_DEVICE:
		return add_named(draft, attr);
	case UTILE_RULE_SOCKET:
		if (attr->name || attr->length ||
		    !mem_is_zero(attr->address, sizeof(attr->address)))
			return -EINVAL;
		return add(draft, attr, UTILE_TABLE_SOCKET, attr->address, 0);
	default:
		return -EINVAL;
	}
}

int utile_read_draft(struct utile_draft *draft, const struct utile_rule_attr __user *attrs,
		     size_t count, unsigned int flags)
{
	struct utile_rule_attr attr;
	int err;

	if (count > UTILE_RULES_MAX)
		return -E2BIG;

	draft->list = kvmalloc_array(2 * count, sizeof(*draft->list), GFP_KERNEL_ACCOUNT);
	if (!draft->list)
		return -ENOMEM;

	for (; count; count--, attrs++) {
		if (copy_from_user(&attr, attrs, sizeof(attr)))
			return -EFAULT;

		err = add_attr(draft, &attr, flags);
		if (err)
			return err;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	utile_sort_rules(draft->list, draft->count);
	return 0;
}

void utile_free_draft(struct utile_draft *draft)
{
	while (draft->count)
		kfree(draft->list[--draft->count].key);
	kvfree(draft->list);
}
