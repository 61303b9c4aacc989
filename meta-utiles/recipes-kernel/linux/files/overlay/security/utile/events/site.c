// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: where in which program a violation happened. By the time that a monitor
 * reads the record, the process and its mappings are usually gone.
 */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include <asm/utile.h>

#include "events/buildid.h"
#include "events/caller.h"
#include "events/events.h"
#include "events/field.h"
#include "events/site.h"

struct code_keys {
	const char *file, *build_id, *offset;
};

/* Returns whether @addr is in a file's code. */
static bool put_code(struct seq_buf *line, const struct code_keys *keys, struct mm_struct *mm,
		     unsigned long addr)
{
	struct vm_area_struct *vma = vma_lookup(mm, addr);
	u8 build_id[BUILD_ID_SIZE_MAX];
	size_t size;

	if (!vma || !vma->vm_file || !(vma->vm_flags & VM_EXEC))
		return false;

	utile_put_path(line, keys->file, vma->vm_file);
	size = utile_build_id(vma->vm_file, build_id);
	if (size)
		seq_buf_printf(line, " %s=%*phN", keys->build_id, (int)size, build_id);
	seq_buf_printf(line, " %s=0x%llx", keys->offset,
		       ((u64)vma->vm_pgoff << PAGE_SHIFT) + (addr - vma->vm_start));
	return true;
}

static void put_pc_and_lr(struct seq_buf *line, struct mm_struct *mm, bool unwind)
{
	static const struct code_keys pc_keys = { "pc_file", "pc_build_id", "pc_offset" };
	static const struct code_keys lr_keys = { "lr_file", "lr_build_id", "lr_offset" };
	struct pt_regs *regs = current_pt_regs();
	unsigned long lr = unwind ? utile_library_caller(mm, regs) : utile_arch_link_register(regs);

	put_code(line, &pc_keys, mm, instruction_pointer(regs));
	/* Cipher code keeps data in this register, so it is shown only if it points at code. */
	if (put_code(line, &lr_keys, mm, lr))
		seq_buf_printf(line, " lr=0x%08lx", lr);
}

static char *describe(struct utile_space *space, bool mmap_locked, bool with_code, bool unwind)
{
	char *buf __free(kfree) = kmalloc(UTILE_SITE_MAX, UTILE_SITE_GFP);
	const struct utile_policy *policy = space ? utile_space_policy(space) : NULL;
	struct mm_struct *mm = space ? space->mm : current->mm;
	struct seq_buf line;

	if (!buf)
		return NULL;

	seq_buf_init(&line, buf, UTILE_SITE_MAX);
	utile_put_exe(&line, mm);
	if (policy)
		utile_put_text(&line, "policy", policy->id);

	if (with_code && mmap_locked) {
		put_pc_and_lr(&line, mm, unwind);
	} else if (with_code && !mmap_read_lock_killable(mm)) {
		put_pc_and_lr(&line, mm, unwind);
		mmap_read_unlock(mm);
	}

	if (WARN_ON_ONCE(seq_buf_has_overflowed(&line)))
		return NULL;
	seq_buf_str(&line);
	return no_free_ptr(buf);
}

/**
 * utile_describe_site() - the fields that locate the calling thread in its program
 * @space: the caller's, whose mutex is not held, or NULL if it has none
 * @mmap_locked: the caller holds mmap_lock
 * @with_code: its registers say where the violation was, which a sandbox's do not
 *
 * Return: a string for kfree(), or NULL if memory is short.
 */
char *utile_describe_site(struct utile_space *space, bool mmap_locked, bool with_code)
{
	return describe(space, mmap_locked, with_code, false);
}

/* The same for a system call, with the caller of the C library as the link register. */
char *utile_describe_call(struct utile_space *space, bool with_code)
{
	return describe(space, false, with_code, true);
}
