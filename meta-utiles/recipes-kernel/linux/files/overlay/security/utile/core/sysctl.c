// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the administrator's settings.
 */
#include <linux/cma.h>
#include <linux/mm.h>
#include <linux/security.h>
#include <linux/sizes.h>
#include <linux/sysctl.h>
#include <linux/utile_inner.h>

#include "core/limits.h"
#include "core/sysctl.h"

int utile_max_tiles __read_mostly = UTILE_DEFAULT_MAX_TILES;
unsigned long utile_max_user_kbytes __read_mostly;
unsigned long utile_max_unprivileged_kbytes __read_mostly;

/* In the inner domain, since one stray bit would let a debugger into every process. */
static int *hidden_debug_switch __ro_after_init;

bool utile_allows_debug(void)
{
	int *on __free(utile_inner_close) = utile_inner_open(hidden_debug_switch, sizeof(*on));

	return READ_ONCE(*on);
}

static void set_debug_switch(int value)
{
	int *on __free(utile_inner_close) = utile_inner_open(hidden_debug_switch, sizeof(*on));

	WRITE_ONCE(*on, value);
}

/* A kernel that is locked down for confidentiality lets the switch be turned off, and not on. */
static int proc_allow_debug(const struct ctl_table *table, int write, void *buffer, size_t *length,
			    loff_t *pos)
{
	int value = utile_allows_debug();
	const struct ctl_table copy = {
		.data = &value, .maxlen = sizeof(value),
		.extra1 = SYSCTL_ZERO, .extra2 = SYSCTL_ONE,
	};
	int err;

	err = proc_dointvec_minmax(&copy, write, buffer, length, pos);
	if (err || !write)
		return err;

	if (value && security_locked_down(LOCKDOWN_DBG_READ_KERNEL)) {
		pr_notice_ratelimited("utile: lockdown keeps kernel.utile.allow_debug off\n");
		return -EPERM;
	}
	set_debug_switch(value);
	return 0;
}

static const struct ctl_table utile_sysctls[] = {
	{
		.procname	= "max_tiles",
		.data		= &utile_max_tiles,
		.maxlen		= sizeof(utile_max_tiles),
		.mode		= 0644,
		.proc_handler	= proc_dointvec_minmax,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_INT_MAX,
	},
	{
		.procname	= "max_user_kbytes",
		.data		= &utile_max_user_kbytes,
		.maxlen		= sizeof(utile_max_user_kbytes),
		.mode		= 0644,
		.proc_handler	= proc_doulongvec_minmax,
	},
	{
		.procname	= "max_unprivileged_kbytes",
		.data		= &utile_max_unprivileged_kbytes,
		.maxlen		= sizeof(utile_max_unprivileged_kbytes),
		.mode		= 0644,
		.proc_handler	= proc_doulongvec_minmax,
	},
	{
		.procname	= "allow_debug",
		.maxlen		= sizeof(int),
		.mode		= 0644,
		.proc_handler	= proc_allow_debug,
	},
};

void __init utile_sysctl_init(void)
{
	/* Tile pages cannot be moved, so they never come from CMA. */
	unsigned long ram_kbytes = (totalram_pages() - totalcma_pages) * (PAGE_SIZE / SZ_1K);

	utile_max_user_kbytes = mult_frac(ram_kbytes, UTILE_USER_RAM_PERCENT, 100);
	utile_max_unprivileged_kbytes = mult_frac(ram_kbytes, UTILE_UNPRIVILEGED_RAM_PERCENT, 100);

	hidden_debug_switch = utile_inner_alloc(sizeof(*hidden_debug_switch), GFP_KERNEL);
	if (!hidden_debug_switch)
		panic("utile: no memory for the debug switch");
	register_sysctl_init("kernel/utile", utile_sysctls);
}
