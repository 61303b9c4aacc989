/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_CORE_SYSCTL_H
#define _SECURITY_UTILE_CORE_SYSCTL_H

#include <linux/init.h>
#include <linux/types.h>

/* /proc/sys/kernel/utile; read them with READ_ONCE(). */
extern int utile_max_tiles;
extern unsigned long utile_max_user_kbytes;
extern unsigned long utile_max_unprivileged_kbytes;

bool utile_allows_debug(void);

void __init utile_sysctl_init(void);

#endif /* _SECURITY_UTILE_CORE_SYSCTL_H */
