// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: aborts in their slots, and those of a thread in a sandbox.
 *
 * Hardware reports a missing page before a closed domain, and QEMU the other
 * way round, so translation, permission and domain faults share one path.
 */
#include <linux/extable.h>
#include <linux/init.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <linux/utile.h>

#include <asm/system_misc.h>
#include <asm/utile-domains.h>

#include "fault.h"

#define FS_L2_DOMAIN	0xb

static unsigned int fault_access(unsigned int fsr)
{
	if (fsr & FSR_LNX_PF)
		return UTILE_EXEC;
	return fsr & FSR_WRITE ? UTILE_WRITE : UTILE_READ;
}

/* Whether the kernel meant to touch user memory, as software PAN sees it. */
static bool in_uaccess(unsigned int fsr, struct pt_regs *regs)
{
	if (fsr & FSR_LNX_PF)
		return false;

	/* For a sandbox uaccess opens nothing, so only its fix-up shows it for what it is. */
	if (unlikely(utile_arch_is_confined(current)))
		return search_exception_tables(instruction_pointer(regs));
	return to_svc_pt_regs(regs)->dacr & domain_mask(DOMAIN_USER);
}

/*
 * Opens the thread's tiles until the interrupted uaccess ends. svc_exit takes
 * out again any that are revoked from here on.
 */
static bool widen_uaccess(struct pt_regs *regs)
{
	struct svc_pt_regs *svc_regs = to_svc_pt_regs(regs);
	u32 missing = utile_arch_open_domains(current) & ~(svc_regs->dacr | UTILE_ARCH_CONFINED);

	svc_regs->dacr |= missing;
	return missing;
}

static bool resolve_kernel_fault(unsigned long addr, unsigned int fsr, struct pt_regs *regs)
{
	/* An interrupt does not act for the thread that it happens to stop. */
	if (!in_uaccess(fsr, regs) || !in_task())
		return false;

	/* The page has become a tile's since utile_flush_code() looked. That is no access. */
	if (fsr & FSR_CM)
		return false;

	if (widen_uaccess(regs))
		return true;

	/* Atomic callers fault the address in and try again, as for any absent page. */
	if (!interrupts_enabled(regs))
		return false;

	local_irq_enable();
	if (!utile_handle_kernel_fault(addr, fault_access(fsr)))
		return false;

	widen_uaccess(regs);
	return true;
}

static void handle_user_fault(unsigned long addr, unsigned int fsr)
{
	int code;

	local_irq_enable();
	code = utile_handle_user_fault(addr, fault_access(fsr));
	if (!code)
		return;

	/* For the signal context, as in __do_user_fault(), less the domain's number. */
	current->thread.address = addr;
	current->thread.error_code = fsr & ~GENMASK(7, 4);
	current->thread.trap_no = 14;
	force_sig_fault(SIGSEGV, code, (void __user *)addr);
}

int do_utile_fault(unsigned long addr, unsigned int fsr, struct pt_regs *regs)
{
	if (user_mode(regs))
		handle_user_fault(addr, fsr);
	else if (!resolve_kernel_fault(addr, fsr, regs))
		do_bad_area(addr, fsr, regs);
	return 0;
}

static int do_page_domain_fault(unsigned long addr, unsigned int fsr, struct pt_regs *regs)
{
	struct mm_struct *mm = current->mm;

	if (utile_arch_takes_fault(mm, addr))
		return do_utile_fault(addr, fsr, regs);

	/* The slot was given back after the abort: the retry finds what is there now. */
	if (mm && READ_ONCE(mm->utile_space) && addr < TASK_SIZE &&
	    (user_mode(regs) || in_uaccess(fsr, regs)))
		return 0;

	/* Not ours. In the kernel this is software PAN catching a bug. */
	return 1;
}

static int __init utile_fault_init(void)
{
	hook_fault_code(FS_L2_DOMAIN, do_page_domain_fault, SIGSEGV, SEGV_ACCERR,
			"page domain fault");
	hook_ifault_code(FS_L2_DOMAIN, do_page_domain_fault, SIGSEGV, SEGV_ACCERR,
			 "page domain fault");
	return 0;
}
arch_initcall(utile_fault_init);
