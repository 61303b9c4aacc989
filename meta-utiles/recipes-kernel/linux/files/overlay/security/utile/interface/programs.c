// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the file in securityfs that lists what every process runs.
 *
 * A monitor needs it to find a process that should have tiles and has none.
 * Reading the same from /proc would take the right to trace every process.
 */
#include <linux/dcache.h>
#include <linux/mm.h>
#include <linux/oom.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/seq_file.h>

#include "core/limits.h"
#include "events/field.h"
#include "interface/programs.h"
#include "monitor/sets.h"

/* The position is a pid, so a process that lasts throughout a reading is listed once. */
static void *programs_start(struct seq_file *seq, loff_t *pos)
{
	struct task_struct *task;
	struct pid *pid;

	guard(rcu)();
	for (; *pos < PID_MAX_LIMIT && (pid = find_ge_pid(*pos, &init_pid_ns)); ++*pos) {
		*pos = pid_nr(pid);
		task = get_pid_task(pid, PIDTYPE_TGID);
		if (task)
			return task;
	}
	return NULL;
}

static void programs_stop(struct seq_file *seq, void *task)
{
	if (task)
		put_task_struct(task);
}

static void *programs_next(struct seq_file *seq, void *task, loff_t *pos)
{
	programs_stop(seq, task);
	++*pos;
	return programs_start(seq, pos);
}

/* The main thread may have ended before the others. */
static struct mm_struct *get_process_mm(struct task_struct *task)
{
	struct mm_struct *mm;

	task = task->flags & PF_KTHREAD ? NULL : find_lock_task_mm(task);
	if (!task)
		return NULL;

	mm = task->mm;
	mmget(mm);
	task_unlock(task);
	return mm;
}

/* A slash is the one character that no file's name has. */
static int put_libraries(struct seq_buf *line, struct mm_struct *mm)
{
	VMA_ITERATOR(vmi, mm, 0);
	const struct file *last = NULL;
	struct vm_area_struct *vma;
	unsigned int count = 0;

	if (mmap_read_lock_killable(mm))
		return -EINTR;

	for_each_vma(vmi, vma) {
		struct name_snapshot name;

		if (!(vma->vm_flags & VM_EXEC) || !vma->vm_file || vma->vm_file == last)
			continue;

		seq_buf_puts(line, last ? "/" : " libraries=");
		last = vma->vm_file;
		take_dentry_name_snapshot(&name, file_user_path(last)->dentry);
		utile_put_escaped(line, name.name.name);
		release_dentry_name_snapshot(&name);
		if (++count == UTILE_LIBRARIES_MAX)
			break;
	}
	mmap_read_unlock(mm);
	return 0;
}

static int programs_show(struct seq_file *seq, void *task)
{
	struct mm_struct *mm = get_process_mm(task);
	struct seq_buf line;
	int err;

	if (!mm)
		return SEQ_SKIP;

	utile_begin_lines(seq, &line);
	utile_put_process(&line, task);
	seq_buf_printf(&line, " threads=%d", get_nr_threads(task));
	utile_put_rules(&line, task);
	utile_put_exe(&line, mm);
	err = put_libraries(&line, mm);
	seq_buf_putc(&line, '\n');
	utile_end_lines(seq, &line);
	mmput(mm);
	return err;
}

static const struct seq_operations programs_sops = {
	.start = programs_start,
	.next = programs_next,
	.stop = programs_stop,
	.show = programs_show,
};

static int programs_open(struct inode *inode, struct file *file)
{
	return seq_open(file, &programs_sops);
}

const struct file_operations utile_programs_fops = {
	.open = programs_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = seq_release,
};
