// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: lockdown, which stops one thread from choosing the code that another runs.
 */
#include <linux/mman.h>
#include <linux/sched/signal.h>
#include <linux/utile.h>

#include "account.h"
#include "lockdown.h"

/* The actions that the signals had at lockdown. */
struct utile_lockdown {
	struct sigaction known[_NSIG];
};

static const struct utile_lockdown *current_lockdown(void)
{
	struct utile_space *space = current->mm ? utile_current_space() : NULL;

	/* Pairs with utile_lock_down(). */
	return space ? smp_load_acquire(&space->lockdown) : NULL;
}

bool utile_is_locked_down(void)
{
	return current_lockdown();
}

static bool is_writable_code(const struct vm_area_struct *vma)
{
	return (vma->vm_flags & VM_EXEC) &&
	       ((vma->vm_flags & VM_WRITE) || vma_is_shared_maywrite(vma));
}

static bool has_writable_code(struct mm_struct *mm)
{
	VMA_ITERATOR(vmi, mm, 0);
	struct vm_area_struct *vma;

	for_each_vma(vmi, vma)
		if (is_writable_code(vma))
			return true;
	return false;
}

static void seal_range(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	VMA_ITERATOR(vmi, mm, start);
	struct vm_area_struct *vma;

	/* Without VM_MAYREAD it would pass for a tile's. Code always has it. */
	for_each_vma_range(vmi, vma, end)
		if ((vma->vm_flags & VM_MAYREAD) &&
		    ((vma->vm_flags & VM_EXEC) || !(vma->vm_flags & (VM_WRITE | VM_SHARED))))
			vm_flags_set(vma, VM_UTILE_SEALED);
}

/*
 * An ELF object is a run of mappings of one file, some of them executable. Its
 * read-only ones are constants and RELRO. A data file that is mapped read-only
 * is left alone, so that it can still be unmapped.
 */
static void seal_code(struct mm_struct *mm)
{
	VMA_ITERATOR(vmi, mm, 0);
	struct vm_area_struct *vma;
	struct file *file = NULL;
	unsigned long start = 0;
	bool is_code = false;

	for_each_vma(vmi, vma) {
		/* The holes between an object's segments may be anonymous. */
		if (!vma->vm_file) {
			if (vma->vm_flags & VM_EXEC)
				seal_range(mm, vma->vm_start, vma->vm_end);
			if (!(vma->vm_flags & VM_ACCESS_FLAGS) && !vma_is_utile(vma))
				continue;
		}

		if (vma->vm_file != file) {
			file = vma->vm_file;
			start = vma->vm_start;
			is_code = false;
		}

		is_code |= file && (vma->vm_flags & VM_EXEC);
		if (is_code) {
			seal_range(mm, start, vma->vm_end);
			start = vma->vm_end;
		}
	}
}

int utile_lock_down(struct utile_space *space)
{
	/* Only the thread itself replaces it. */
	struct sighand_struct *sighand = rcu_dereference_protected(current->sighand, true);
	struct utile_lockdown *lockdown;
	unsigned int i;

	if (has_writable_code(space->mm))
		return -EBUSY;

	lockdown = utile_alloc(space->account, sizeof(*lockdown));
	if (!lockdown)
		return -ENOMEM;

	seal_code(space->mm);

	guard(spinlock_irq)(&sighand->siglock);
	for (i = 0; i < _NSIG; i++)
		lockdown->known[i] = sighand->action[i].sa;

	/* Pairs with current_lockdown(). */
	smp_store_release(&space->lockdown, lockdown);
	return 0;
}

int utile_copy_lockdown(struct utile_space *space, const struct utile_space *parent)
{
	if (!parent->lockdown)
		return 0;

	space->lockdown = utile_alloc(space->account, sizeof(*space->lockdown));
	if (!space->lockdown)
		return -ENOMEM;

	*space->lockdown = *parent->lockdown;

	/* The mappings may have been copied just before the parent's were sealed. */
	seal_code(space->mm);
	return 0;
}

void utile_free_lockdown(struct utile_space *space)
{
	if (space->lockdown)
		utile_free(space->account, space->lockdown, sizeof(*space->lockdown));
}

/* Called under siglock. Servers reset a handler and put it back, so a known one may return. */
bool utile_forbids_sigaction(int sig, const struct k_sigaction *act)
{
	const struct utile_lockdown *lockdown = current_lockdown();
	const struct sigaction *known;

	if (!lockdown || act->sa.sa_handler == SIG_DFL || act->sa.sa_handler == SIG_IGN)
		return false;

	/* SA_ONSTACK would take the frame of a cancellation off a private stack. */
	known = &lockdown->known[sig - 1];
	return act->sa.sa_handler != known->sa_handler ||
	       act->sa.sa_restorer != known->sa_restorer ||
	       (act->sa.sa_flags & ~known->sa_flags & SA_ONSTACK);
}

/* mmap and brk ask for themselves: the hook for mmap runs before mmap_lock is taken. */
int utile_file_mprotect(struct vm_area_struct *vma, unsigned long reqprot, unsigned long prot)
{
	return (prot & PROT_EXEC) && utile_is_locked_down() ? -EACCES : 0;
}
