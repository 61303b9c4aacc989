// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the files in securityfs. Every line is a list of key=value fields.
 */
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/hex.h>
#include <linux/poll.h>
#include <linux/sched/task.h>
#include <linux/security.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "events.h"
#include "fs.h"
#include "space.h"

#define EVENT_LINE_MAX		512
#define ESCAPED_SIZE(size)	(4 * (size))

/* Processes choose these strings, so they must not be able to end a field. */
static const char *escape(char *buf, size_t size, const char *text)
{
	char *out = buf;

	for (; *text && out + 4 < buf + size; text++) {
		u8 c = *text;

		if (c > ' ' && c < 0x7f && !strchr("\\\"=", c)) {
			*out++ = c;
		} else {
			*out++ = '\\';
			*out++ = 'x';
			out = hex_byte_pack(out, c);
		}
	}
	*out = '\0';
	return buf;
}

static size_t format_event(char line[EVENT_LINE_MAX], const struct utile_event *event)
{
	static const char *const accesses[] = {
		[UTILE_READ] = "read",
		[UTILE_WRITE] = "write",
		[UTILE_EXEC] = "exec",
	};
	static const char *const causes[] = {
		[UTILE_CAUSE_NO_RIGHT] = "no-right",
		[UTILE_CAUSE_LOCKED] = "locked",
		[UTILE_CAUSE_LABEL] = "label",
		[UTILE_CAUSE_UNMAPPED] = "unmapped",
		[UTILE_CAUSE_PROTECTION] = "protection",
		[UTILE_CAUSE_LIMIT] = "limit",
	};
	static const char *const actions[] = {
		[UTILE_ACTION_SIGNAL] = "signal",
		[UTILE_ACTION_EFAULT] = "efault",
		[UTILE_ACTION_KILL_THREAD] = "kill-thread",
		[UTILE_ACTION_KILL_PROCESS] = "kill-process",
		[UTILE_ACTION_AUDIT] = "audit",
	};
	char comm[ESCAPED_SIZE(TASK_COMM_LEN)], name[ESCAPED_SIZE(UTILE_NAME_MAX)];

	return scnprintf(line, EVENT_LINE_MAX,
			 "seq=%llu type=violation time_ns=%llu pid=%d tid=%d uid=%u comm=%s tile=%d name=%s access=%s cause=%s origin=%s addr=0x%08lx pc=0x%08lx action=%s\n",
			 event->seq, event->time_ns, event->pid, event->tid,
			 from_kuid(&init_user_ns, event->uid),
			 escape(comm, sizeof(comm), event->comm), event->tile,
			 escape(name, sizeof(name), event->name), accesses[event->access],
			 causes[event->cause], event->user ? "user" : "kernel", event->addr,
			 event->pc, actions[event->action]);
}

struct reader {
	/* Guards the line. Taken to change @seq, which poll reads without it. */
	struct mutex mutex;
	atomic64_t seq;
	char line[EVENT_LINE_MAX];
};

static int events_open(struct inode *inode, struct file *file)
{
	struct reader *reader = kzalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);

	if (!reader)
		return -ENOMEM;

	mutex_init(&reader->mutex);
	file->private_data = reader;
	return stream_open(inode, file);
}

static int events_release(struct inode *inode, struct file *file)
{
	kfree(file->private_data);
	return 0;
}

static bool reader_has_event(struct reader *reader)
{
	return utile_has_event(atomic64_read(&reader->seq));
}

/* Copies as many whole lines as there are and as fit. */
static ssize_t copy_events(struct reader *reader, char __user *buf, size_t size)
{
	struct utile_event event;
	ssize_t done = 0;

	guard(mutex)(&reader->mutex);
	while (utile_peek_event(atomic64_read(&reader->seq), &event)) {
		size_t len = format_event(reader->line, &event);

		if (len > size - done)
			return done ?: -EINVAL;
		if (copy_to_user(buf + done, reader->line, len))
			return done ?: -EFAULT;

		done += len;
		atomic64_set(&reader->seq, event.seq);
		utile_mark_events_read(event.seq);
		cond_resched();
	}
	return done;
}

static ssize_t events_read(struct file *file, char __user *buf, size_t size, loff_t *ppos)
{
	struct reader *reader = file->private_data;
	ssize_t ret;

	while (!(ret = copy_events(reader, buf, size))) {
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;

		ret = wait_event_interruptible(utile_event_wait, reader_has_event(reader));
		if (ret)
			break;
	}
	return ret;
}

static __poll_t events_poll(struct file *file, poll_table *wait)
{
	poll_wait(file, &utile_event_wait, wait);
	return reader_has_event(file->private_data) ? EPOLLIN | EPOLLRDNORM : 0;
}

static const struct file_operations events_fops = {
	.open = events_open,
	.read = events_read,
	.poll = events_poll,
	.release = events_release,
};

static void show_counters(struct seq_file *seq, const struct utile_stats_attr *stats)
{
	seq_printf(seq, " tiles=%llu mapped_bytes=%llu resident_bytes=%llu", stats->tiles,
		   stats->mapped_bytes, stats->resident_bytes);
	seq_printf(seq, " hits=%llu misses=%llu evictions=%llu", stats->hits, stats->misses,
		   stats->evictions);
	seq_printf(seq, " mode_switches=%llu violations=%llu", stats->mode_switches,
		   stats->violations);
}

static int stats_show(struct seq_file *seq, void *unused)
{
	struct utile_stats_attr total;

	seq_printf(seq, "processes=%u", utile_total_stats(&total));
	show_counters(seq, &total);
	seq_printf(seq, " events_lost=%llu\n", utile_events_lost());
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static void *processes_start(struct seq_file *seq, loff_t *pos)
{
	mutex_lock(&utile_spaces_mutex);
	return seq_list_start(&utile_spaces, *pos);
}

static void *processes_next(struct seq_file *seq, void *node, loff_t *pos)
{
	return seq_list_next(node, &utile_spaces, pos);
}

static void processes_stop(struct seq_file *seq, void *node)
{
	mutex_unlock(&utile_spaces_mutex);
}

static int processes_show(struct seq_file *seq, void *node)
{
	struct utile_space *space = list_entry(node, struct utile_space, node);
	struct task_struct *task __free(put_task) = get_pid_task(space->pid, PIDTYPE_TGID);
	char comm[TASK_COMM_LEN], escaped[ESCAPED_SIZE(TASK_COMM_LEN)];
	struct utile_stats_attr stats;

	if (!task)
		return SEQ_SKIP;

	get_task_comm(comm, task);
	seq_printf(seq, "pid=%d uid=%u comm=%s", pid_nr(space->pid),
		   from_kuid(&init_user_ns, task_uid(task)),
		   escape(escaped, sizeof(escaped), comm));
	utile_space_stats(space, &stats);
	show_counters(seq, &stats);
	seq_putc(seq, '\n');
	return 0;
}

static const struct seq_operations processes_sops = {
	.start = processes_start,
	.next = processes_next,
	.stop = processes_stop,
	.show = processes_show,
};
DEFINE_SEQ_ATTRIBUTE(processes);

int __init utile_fs_init(void)
{
	static const struct {
		const char *name;
		umode_t mode;
		const struct file_operations *fops;
	} files[] = {
		{ "events", 0400, &events_fops },
		{ "stats", 0400, &stats_fops },
		{ "processes", 0400, &processes_fops },
	};
	struct dentry *dir = securityfs_create_dir("utile", NULL);
	size_t i;

	if (IS_ERR(dir))
		return PTR_ERR(dir);

	for (i = 0; i < ARRAY_SIZE(files); i++) {
		struct dentry *file = securityfs_create_file(files[i].name, files[i].mode, dir,
							     NULL, files[i].fops);

		if (IS_ERR(file)) {
			securityfs_remove(dir);
			return PTR_ERR(file);
		}
	}
	return 0;
}
