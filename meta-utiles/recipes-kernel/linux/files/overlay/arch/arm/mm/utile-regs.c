// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: save, compare and clear a thread's user registers.
 */
#include <linux/sched/task_stack.h>
#include <linux/string.h>

#include <asm/utile.h>

/* sigreturn clears these itself. */
#define PSR_IGNORED	(PSR_A_BIT | PSR_F_BIT)

static struct vfp_hard_struct *current_vfp(void)
{
	struct thread_info *thread = current_thread_info();

	if (IS_ENABLED(CONFIG_VFP))
		vfp_sync_hwstate(thread);
	return &thread->vfpstate.hard;
}

/* Or the hardware's copy would be saved over what the caller writes. */
static struct vfp_hard_struct *vfp_for_writing(struct task_struct *task)
{
	struct thread_info *thread = task_thread_info(task);

	if (IS_ENABLED(CONFIG_VFP))
		vfp_flush_hwstate(thread);
	return &thread->vfpstate.hard;
}

void utile_arch_save_registers(struct utile_arch_regs *saved)
{
	saved->core = *current_pt_regs();
	saved->fp.hard = *current_vfp();
}

void utile_arch_restore_registers(const struct utile_arch_regs *saved)
{
	struct vfp_hard_struct *vfp = vfp_for_writing(current);

	memcpy(current_pt_regs(), &saved->core, offsetof(struct pt_regs, ARM_ORIG_r0));
	memcpy(vfp->fpregs, saved->fp.hard.fpregs, sizeof(vfp->fpregs));
	vfp->fpscr = saved->fp.hard.fpscr;
}

bool utile_arch_same_registers(const struct utile_arch_regs *saved)
{
	const struct vfp_hard_struct *vfp = current_vfp();
	const struct pt_regs *regs = current_pt_regs();

	return !memcmp(regs, &saved->core, offsetof(struct pt_regs, ARM_cpsr)) &&
	       !((regs->ARM_cpsr ^ saved->core.ARM_cpsr) & ~PSR_IGNORED) &&
	       !memcmp(vfp->fpregs, saved->fp.hard.fpregs, sizeof(vfp->fpregs)) &&
	       vfp->fpscr == saved->fp.hard.fpscr;
}

/* @task keeps sp and pc, for a backtrace. */
void utile_arch_scrub_core_registers(struct task_struct *task)
{
	struct pt_regs *regs = task_pt_regs(task);

	memset(regs->uregs, 0, offsetof(struct pt_regs, ARM_sp));
	regs->ARM_lr = 0;
	regs->ARM_ORIG_r0 = 0;
}

/* @task has not run yet. Its core registers stay: clone() passes arguments in them. */
void utile_arch_scrub_new_thread(struct task_struct *task)
{
	struct vfp_hard_struct *vfp = &task_thread_info(task)->vfpstate.hard;

	memset(vfp->fpregs, 0, sizeof(vfp->fpregs));
}

/* @task is the caller, or has stopped for good. */
void utile_arch_scrub_registers(struct task_struct *task)
{
	struct vfp_hard_struct *vfp = vfp_for_writing(task);

	memset(vfp->fpregs, 0, sizeof(vfp->fpregs));
	utile_arch_scrub_core_registers(task);
}
