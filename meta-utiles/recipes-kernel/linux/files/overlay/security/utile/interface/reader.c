// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the events file in securityfs.
 */
#include <linux/cred.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "events/events.h"
#include "events/field.h"
#include "interface/reader.h"
#include "policy/tile.h"

static void put_event(struct seq_buf *line, const struct utile_event *event)
{
	static const char *const accesses[] = {
		[UTILE_READ] = "read",
		[UTILE_WRITE] = "write",
		[UTILE_EXEC] = "exec",
		[UTILE_ACCESS_CONNECT] = "connect",
		[UTILE_ACCESS_IOCTL] = "ioctl",
	};
	static const char *const causes[] = {
		[UTILE_CAUSE_NO_RIGHT] = "no-right",
		[UTILE_CAUSE_LOCKED] = "locked",
		[UTILE_CAUSE_LABEL] = "label",
		[UTILE_CAUSE_UNMAPPED] = "unmapped",
		[UTILE_CAUSE_PROTECTION] = "protection",
		[UTILE_CAUSE_LIMIT] = "limit",
		[UTILE_CAUSE_CONFINED] = "confined",
		[UTILE_CAUSE_SYSCALL] = "syscall",
		[UTILE_CAUSE_RULE] = "rule",
		[UTILE_CAUSE_STRAY] = "stray",
	};
	static const char *const actions[] = {
		[UTILE_ACTION_SIGNAL] = "signal",
		[UTILE_ACTION_EFAULT] = "efault",
		[UTILE_ACTION_KILL_THREAD] = "kill-thread",
		[UTILE_ACTION_KILL_PROCESS] = "kill-process",
		[UTILE_ACTION_AUDIT] = "audit",
		[UTILE_ACTION_END_CALL] = "end-call",
		[UTILE_ACTION_EACCES] = "eacces",
		[UTILE_ACTION_OOPS] = "oops",
	};

	seq_buf_printf(line, "seq=%llu type=violation time_ns=%llu pid=%d tid=%d uid=%u",
		       event->seq, event->time_ns, event->pid, event->tid,
		       from_kuid(&init_user_ns, event->uid));
	utile_put_text(line, "comm", event->comm);
	seq_buf_printf(line, " tile=%d", event->tile);
	utile_put_text(line, "name", event->name);
	seq_buf_printf(line, " access=%s cause=%s origin=%s addr=0x%08lx pc=0x%08lx action=%s",
		       accesses[event->access], causes[event->cause],
		       event->user ? "user" : "kernel", event->addr, event->pc,
		       actions[event->action]);
	if (event->kind & UTILE_CALLABLE_KINDS)
		seq_buf_printf(line, " kind=%s", utile_kind_name(event->kind));
	if (event->cause == UTILE_CAUSE_SYSCALL)
		seq_buf_printf(line, " syscall=%u", event->syscall);
}

struct reader {
	/* Guards the buffers. Taken to change @seq, which poll reads without it. */
	struct mutex mutex;
	atomic64_t seq;
	char site[UTILE_SITE_MAX];
	char line[UTILE_EVENT_LINE_MAX];
};

static int events_open(struct inode *inode, struct file *file)
{
	struct reader *reader = kvzalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);

	if (!reader)
		return -ENOMEM;

	mutex_init(&reader->mutex);
	file->private_data = reader;
	return stream_open(inode, file);
}

static int events_release(struct inode *inode, struct file *file)
{
	kvfree(file->private_data);
	return 0;
}

static bool reader_has_event(struct reader *reader)
{
	return utile_has_event(atomic64_read(&reader->seq));
}

/* Returns the length. A small read gets no site, so that 512 bytes always hold a line. */
static size_t format_line(struct reader *reader, const struct utile_event *event, size_t read_size)
{
	struct seq_buf line;

	seq_buf_init(&line, reader->line, sizeof(reader->line));
	put_event(&line, event);
	if (read_size >= UTILE_EVENT_LINE_MAX)
		seq_buf_puts(&line, reader->site);
	seq_buf_putc(&line, '\n');
	return seq_buf_used(&line);
}

/* Copies as many whole lines as there are and as fit. */
static ssize_t copy_events(struct reader *reader, char __user *buf, size_t size)
{
	struct utile_event event;
	ssize_t done = 0;

	guard(mutex)(&reader->mutex);
	while (utile_peek_event(atomic64_read(&reader->seq), &event, reader->site)) {
		size_t len = format_line(reader, &event, size);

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

const struct file_operations utile_events_fops = {
	.open = events_open,
	.read = events_read,
	.poll = events_poll,
	.release = events_release,
};
