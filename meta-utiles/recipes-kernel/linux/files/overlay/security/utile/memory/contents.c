// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the kernel's own copies of what is in their pages.
 */
#include <linux/cacheflush.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/utile_inner.h>

#include "memory/contents.h"

void utile_copy_page(struct page *to, struct page *from)
{
	void *source __free(utile_close_page) = utile_open_page(from);
	void *target __free(utile_close_page) = utile_open_page(to);

	copy_page(target, source);
}

void utile_read_page(struct page *page, size_t offset, void *buf, size_t len)
{
	void *contents __free(utile_close_page) = utile_open_page(page);

	memcpy(buf, contents + offset, len);
}

void utile_write_page(struct page *page, size_t offset, const void *buf, size_t len)
{
	void *contents __free(utile_close_page) = utile_open_page(page);

	memcpy(contents + offset, buf, len);
	/* So that it is cleaned if it becomes code. */
	flush_dcache_page(page);
}

static bool copy_directly(struct page *page, size_t offset, void __user *outside, size_t len,
			  bool in)
{
	void *contents __free(utile_close_page) = utile_open_page(page);
	size_t left = in ? copy_from_user(contents + offset, outside, len) :
			   copy_to_user(outside, contents + offset, len);

	if (in)
		flush_dcache_page(page);
	return !left;
}

/* The inner domain takes the place of the user's memory, so the two are never there together. */
static bool copy_by_stack(struct page *page, size_t offset, void __user *outside, size_t len,
			  bool in)
{
	size_t done, part, left = 0;
	u8 buf[SZ_1K] __uninitialized;

	for (done = 0; !left && done < len; done += part) {
		part = min(len - done, sizeof(buf));
		if (in) {
			left = copy_from_user(buf, outside + done, part);
			utile_write_page(page, offset + done, buf, part - left);
		} else {
			utile_read_page(page, offset + done, buf, part);
			left = copy_to_user(outside + done, buf, part);
		}
	}
	memzero_explicit(buf, min(len, sizeof(buf)));
	return !left;
}

/* May fault, on a tile too. */
int utile_copy_page_user(struct page *page, size_t offset, void __user *outside, size_t len,
			 bool in)
{
	bool whole = IS_ENABLED(CONFIG_SECURITY_UTILE_INNER) ?
		     copy_by_stack(page, offset, outside, len, in) :
		     copy_directly(page, offset, outside, len, in);

	return whole ? 0 : -EFAULT;
}
