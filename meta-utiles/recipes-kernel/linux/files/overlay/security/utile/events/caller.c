// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: who called the C library's wrapper of a system call.
 *
 * The wrapper often uses the link register itself, so this unwinds its few frames.
 * It reads with the thread's own rights, and gives up at the first doubt.
 */
#include <linux/bitops.h>
#include <linux/compat.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include <asm/utile.h>

#include "events/caller.h"

#define FRAMES_MAX	4
/* Bytes of a wrapper's code before its call. */
#define WRAPPER_MAX	512

static bool peek(void *to, unsigned long addr, size_t size)
{
	return !copy_from_user_nofault(to, (const void __user *)addr, size);
}

/*
 * Thumb code has no frame pointer. Looks back from @code for "push {..., lr}" and the
 * "sub sp, #n" after it, moves @sp above both, and returns the saved lr or 0.
 */
static unsigned long leave_thumb_frame(unsigned long code, unsigned long *sp)
{
	unsigned long back, locals = 0, lr;
	u16 here, next = 0;

	for (back = 2; back < WRAPPER_MAX; back += 2, next = here) {
		if (!peek(&here, (code & ~1UL) - back, sizeof(here)))
			return 0;

		if ((here & 0xff80) == 0xb080) {
			locals = (here & 0x7f) * 4;
		} else if ((here & 0xff00) == 0xb500 || (here == 0xe92d && (next & BIT(14)))) {
			*sp += locals + 4 * hweight16(here == 0xe92d ? next : here & 0x1ff);
			return peek(&lr, *sp - 4, sizeof(lr)) ? lr : 0;
		}
	}
	return 0;
}

/* On arm64 each frame has a record of the one before, and of its own return address. */
static unsigned long leave_recorded_frame(unsigned long *fp)
{
	unsigned long record[2];

	if (!peek(record, *fp, sizeof(record)))
		return 0;

	*fp = record[0];
	return record[1];
}

static struct file *file_of_code(struct mm_struct *mm, unsigned long addr)
{
	struct vm_area_struct *vma = vma_lookup(mm, addr);

	return vma && (vma->vm_flags & VM_EXEC) ? vma->vm_file : NULL;
}

/* Needs mmap_lock. Returns an address in another file's code, or else the link register. */
unsigned long utile_library_caller(struct mm_struct *mm, struct pt_regs *regs)
{
	unsigned long frame = IS_ENABLED(CONFIG_ARM) ? user_stack_pointer(regs) :
						       frame_pointer(regs);
	unsigned long lr = utile_arch_link_register(regs), code = instruction_pointer(regs);
	struct file *library = file_of_code(mm, code), *file = file_of_code(mm, lr);
	unsigned int i;

	if (!library || library == rcu_access_pointer(mm->exe_file) || file != library)
		return lr;
	if (IS_ENABLED(CONFIG_ARM) ? !(lr & 1) : is_compat_task())
		return lr;

	for (i = 0; i < FRAMES_MAX && file == library; i++) {
		code = IS_ENABLED(CONFIG_ARM) ? leave_thumb_frame(code, &frame) :
						leave_recorded_frame(&frame);
		file = file_of_code(mm, code);
	}
	return file && file != library ? code : lr;
}
