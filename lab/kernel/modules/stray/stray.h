/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The ioctls of /dev/stray. Each takes a struct stray_request.
 */
#ifndef STRAY_H
#define STRAY_H

#include <linux/ioctl.h>
#include <linux/types.h>

struct stray_request {
	__u64 addr;
	char data[1024];
};

#define STRAY_IOCTL(n)		_IOWR('s', n, struct stray_request)

/* These put a kernel address in place of @addr. */

/* Of a page of a tile that the caller has open, and of its last-level entry. */
#define STRAY_FIND_PAGE		STRAY_IOCTL(0)
#define STRAY_FIND_ENTRY	STRAY_IOCTL(1)
/* What the pointer at this distance from init_task points to. */
#define STRAY_FIND_POINTER	STRAY_IOCTL(2)
/* Of the caller's newest rules, and of the allow-list of its sandbox with this id. */
#define STRAY_FIND_RULES	STRAY_IOCTL(3)
#define STRAY_FIND_ALLOW_LIST	STRAY_IOCTL(4)

/* These go to the kernel address @addr. */

/* Whether it is mapped. This makes no access. */
#define STRAY_IS_MAPPED		STRAY_IOCTL(5)
/* Plain loads of all of @data, and a plain store of its first byte. */
#define STRAY_READ		STRAY_IOCTL(6)
#define STRAY_WRITE		STRAY_IOCTL(7)
/* A load that is ready for a fault. */
#define STRAY_PROBE		STRAY_IOCTL(8)

#endif /* STRAY_H */
