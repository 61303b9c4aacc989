// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: what comes of a call that the monitor's rules do not allow.
 */
#include <linux/jhash.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "events/field.h"
#include "events/site.h"
#include "monitor/check.h"
#include "policy/space.h"
#include "policy/violation.h"

/* A name, with "unix:" before it or a command after it. */
#define DESTINATION_MAX	(UTILE_RULE_NAME_MAX + 16)

struct report {
	struct callback_head work;
	struct utile_event event;
	/* The calling thread keeps it alive. */
	struct utile_rule_set *objector;
	char destination[DESTINATION_MAX];
};

/* The destination comes first, and the site only if both fit. */
static char *describe(const struct report *report, struct utile_space *space)
{
	bool with_code = report->event.user && !utile_arch_is_confined(current);
	char *text = kmalloc(UTILE_SITE_MAX, GFP_KERNEL | __GFP_NOWARN);
	struct seq_buf line;
	char *site;

	if (!text)
		return NULL;

	site = current->mm ? utile_describe_call(space, with_code) : NULL;
	seq_buf_init(&line, text, UTILE_SITE_MAX);
	utile_put_text(&line, "destination", report->destination);
	if (report->objector->policy[0])
		utile_put_text(&line, "rules", report->objector->policy);
	if (site && strlen(site) < seq_buf_buffer_left(&line))
		seq_buf_puts(&line, site);
	kfree(site);
	seq_buf_str(&line);
	return text;
}

static void record(struct report *report)
{
	struct utile_space *space = current->mm ? utile_current_space() : NULL;

	utile_count_violation(space);
	utile_record_violation(&report->event, describe(report, space));
}

static void record_late(struct callback_head *work)
{
	struct report *report = container_of(work, struct report, work);

	record(report);
	kfree(report);
}

/* A hook that runs under a spinlock leaves the record until the call returns. */
static void defer(const struct report *report)
{
	struct report *copy = kmemdup(report, sizeof(*report), GFP_ATOMIC | __GFP_NOWARN);

	if (copy) {
		init_task_work(&copy->work, record_late);
		if (!task_work_add(current, &copy->work, TWA_RESUME))
			return;
		kfree(copy);
	}
	pr_notice_ratelimited("utile: no record of a call by process %d that its rules do not list\n",
			      task_tgid_nr(current));
}

/* An audit would otherwise fill the ring with one stream's datagrams. */
static bool was_audited(const struct report *report)
{
	u32 hash = jhash(report->destination, strlen(report->destination), task_tgid_nr(current));

	return xchg(&report->objector->audited[hash % UTILE_AUDITED_MAX], hash) == hash;
}

/* Returns the worst verdict, and the newest set that gives it. */
static enum utile_verdict ask_sets(const struct utile_call_to *call,
				   struct utile_rule_set **objector)
{
	enum utile_verdict worst = UTILE_ALLOWED;
	struct utile_rule_set *set;

	for (set = utile_rules_of(current); set; set = set->older) {
		enum utile_verdict verdict = utile_match_set(set, call->table, call->key,
							 call->number);

		if (verdict != UTILE_ALLOWED && call->name)
			verdict = utile_match_set(set, call->names, call->name, call->number);
		if (verdict > worst) {
			worst = verdict;
			*objector = set;
		}
	}
	return worst;
}

/**
 * utile_judge_call() - decide on a call by the calling thread, and record it unless it is allowed
 * @call: what it wants
 * @format: the destination, spelt as the item of a policy that would allow it
 *
 * Return: the hook's result.
 */
int utile_judge_call(const struct utile_call_to *call, const char *format, ...)
{
	/* A worker of io_uring has no registers of its own. */
	bool user = !(current->flags & PF_USER_WORKER);
	struct report report __uninitialized;
	enum utile_verdict verdict = ask_sets(call, &report.objector);
	va_list arguments;

	if (verdict == UTILE_ALLOWED)
		return 0;

	va_start(arguments, format);
	vsnprintf(report.destination, sizeof(report.destination), format, arguments);
	va_end(arguments);
	if (verdict == UTILE_AUDITED && was_audited(&report))
		return 0;

	report.event = (struct utile_event){
		.access = utile_table_is_for_ioctl(call->table) ? UTILE_ACCESS_IOCTL :
								  UTILE_ACCESS_CONNECT,
		.cause = UTILE_CAUSE_RULE,
		.action = verdict == UTILE_AUDITED ? UTILE_ACTION_AUDIT : UTILE_ACTION_EACCES,
		.user = user,
		.pc = user ? instruction_pointer(current_pt_regs()) : 0,
	};
	if (call->atomic)
		defer(&report);
	else
		record(&report);
	return verdict == UTILE_AUDITED ? 0 : -EACCES;
}
