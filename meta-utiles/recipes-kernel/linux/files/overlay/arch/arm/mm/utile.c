// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: put slots into domains, and clear a thread's registers.
 */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/string.h>

#include <asm/pgalloc.h>
#include <asm/tlbflush.h>
#include <asm/utile.h>

/*
 * A descriptor has a domain only while it points to a table. The caller's VMA
 * keeps these tables alive, so the generic code never rewrites the descriptors.
 */
int utile_arch_prepare_slots(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	unsigned long addr;

	for (addr = start; addr < end; addr += UTILE_SLOT_SIZE)
		if (pte_alloc(mm, pmd_off(mm, addr)))
			return -ENOMEM;

	/* A fault next door may have written just the first of a pair so far. */
	spin_lock(&mm->page_table_lock);
	spin_unlock(&mm->page_table_lock);
	return 0;
}

static void set_slot_domains(struct mm_struct *mm, unsigned long start, unsigned long end,
			     unsigned int hw_domain)
{
	unsigned long addr;

	for (addr = start; addr < end; addr += UTILE_SLOT_SIZE) {
		pmd_t *desc = utile_arch_descriptor(mm, addr);
		pmdval_t val = pmd_val(*desc) & ~PMD_DOMAIN_MASK;

		WRITE_ONCE(*desc, __pmd(val | PMD_DOMAIN(hw_domain)));
		flush_pmd_entry(desc);
	}
}

/* TLB entries carry the domain, so the caller must flush after either of these. */
void utile_arch_tag_slots(struct mm_struct *mm, unsigned long start, unsigned long end,
			  unsigned int domain)
{
	set_slot_domains(mm, start, end, DOMAIN_UTILE_FIRST + domain);
}

void utile_arch_untag_slots(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	set_slot_domains(mm, start, end, DOMAIN_USER);
}

/* @task must never run user code again. It keeps sp and pc, for a backtrace. */
void utile_arch_scrub_registers(struct task_struct *task)
{
	struct pt_regs *regs = task_pt_regs(task);

	memset(regs->uregs, 0, offsetof(struct pt_regs, ARM_sp));
	regs->ARM_lr = 0;
	regs->ARM_ORIG_r0 = 0;

	if (IS_ENABLED(CONFIG_VFP)) {
		struct thread_info *thread = task_thread_info(task);

		/* Or the hardware's copy would be saved over the zeroes. */
		vfp_flush_hwstate(thread);
		memset(thread->vfpstate.hard.fpregs, 0, sizeof(thread->vfpstate.hard.fpregs));
	}
}
