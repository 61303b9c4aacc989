/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_EVENTS_EVENTS_H
#define _SECURITY_UTILE_EVENTS_EVENTS_H

#include <linux/sched.h>
#include <linux/uidgid.h>
#include <linux/wait.h>
#include <uapi/linux/utile.h>

#include "core/limits.h"

/* A record without its site is better than a wait for memory. */
#define UTILE_SITE_GFP	(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

enum utile_cause {
	UTILE_CAUSE_NONE,
	UTILE_CAUSE_NO_RIGHT,
	UTILE_CAUSE_LOCKED,
	UTILE_CAUSE_LABEL,
	UTILE_CAUSE_UNMAPPED,
	UTILE_CAUSE_PROTECTION,
	UTILE_CAUSE_LIMIT,
	UTILE_CAUSE_CONFINED,
	UTILE_CAUSE_SYSCALL,
	UTILE_CAUSE_RULE,
	UTILE_CAUSE_STRAY,
};

/* The accesses of UTILE_CAUSE_RULE, which follow UTILE_READ, _WRITE and _EXEC. */
enum {
	UTILE_ACCESS_CONNECT = UTILE_EXEC + 1,
	UTILE_ACCESS_IOCTL,
};

enum utile_action {
	UTILE_ACTION_SIGNAL,
	UTILE_ACTION_EFAULT,
	UTILE_ACTION_KILL_THREAD,
	UTILE_ACTION_KILL_PROCESS,
	UTILE_ACTION_AUDIT,
	UTILE_ACTION_END_CALL,
	UTILE_ACTION_EACCES,
	UTILE_ACTION_OOPS,
};

/* Says where and who, and never what was in memory or in a data register. */
struct utile_event {
	u64 seq;
	u64 time_ns;
	pid_t pid;
	pid_t tid;
	kuid_t uid;
	int tile;
	unsigned long addr;
	unsigned long pc;
	unsigned int syscall;
	u8 kind;
	u8 access;
	u8 cause;
	u8 action;
	bool user;
	char comm[TASK_COMM_LEN];
	char name[UTILE_NAME_MAX];
};

extern struct wait_queue_head utile_event_wait;

void utile_events_init(void);
void utile_name_caller(struct utile_event *event);
void utile_record_event(const struct utile_event *event, char *site);
bool utile_peek_event(u64 after, struct utile_event *event, char site[UTILE_SITE_MAX]);
void utile_mark_events_read(u64 seq);
bool utile_has_event(u64 after);
u64 utile_events_lost(void);

#endif /* _SECURITY_UTILE_EVENTS_EVENTS_H */
