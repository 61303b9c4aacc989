// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: private memory for threads.
 *
 * This file registers the LSM. The Makefile names the layers, core/space.h has
 * the locking rules, and backend.h says what the hardware is made to do.
 */
#include <linux/init.h>
#include <linux/lsm_hooks.h>
#include <linux/ptrace.h>
#include <linux/utile.h>
#include <linux/utile_inner.h>

#include "backend.h"
#include "core/sysctl.h"
#include "events/events.h"
#include "interface/fs.h"
#include "interface/prctl.h"
#include "monitor/devices.h"
#include "monitor/sets.h"
#include "monitor/sockets.h"
#include "policy/guards.h"
#include "policy/lockdown.h"
#include "policy/thread.h"

static bool utile_enabled __initdata;

static int task_alloc(struct task_struct *task, u64 clone_flags)
{
	utile_inherit_rules(task, clone_flags);
	return utile_task_alloc(task, clone_flags);
}

static int ptrace_access_check(struct task_struct *child, unsigned int mode)
{
	if ((mode & PTRACE_MODE_ATTACH) && !(mode & PTRACE_MODE_UTILE_PEEK) &&
	    utile_would_escape(current, child))
		return -EPERM;
	return utile_ptrace_access_check(child, mode);
}

static int ptrace_traceme(struct task_struct *parent)
{
	return utile_would_escape(parent, current) ? -EPERM : utile_ptrace_traceme(parent);
}

static struct security_hook_list utile_hooks[] __ro_after_init = {
	LSM_HOOK_INIT(task_alloc, task_alloc),
	LSM_HOOK_INIT(task_free, utile_drop_rules),
	LSM_HOOK_INIT(bprm_creds_for_exec, utile_keep_rules),
	LSM_HOOK_INIT(task_prctl, utile_task_prctl),
	LSM_HOOK_INIT(task_kill, utile_task_kill),
	LSM_HOOK_INIT(file_mprotect, utile_file_mprotect),
	LSM_HOOK_INIT(ptrace_access_check, ptrace_access_check),
	LSM_HOOK_INIT(ptrace_traceme, ptrace_traceme),
	LSM_HOOK_INIT(socket_create, utile_socket_create),
	LSM_HOOK_INIT(socket_connect, utile_socket_connect),
	LSM_HOOK_INIT(socket_sendmsg, utile_socket_sendmsg),
	LSM_HOOK_INIT(socket_setsockopt, utile_socket_setsockopt),
	LSM_HOOK_INIT(sctp_bind_connect, utile_sctp_bind_connect),
	LSM_HOOK_INIT(unix_stream_connect, utile_unix_stream_connect),
	LSM_HOOK_INIT(unix_may_send, utile_unix_may_send),
	LSM_HOOK_INIT(file_ioctl, utile_file_ioctl),
	LSM_HOOK_INIT(file_ioctl_compat, utile_file_ioctl),
#ifdef CONFIG_IO_URING
	LSM_HOOK_INIT(uring_cmd, utile_uring_cmd),
#endif
};

static const struct lsm_id utile_lsm_id = {
	.name = "utile",
	/* Far from the LSM_ID_* numbers that mainline hands out in order. */
	.id = PR_UTILE,
};

static int __init utile_init(void)
{
	security_add_hooks(utile_hooks, ARRAY_SIZE(utile_hooks), &utile_lsm_id);
	utile_enabled = true;
	return 0;
}

DEFINE_LSM(utile) = {
	.name = "utile",
	.init = utile_init,
	.blobs = &utile_blob_sizes,
};

static int __init utile_interfaces_init(void)
{
	if (!utile_enabled) {
		pr_warn("utile: built in but not in CONFIG_LSM or lsm=, so there are no tiles\n");
		return 0;
	}
	if (utile_hw_obstacle()) {
		pr_warn("utile: there are no tiles, because %s\n", utile_hw_obstacle());
		return 0;
	}

	utile_inner_init();
	utile_events_init();
	utile_sysctl_init();
	return utile_fs_init();
}
fs_initcall(utile_interfaces_init);
