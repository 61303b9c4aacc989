/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tiles: the inner domain, which is memory that a stray access by the kernel cannot reach.
 *
 * Its pages are missing from the linear map. Their linear addresses still name
 * them, but must be opened to be used. While anything is open, its CPU takes no
 * interrupt and has no user memory, so the caller must neither sleep nor fault.
 * Things are closed in the reverse order of their opening, and the first that is
 * opened always gets the same address.
 *
 * Without CONFIG_SECURITY_UTILE_INNER, all of this is ordinary kernel memory.
 */
#ifndef _LINUX_UTILE_INNER_H
#define _LINUX_UTILE_INNER_H

#include <linux/cleanup.h>
#include <linux/highmem.h>
#include <linux/slab.h>

#ifdef CONFIG_SECURITY_UTILE_INNER

void utile_inner_init(void);

/* The caller owns @page, and shows it again before it frees it. */
void utile_hide_page(struct page *page);
void utile_show_page(struct page *page);

void *utile_inner_open(const void *object, size_t size);
void utile_inner_close(const void *opened);

static inline void *utile_open_page(struct page *page)
{
	return utile_inner_open(page_address(page), PAGE_SIZE);
}

static inline void utile_close_page(const void *opened)
{
	utile_inner_close(opened);
}

/* Zeroed. */
void *utile_inner_alloc(size_t size, gfp_t gfp);
void utile_inner_free(void *object, size_t size);

static inline size_t utile_inner_footprint(size_t size)
{
	return PAGE_ALIGN(size);
}

#else /* CONFIG_SECURITY_UTILE_INNER */

static inline void utile_inner_init(void)
{
}

static inline void utile_hide_page(struct page *page)
{
}

static inline void utile_show_page(struct page *page)
{
}

static inline void *utile_inner_open(const void *object, size_t size)
{
	return (void *)object;
}

static inline void utile_inner_close(const void *opened)
{
}

static inline void *utile_open_page(struct page *page)
{
	return kmap_local_page(page);
}

static inline void utile_close_page(const void *opened)
{
	kunmap_local(opened);
}

static inline void *utile_inner_alloc(size_t size, gfp_t gfp)
{
	return kzalloc(size, gfp);
}

static inline void utile_inner_free(void *object, size_t size)
{
	kfree(object);
}

static inline size_t utile_inner_footprint(size_t size)
{
	return kmalloc_size_roundup(size);
}

#endif /* CONFIG_SECURITY_UTILE_INNER */

DEFINE_FREE(utile_inner_close, const void *, utile_inner_close(_T))
DEFINE_FREE(utile_close_page, const void *, utile_close_page(_T))

/* For the fault handler, in any context: the code at @pc has touched a page that is hidden. */
void utile_report_stray(unsigned long pc, bool write, bool fatal);

#endif /* _LINUX_UTILE_INNER_H */
