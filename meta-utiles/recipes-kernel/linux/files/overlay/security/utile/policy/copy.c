// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: copies into and out of a sandbox.
 *
 * They go through a mapping of the kernel's own, so a thread outside never
 * has the sandbox open, and cannot be made to run its code.
 */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "memory/contents.h"
#include "memory/pages.h"
#include "policy/copy.h"
#include "policy/rights.h"

static struct page *get_sandbox_page(struct utile_space *space, int id, unsigned long addr,
				     unsigned int access)
{
	struct utile_region *region;
	struct utile_tile *tile;

	guard(mutex)(&space->mutex);
	tile = utile_require(space, id, UTILE_KIND_SANDBOX, UTILE_OWN);
	if (IS_ERR(tile))
		return ERR_CAST(tile);

	region = utile_find_region(space, addr);
	if (!region || region->tile != tile || !utile_page_allows(region, addr, access))
		return ERR_PTR(-EFAULT);
	return utile_get_page(space, region, addr & PAGE_MASK);
}

/* Returns whether the page is code that has changed. It may have become code during the copy. */
static bool put_sandbox_page(struct utile_space *space, struct page *page, unsigned long addr,
			     bool written)
{
	struct utile_region *region;

	guard(mutex)(&space->mutex);
	utile_put_page(page);
	region = written ? utile_find_region(space, addr) : NULL;
	return region && utile_page_allows(region, addr, UTILE_EXEC) &&
	       utile_clean_page(region, addr);
}

static int check_owner(struct utile_space *space, int id)
{
	guard(mutex)(&space->mutex);
	return PTR_ERR_OR_ZERO(utile_require(space, id, UTILE_KIND_SANDBOX, UTILE_OWN));
}

static bool is_user_range(u64 start, u64 len)
{
	return len <= TASK_SIZE && start <= TASK_SIZE - len;
}

int utile_copy(struct utile_space *space, int id, const struct utile_copy_attr *attr, bool in)
{
	bool stale = false;
	size_t done, len;
	int err = 0;

	if (!attr->len)
		return check_owner(space, id);
	if (!is_user_range(attr->inside, attr->len) ||
	    !is_user_range(untagged_addr(attr->outside), attr->len))
		return -EFAULT;

	for (done = 0; !err && done < attr->len; done += len) {
		unsigned long addr = attr->inside + done;
		struct page *page;

		page = fatal_signal_pending(current) ? ERR_PTR(-EINTR) :
		       get_sandbox_page(space, id, addr, in ? UTILE_WRITE : UTILE_READ);
		if (IS_ERR(page)) {
			err = PTR_ERR(page);
			break;
		}

		len = min_t(size_t, attr->len - done, PAGE_SIZE - offset_in_page(addr));
		/* The caller's side can fault in a tile, so no lock is held. */
		err = utile_copy_page_user(page, offset_in_page(addr),
					   u64_to_user_ptr(attr->outside) + done, len, in);
		stale |= put_sandbox_page(space, page, addr & PAGE_MASK, in);
		cond_resched();
	}
	if (stale)
		utile_arch_forget_code();
	return err;
}
