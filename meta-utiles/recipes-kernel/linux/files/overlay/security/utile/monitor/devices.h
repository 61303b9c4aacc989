/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_MONITOR_DEVICES_H
#define _SECURITY_UTILE_MONITOR_DEVICES_H

struct file;
struct io_uring_cmd;

/* In drivers/tty, whose own header is private. Only a terminal's file has it. */
long tty_ioctl(struct file *file, unsigned int cmd, unsigned long arg);

int utile_file_ioctl(struct file *file, unsigned int command, unsigned long argument);
int utile_uring_cmd(struct io_uring_cmd *request);

#endif /* _SECURITY_UTILE_MONITOR_DEVICES_H */
