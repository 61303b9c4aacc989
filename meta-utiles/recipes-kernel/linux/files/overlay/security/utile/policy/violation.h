/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_POLICY_VIOLATION_H
#define _SECURITY_UTILE_POLICY_VIOLATION_H

#include <linux/utile.h>

#include "core/tile.h"
#include "events/events.h"

enum utile_fault_result {
	UTILE_FAULT_RETRY,	/* run the instruction again */
	UTILE_FAULT_DENIED,
	UTILE_FAULT_UNMAPPED,
	UTILE_FAULT_OOM,
	UTILE_FAULT_KILLED,	/* the thread, or its call, ends before it runs again */
};

enum utile_fault_result utile_judge_violation(struct utile_space *space, struct utile_tile *tile,
					      enum utile_cause cause, struct utile_event *event);
enum utile_fault_result utile_judge_escape(struct utile_space *space, struct utile_tile *tile,
					   enum utile_cause cause, struct utile_event *event);
int utile_report_syscall(struct utile_space *space, int id, enum utile_kind kind, unsigned int nr,
			 unsigned long pc);
void utile_record_violation(struct utile_event *event, char *site);
void utile_report_violation(struct utile_space *space, struct utile_event *event,
			    bool mmap_locked);

#endif /* _SECURITY_UTILE_POLICY_VIOLATION_H */
