// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: aborts in a process that has roots.
 */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <linux/utile.h>

#include <asm/esr.h>
#include <asm/traps.h>
#include <asm/utile-tables.h>

static unsigned int fault_access(unsigned long esr)
{
	if (!esr_is_data_abort(esr))
		return UTILE_EXEC;
	/* Cache maintenance needs only the right to read, but is reported as a write. */
	return (esr & (ESR_ELx_WNR | ESR_ELx_CM)) == ESR_ELx_WNR ? UTILE_WRITE : UTILE_READ;
}

static bool resolve_kernel_fault(unsigned long addr, unsigned long esr, struct pt_regs *regs)
{
	if (!esr_is_data_abort(esr) || !insn_may_access_user(regs->pc, esr))
		return false;

	/* An interrupt does not act for the thread that it happens to stop. */
	return in_task() && !regs_irqs_disabled(regs) &&
	       utile_handle_kernel_fault(addr, fault_access(esr));
}

static void handle_user_fault(unsigned long far, unsigned long esr)
{
	int code = utile_handle_user_fault(untagged_addr(far), fault_access(esr));

	if (!code)
		return;

	/* For the signal context. */
	current->thread.fault_address = untagged_addr(far);
	current->thread.fault_code = esr;
	force_sig_fault(SIGSEGV, code, (void __user *)far);
}

/* Even with page faults disabled: such callers fault memory in with GUP, which fills no root. */
enum utile_abort do_utile_fault(unsigned long far, unsigned long esr, struct pt_regs *regs)
{
	struct utile_root *root = utile_arch_root(current);
	unsigned long addr = untagged_addr(far);

	if (addr >= TASK_SIZE_64)
		return UTILE_ABORT_ORDINARY;

	/* A sandbox may not even fault ordinary memory in. */
	if (!utile_arch_is_arena(current->mm, addr) && !utile_arch_is_confined(current)) {
		if (root && !in_nmi() && utile_arch_copy_entry(root, addr))
			return UTILE_ABORT_HANDLED;
		return UTILE_ABORT_ORDINARY;
	}

	if (!user_mode(regs))
		return resolve_kernel_fault(addr, esr, regs) ? UTILE_ABORT_HANDLED :
							       UTILE_ABORT_REFUSED;
	handle_user_fault(far, esr);
	return UTILE_ABORT_HANDLED;
}
