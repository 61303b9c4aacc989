/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_MEMORY_CONTENTS_H
#define _SECURITY_UTILE_MEMORY_CONTENTS_H

#include <linux/mm_types.h>

void utile_copy_page(struct page *to, struct page *from);
void utile_read_page(struct page *page, size_t offset, void *buf, size_t len);
void utile_write_page(struct page *page, size_t offset, const void *buf, size_t len);
int utile_copy_page_user(struct page *page, size_t offset, void __user *outside, size_t len,
			 bool in);

#endif /* _SECURITY_UTILE_MEMORY_CONTENTS_H */
