// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: recording the kernel's own stray accesses to the inner domain.
 *
 * A buggy driver may hold any lock, the scheduler's too, so the record is made
 * later. Until then, further accesses fail without one.
 */
#include <linux/irq_work.h>
#include <linux/kallsyms.h>
#include <linux/utile_inner.h>
#include <linux/workqueue.h>

#include "events/events.h"

static struct utile_event pending;
static unsigned long pending_pc;
static unsigned long busy;

static void record(struct work_struct *unused)
{
	struct utile_event event = pending;
	char symbol[KSYM_SYMBOL_LEN];

	/* By name, since an address would give the kernel's place away. */
	snprintf(symbol, sizeof(symbol), "%ps", (void *)pending_pc);
	strscpy(event.name, str_has_prefix(symbol, "0x") ? "kernel" : symbol);
	clear_bit_unlock(0, &busy);
	utile_record_event(&event, NULL);
}

static DECLARE_WORK(record_work, record);

static void defer(struct irq_work *unused)
{
	schedule_work(&record_work);
}

static DEFINE_IRQ_WORK(defer_work, defer);

void utile_report_stray(unsigned long pc, bool write, bool fatal)
{
	/* For a machine that restarts at an oops, where the log is all that is left. */
	if (fatal)
		pr_alert("utile: stopped a stray access to a tile or the inner domain\n");
	if (test_and_set_bit_lock(0, &busy))
		return;

	pending = (struct utile_event){
		.access = write ? UTILE_WRITE : UTILE_READ,
		.cause = UTILE_CAUSE_STRAY,
		.action = fatal ? UTILE_ACTION_OOPS : UTILE_ACTION_EFAULT,
	};
	utile_name_caller(&pending);
	pending_pc = pc;
	irq_work_queue(&defer_work);
}
