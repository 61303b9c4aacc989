// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the interface to user space. This file only checks, copies and dispatches.
 */
#include <linux/compat.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "interface/prctl.h"
#include "monitor/sets.h"
#include "policy/common.h"
#include "policy/copy.h"
#include "policy/fork.h"
#include "policy/gate.h"
#include "policy/heap.h"
#include "policy/label.h"
#include "policy/lock.h"
#include "policy/map.h"
#include "policy/note.h"
#include "policy/options.h"
#include "policy/pass.h"
#include "policy/revoke.h"
#include "policy/sandbox.h"
#include "policy/seal.h"
#include "policy/signal.h"
#include "policy/space.h"
#include "policy/stack.h"
#include "policy/thread.h"
#include "policy/tile.h"
#include "policy/view.h"
#include "policy/violation.h"

static_assert(sizeof(struct utile_cap_attr) == 8);
static_assert(sizeof(struct utile_map_attr) == 24);
static_assert(sizeof(struct utile_label_attr) == 76);
static_assert(sizeof(struct utile_stats_attr) == 64);
static_assert(sizeof(struct utile_gate_attr) == 56);
static_assert(sizeof(struct utile_copy_attr) == 24);
static_assert(sizeof(struct utile_rule_attr) == 40);
static_assert(sizeof(struct utile_run_attr) == 32 + sizeof(struct utile_regs));

/* The sizes in the first ABI, below which no caller can go. */
#define MAP_ATTR_SIZE_MIN	offsetofend(struct utile_map_attr, flags)
#define LABEL_ATTR_SIZE_MIN	offsetofend(struct utile_label_attr, tags)
#define STATS_ATTR_SIZE_MIN	offsetofend(struct utile_stats_attr, violations)
#define GATE_ATTR_SIZE_MIN	offsetofend(struct utile_gate_attr, flags)
#define COPY_ATTR_SIZE_MIN	offsetofend(struct utile_copy_attr, len)
#define RUN_ATTR_SIZE_MIN	offsetofend(struct utile_run_attr, regs)

static int check_size(size_t size, size_t min)
{
	if (size < min)
		return -EINVAL;
	return size > PAGE_SIZE ? -E2BIG : 0;
}

static __always_inline int get_attr(void *attr, size_t known, size_t min,
				    const void __user *uattr, size_t size)
{
	return check_size(size, min) ?: copy_struct_from_user(attr, known, uattr, size);
}

static int get_text(char *text, const char __user *utext, long size)
{
	long i, len = strncpy_from_user(text, utext, size);

	if (len < 0)
		return len;
	if (len == size)
		return -ENAMETOOLONG;

	for (i = 0; i < len; i++)
		if ((u8)text[i] < ' ' || text[i] == 0x7f)
			return -EINVAL;
	return 0;
}

/* @name comes in zeroed. */
static int get_name(char name[UTILE_NAME_MAX], const char __user *uname)
{
	return get_text(name, uname, UTILE_NAME_MAX);
}

static int op_create(enum utile_kind kind, const char __user *uname, bool common)
{
	char name[UTILE_NAME_MAX] = {};
	int err = uname ? get_name(name, uname) : 0;

	if (err)
		return err;
	return common ? utile_create_common(kind, name) : utile_create(kind, name);
}

static int op_create_heap(const char __user *uname)
{
	char name[UTILE_NAME_MAX] = {};

	return (uname ? get_name(name, uname) : 0) ?: utile_create_heap(name);
}

/* What sigaltstack() would say, which a program's seccomp filter may not allow. */
static int op_get_altstack(void)
{
	return (on_sig_stack(current_user_stack_pointer()) ? UTILE_ALTSTACK_ON : 0) |
	       (current->sas_ss_flags & SS_AUTODISARM ? UTILE_ALTSTACK_DISARMS : 0);
}

static int op_set_name(struct utile_space *space, int id, const char __user *uname)
{
	char name[UTILE_NAME_MAX] = {};

	return get_name(name, uname) ?: utile_set_name(space, id, name);
}

static int op_get_name(struct utile_space *space, int id, char __user *buf, size_t size)
{
	char name[UTILE_NAME_MAX];
	int err = utile_get_name(space, id, name);
	size_t needed;

	if (err)
		return err;

	needed = strlen(name) + 1;
	if (size < needed)
		return -ERANGE;
	return copy_to_user(buf, name, needed) ? -EFAULT : 0;
}

static int op_set_policy(const char __user *uid, const char __user *utext)
{
	char *text __free(kfree) = kmalloc(UTILE_POLICY_TEXT_MAX, GFP_KERNEL);
	char id[UTILE_NAME_MAX] = {};

	if (!text)
		return -ENOMEM;
	return get_name(id, uid) ?: get_text(text, utext, UTILE_POLICY_TEXT_MAX) ?:
	       utile_set_policy(id, text);
}

static int op_map(struct utile_space *space, int id, struct utile_map_attr __user *uattr,
		  size_t size)
{
	struct utile_map_attr attr;
	unsigned long addr;
	int err;

	err = get_attr(&attr, sizeof(attr), MAP_ATTR_SIZE_MIN, uattr, size);
	if (err)
		return err;
	if (attr.flags)
		return -EINVAL;

	/* Find out now if the result has nowhere to go: the caller may not unmap. */
	if (put_user(attr.addr, &uattr->addr))
		return -EFAULT;

	addr = min_t(u64, attr.addr, ULONG_MAX);
	err = utile_map(space, id, &addr, min_t(u64, attr.len, ULONG_MAX), attr.prot);
	return err ?: put_user((u64)addr, &uattr->addr);
}

static int op_protect_pages(struct utile_space *space, int id, const void __user *uattr,
			    size_t size)
{
	struct utile_map_attr attr;
	int err = get_attr(&attr, sizeof(attr), MAP_ATTR_SIZE_MIN, uattr, size);

	if (err)
		return err;
	if (attr.flags || attr.addr > ULONG_MAX || attr.len > ULONG_MAX)
		return -EINVAL;
	return utile_protect_pages(space, id, attr.addr, attr.len, attr.prot);
}

static int op_seal(struct utile_space *space, int id, const void __user *uattr, size_t size)
{
	struct utile_gate_attr attr;

	return get_attr(&attr, sizeof(attr), GATE_ATTR_SIZE_MIN, uattr, size) ?:
	       utile_seal(space, id, &attr);
}

static int op_copy(struct utile_space *space, int id, const void __user *uattr, size_t size,
		   bool in)
{
	struct utile_copy_attr attr;

	return get_attr(&attr, sizeof(attr), COPY_ATTR_SIZE_MIN, uattr, size) ?:
	       utile_copy(space, id, &attr, in);
}

static noinline long op_run(struct utile_space *space, int id, void __user *uattr, size_t size)
{
	struct utile_run_attr attr __uninitialized;
	int err = get_attr(&attr, sizeof(attr), RUN_ATTR_SIZE_MIN, uattr, size);

	if (err)
		return err;
	return attr.flags ? -EINVAL : utile_run(space, id, &attr, uattr);
}

static int op_stats(struct utile_space *space, void __user *ustats, size_t size)
{
	int err = check_size(size, STATS_ATTR_SIZE_MIN);
	struct utile_stats_attr stats = {};

	if (err)
		return err;

	if (space)
		utile_space_stats(space, &stats);
	return copy_struct_to_user(ustats, size, &stats, sizeof(stats), NULL);
}

static int get_label_attr(struct utile_label_attr *attr, const void __user *uattr, size_t size)
{
	int err = get_attr(attr, sizeof(*attr), LABEL_ATTR_SIZE_MIN, uattr, size);

	if (err)
		return err;
	return attr->kind > UTILE_INTEGRITY || attr->change > UTILE_LABEL_REMOVE ? -EINVAL : 0;
}

static int op_set_label(struct utile_space *space, int target, const void __user *uattr,
			size_t size)
{
	struct utile_label_attr attr;
	int err = get_label_attr(&attr, uattr, size);

	if (err)
		return err;
	return attr.count > UTILE_LABEL_MAX ? -E2BIG : utile_set_label(space, target, &attr);
}

static int op_get_label(struct utile_space *space, int target, void __user *uattr, size_t size)
{
	struct utile_label_attr attr;
	int err = get_label_attr(&attr, uattr, size);

	if (err)
		return err;
	if (attr.change)
		return -EINVAL;
	return utile_get_label(space, target, &attr) ?:
	       copy_struct_to_user(uattr, size, &attr, sizeof(attr), NULL);
}

static int op_switch_set(struct utile_space *space, const int __user *uids, size_t count,
			 bool unlock)
{
	int *ids;
	int ret;

	if (count > UTILE_CAPS_MAX)
		return -E2BIG;

	ids = memdup_array_user(uids, count, sizeof(*ids));
	if (IS_ERR(ids))
		return PTR_ERR(ids);

	ret = utile_switch_set(space, ids, count, unlock);
	kfree(ids);
	return min(ret, 0);
}

static int op_with_caps(int (*fn)(struct utile_space *, const struct utile_caps *, int),
			unsigned int allowed, unsigned long ucaps, size_t count, int holder)
{
	struct utile_caps caps;
	int err;

	err = utile_get_caps(&caps, (const void __user *)ucaps, count, allowed) ?:
	      fn(utile_current_space(), &caps, holder);
	utile_put_caps(&caps);
	return err;
}

/* How many of a, b and c each operation uses. */
static const u8 op_args[] = {
	[UTILE_OP_VERSION] = 0,
	[UTILE_OP_CREATE] = 1,
	[UTILE_OP_KILL] = 1,
	[UTILE_OP_LOCK] = 1,
	[UTILE_OP_UNLOCK] = 1,
	[UTILE_OP_GET] = 1,
	[UTILE_OP_MAP] = 3,
	[UTILE_OP_UNMAP] = 3,
	[UTILE_OP_PROTECT] = 2,
	[UTILE_OP_TRANSFER] = 3,
	[UTILE_OP_REVOKE] = 3,
	[UTILE_OP_OFFER] = 2,
	[UTILE_OP_SET_NAME] = 2,
	[UTILE_OP_GET_NAME] = 3,
	[UTILE_OP_STATS] = 2,
	[UTILE_OP_LOCK_SET] = 2,
	[UTILE_OP_UNLOCK_SET] = 2,
	[UTILE_OP_CREATE_TAG] = 1,
	[UTILE_OP_CREATE_VIEW] = 1,
	[UTILE_OP_CREATE_STACK] = 1,
	[UTILE_OP_GRANT] = 3,
	[UTILE_OP_REVOKE_GRANT] = 3,
	[UTILE_OP_VIEW_ADD] = 3,
	[UTILE_OP_VIEW_REMOVE] = 3,
	[UTILE_OP_VIEW_GET] = 2,
	[UTILE_OP_SET_LABEL] = 3,
	[UTILE_OP_GET_LABEL] = 3,
	[UTILE_OP_SET_FORK] = 2,
	[UTILE_OP_SET_OPTION] = 2,
	[UTILE_OP_GET_OPTION] = 1,
	[UTILE_OP_DROP_ALL] = 0,
	[UTILE_OP_SET_POLICY] = 2,
	[UTILE_OP_OPEN_STACK] = 1,
	[UTILE_OP_CLOSE_STACK] = 1,
	[UTILE_OP_SEAL] = 3,
	[UTILE_OP_CALL] = 3,
	[UTILE_OP_RETURN] = 1,
	[UTILE_OP_CREATE_SANDBOX] = 1,
	[UTILE_OP_ALLOW] = 3,
	[UTILE_OP_RUN] = 3,
	[UTILE_OP_COPY_IN] = 3,
	[UTILE_OP_COPY_OUT] = 3,
	[UTILE_OP_PROTECT_PAGES] = 3,
	[UTILE_OP_REPORT] = 3,
	[UTILE_OP_CREATE_COMMON] = 2,
	[UTILE_OP_GET_ALTSTACK] = 0,
	[UTILE_OP_TALLY] = 2,
	[UTILE_OP_CREATE_HEAP] = 1,
	[UTILE_OP_RELEASE_HEAP] = 1,
	[UTILE_OP_ADOPT_HEAP] = 1,
	[UTILE_OP_DISCARD] = 3,
	[UTILE_OP_RESTRICT] = 3,
};

/* A process without a space has no tile to name, so only empty lists succeed. */
static int dispatch_without_tiles(unsigned long op, unsigned long count)
{
	switch (op) {
	case UTILE_OP_TRANSFER:
	case UTILE_OP_REVOKE:
	case UTILE_OP_OFFER:
	case UTILE_OP_LOCK_SET:
	case UTILE_OP_UNLOCK_SET:
	case UTILE_OP_GRANT:
	case UTILE_OP_REVOKE_GRANT:
	case UTILE_OP_VIEW_ADD:
	case UTILE_OP_VIEW_REMOVE:
		if (count > UTILE_CAPS_MAX)
			return -E2BIG;
		return count ? -ENOENT : 0;
	default:
		return -ENOENT;
	}
}

static noinline int dispatch(unsigned long op, unsigned long a, unsigned long b, unsigned long c)
{
	struct utile_space *space = utile_current_space();
	unsigned int args;

	if (op >= ARRAY_SIZE(op_args))
		return -EINVAL;

	op = array_index_nospec(op, ARRAY_SIZE(op_args));
	args = op_args[op];
	if ((args < 1 && a) || (args < 2 && b) || (args < 3 && c))
		return -EINVAL;

	if (space)
		utile_settle_signals(space);

	switch (op) {
	case UTILE_OP_VERSION:
		return UTILE_ABI_VERSION;
	case UTILE_OP_CREATE:
		return op_create(UTILE_KIND_TILE, (const char __user *)a, false);
	case UTILE_OP_CREATE_TAG:
		return op_create(UTILE_KIND_TAG, (const char __user *)a, false);
	case UTILE_OP_CREATE_VIEW:
		return op_create(UTILE_KIND_VIEW, (const char __user *)a, false);
	case UTILE_OP_CREATE_STACK:
		return op_create(UTILE_KIND_STACK, (const char __user *)a, false);
	case UTILE_OP_CREATE_SANDBOX:
		return op_create(UTILE_KIND_SANDBOX, (const char __user *)a, false);
	case UTILE_OP_CREATE_COMMON:
		if (b > 1)
			return -EINVAL;
		return op_create(b ? UTILE_KIND_STACK : UTILE_KIND_TILE, (const char __user *)a,
				 true);
	case UTILE_OP_CREATE_HEAP:
		return op_create_heap((const char __user *)a);
	case UTILE_OP_GET_ALTSTACK:
		return op_get_altstack();
	case UTILE_OP_RETURN:
		/* Inside a gate it never gets this far. */
		return -EINVAL;
	case UTILE_OP_STATS:
		return op_stats(space, (void __user *)a, b);
	case UTILE_OP_SET_LABEL:
		return op_set_label(space, a, (const void __user *)b, c);
	case UTILE_OP_GET_LABEL:
		return op_get_label(space, a, (void __user *)b, c);
	case UTILE_OP_SET_OPTION:
		return utile_set_option(a, b);
	case UTILE_OP_GET_OPTION:
		return utile_get_option(space, a);
	case UTILE_OP_DROP_ALL:
		return utile_drop_all();
	case UTILE_OP_SET_POLICY:
		return op_set_policy((const char __user *)a, (const char __user *)b);
	case UTILE_OP_RESTRICT:
		return utile_restrict((const void __user *)a, b, c);
	}

	if (!space)
		return dispatch_without_tiles(op, b);

	switch (op) {
	case UTILE_OP_KILL:
		return utile_kill(space, a);
	case UTILE_OP_GET:
		return utile_get(space, a);
	case UTILE_OP_MAP:
		return op_map(space, a, (void __user *)b, c);
	case UTILE_OP_UNMAP:
		return utile_unmap(space, a, b, c);
	case UTILE_OP_PROTECT:
		return utile_protect(space, a, b);
	case UTILE_OP_TRANSFER:
		return op_with_caps(utile_transfer, UTILE_ALL_RIGHTS & ~UTILE_OWN, a, b, c);
	case UTILE_OP_REVOKE:
		return op_with_caps(utile_revoke, UTILE_ALL_RIGHTS, a, b, c);
	case UTILE_OP_GRANT:
		return op_with_caps(utile_grant, UTILE_ALL_RIGHTS, a, b, c);
	case UTILE_OP_REVOKE_GRANT:
		return op_with_caps(utile_revoke_grant, UTILE_ALL_RIGHTS, a, b, c);
	case UTILE_OP_VIEW_ADD:
		return op_with_caps(utile_view_add, UTILE_ALL_RIGHTS, a, b, c);
	case UTILE_OP_VIEW_REMOVE:
		return op_with_caps(utile_view_remove, UTILE_ALL_RIGHTS, a, b, c);
	case UTILE_OP_VIEW_GET:
		return utile_view_get(space, a, b);
	case UTILE_OP_LOCK_SET:
	case UTILE_OP_UNLOCK_SET:
		return op_switch_set(space, (const int __user *)a, b, op == UTILE_OP_UNLOCK_SET);
	case UTILE_OP_SET_FORK:
		return utile_set_fork_mode(space, a, b);
	case UTILE_OP_SET_NAME:
		return op_set_name(space, a, (const char __user *)b);
	case UTILE_OP_GET_NAME:
		return op_get_name(space, a, (char __user *)b, c);
	case UTILE_OP_OPEN_STACK:
		return utile_open_stack(space, a);
	case UTILE_OP_CLOSE_STACK:
		return utile_close_stack(space, a);
	case UTILE_OP_SEAL:
		return op_seal(space, a, (const void __user *)b, c);
	case UTILE_OP_ALLOW:
		return utile_allow(space, a, b, c);
	case UTILE_OP_COPY_IN:
	case UTILE_OP_COPY_OUT:
		return op_copy(space, a, (const void __user *)b, c, op == UTILE_OP_COPY_IN);
	case UTILE_OP_PROTECT_PAGES:
		return op_protect_pages(space, a, (const void __user *)b, c);
	case UTILE_OP_REPORT:
		return utile_report_syscall(space, a, UTILE_KIND_SANDBOX, b, c);
	case UTILE_OP_TALLY:
		return utile_tally(space, a, b);
	case UTILE_OP_RELEASE_HEAP:
		return utile_release_heap(space, a);
	case UTILE_OP_ADOPT_HEAP:
		return utile_adopt_heap(space, a);
	case UTILE_OP_DISCARD:
		return utile_discard(space, a, b, c);
	default:
		/* Another thread has made the space since the caller looked, so start again. */
		return restart_syscall();
	}
}

/* For a process that has a space. What is on a busy path skips the tables. */
long utile_prctl(unsigned long op, unsigned long a, unsigned long b, unsigned long c)
{
	struct utile_space *space = utile_current_space();

	if (op == UTILE_OP_CALL)
		return utile_call_gate(space, a, b, c);

	if (likely(!(b | c))) {
		if (op == UTILE_OP_UNLOCK)
			return utile_unlock(space, a);
		if (op == UTILE_OP_LOCK)
			return utile_lock(space, a);
	}

	if (op == UTILE_OP_RUN)
		return op_run(space, a, (void __user *)b, c);
	if (op == UTILE_OP_OFFER && !c)
		return utile_offer((const void __user *)a, b);
	if (op == UTILE_OP_GET_ALTSTACK && !(a | b | c))
		return op_get_altstack();
	return dispatch(op, a, b, c);
}

/* For a process that has none yet. */
int utile_task_prctl(int option, unsigned long op, unsigned long a, unsigned long b,
		     unsigned long c)
{
	if (option != PR_UTILE)
		return -ENOSYS;

	/* Only native registers and system call numbers are known here. */
	if (in_compat_syscall()) {
		pr_notice_ratelimited("utile: no tiles for 32-bit process %d\n",
				      task_tgid_nr(current));
		return -EOPNOTSUPP;
	}
	return utile_hw_obstacle() ? -EOPNOTSUPP : dispatch(op, a, b, c);
}
