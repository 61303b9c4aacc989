// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the monitor's hooks for commands to character and block devices.
 */
#include <linux/fs.h>
#include <linux/io_uring/cmd.h>
#include <linux/magic.h>
#include <linux/major.h>
#include <linux/termios.h>
#include <linux/tty.h>

#include "monitor/check.h"
#include "monitor/devices.h"

/*
 * The name that the kernel itself gave the device, or NULL. A path would not do:
 * in a namespace of its own, any user can mount one device over another.
 */
static const char *true_name(struct file *file, char buffer[UTILE_RULE_NAME_MAX])
{
	const struct dentry *dentry = file->f_path.dentry;
	char scratch[UTILE_RULE_NAME_MAX - sizeof("/dev/pts")];
	const char *top, *rest;

	if (dentry->d_sb->s_magic == DEVPTS_SUPER_MAGIC)
		top = "/dev/pts";
	else if (!strcmp(dentry->d_sb->s_type->name, "devtmpfs"))
		top = "/dev";
	else
		return NULL;

	rest = dentry_path_raw(dentry, scratch, sizeof(scratch));
	if (IS_ERR(rest))
		return NULL;

	snprintf(buffer, UTILE_RULE_NAME_MAX, "%s%s", top, rest);
	return buffer;
}

static noinline int check_by_name(enum utile_table table, struct file *file, unsigned int command)
{
	char name[UTILE_RULE_NAME_MAX] = {}, buffer[UTILE_RULE_NAME_MAX] __uninitialized;
	const struct utile_call_to call = {
		.table = table, .key = &file_inode(file)->i_rdev, .number = command,
		.names = UTILE_TABLE_DEVICE, .name = name,
	};
	/* Only the rule "*" matches an empty name. */
	const char *shown = true_name(file, name) ?: d_path(&file->f_path, buffer, sizeof(buffer));

	return utile_judge_call(&call, "%s:0x%x", IS_ERR(shown) ? "" : shown, command);
}

/* The first four never get to a driver. Every C library asks the rest of its standard streams. */
static bool is_harmless(struct file *file, unsigned int command)
{
	switch (command) {
	case FIOCLEX:
	case FIONCLEX:
	case FIONBIO:
	case FIOASYNC:
		return true;
	case TCGETS:
	case TCGETS2:
	case TIOCGWINSZ:
		/* /dev/urandom and its relatives have commands, but none of these. */
		if (S_ISCHR(file_inode(file)->i_mode) && imajor(file_inode(file)) == MEM_MAJOR)
			return true;
		return (!file->f_op->unlocked_ioctl && !file->f_op->compat_ioctl) ||
		       (IS_ENABLED(CONFIG_TTY) &&
			(file->f_op->unlocked_ioctl == tty_ioctl || tty_hung_up_p(file)));
	default:
		return false;
	}
}

static noinline int check_command(struct file *file, unsigned int command,
				  const struct utile_rule_set *set, bool is_ioctl)
{
	const struct inode *inode = file_inode(file);
	enum utile_table table;

	if (S_ISCHR(inode->i_mode))
		table = UTILE_TABLE_CHAR;
	else if (S_ISBLK(inode->i_mode))
		table = UTILE_TABLE_BLOCK;
	else
		return 0;

	if (utile_allows(set, table, &inode->i_rdev, command) ||
	    (is_ioctl && is_harmless(file, command)))
		return 0;
	return check_by_name(table, file, command);
}

int utile_file_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	const struct utile_rule_set *set = utile_rules_of(current);

	return likely(!set) ? 0 : check_command(file, command, set, true);
}

int utile_uring_cmd(struct io_uring_cmd *request)
{
	const struct utile_rule_set *set = utile_rules_of(current);

	return likely(!set) ? 0 : check_command(request->file, request->cmd_op, set, false);
}
