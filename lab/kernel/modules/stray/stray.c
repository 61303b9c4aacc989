// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plays a buggy driver on arm64, to test the inner domain. It reads and writes
 * whichever kernel address it is told to, so it belongs in the lab and nowhere else.
 */
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core/hold.h"
#include "monitor/sets.h"
#include "stray.h"

/* The real one is not exported. In the lab's kernel, no other LSM has a blob before it. */
struct lsm_blob_sizes utile_blob_sizes;

/* Returns PAR_EL1. */
static u64 translate(unsigned long addr)
{
	u64 result;

	guard(irqsave)();
	uaccess_enable_privileged();
	asm volatile("at s1e1r, %0" : : "r" (addr));
	isb();
	result = read_sysreg_par();
	uaccess_disable_privileged();
	return result;
}

static pte_t *find_entry(unsigned long addr)
{
	pmd_t *middle = utile_arch_middle_table(utile_arch_root(current), addr);

	return pte_offset_kernel(middle + pmd_index(addr), addr);
}

static noinline void stray_read(struct stray_request *request, const char *from)
{
	size_t i;

	for (i = 0; i < sizeof(request->data); i++)
		request->data[i] = READ_ONCE(from[i]);
}

static noinline void stray_write(char *to, char byte)
{
	WRITE_ONCE(*to, byte);
}

static long serve(unsigned int command, struct stray_request *request)
{
	char *addr = (char *)request->addr;

	switch (command) {
	case STRAY_FIND_PAGE:
		request->addr = (u64)phys_to_virt(translate(request->addr) & SYS_PAR_EL1_PA);
		return 0;
	case STRAY_FIND_ENTRY:
		request->addr = (u64)find_entry(request->addr);
		return 0;
	case STRAY_FIND_POINTER:
		request->addr = *(u64 *)RELOC_HIDE(&init_task, request->addr);
		return 0;
	case STRAY_FIND_RULES:
		request->addr = (u64)utile_rules_of(current)->rules;
		return 0;
	case STRAY_FIND_ALLOW_LIST:
		request->addr = (u64)utile_my_hold(request->addr)->tile->allow_list;
		return 0;
	case STRAY_IS_MAPPED:
		return !(translate(request->addr) & SYS_PAR_EL1_F);
	case STRAY_READ:
		stray_read(request, addr);
		return 0;
	case STRAY_WRITE:
		stray_write(addr, request->data[0]);
		return 0;
	case STRAY_PROBE:
		return copy_from_kernel_nofault(request->data, addr, sizeof(request->data));
	default:
		return -ENOTTY;
	}
}

static long stray_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	void __user *user = (void __user *)argument;
	struct stray_request request;
	long result;

	if (copy_from_user(&request, user, sizeof(request)))
		return -EFAULT;

	result = serve(command, &request);
	return copy_to_user(user, &request, sizeof(request)) ? -EFAULT : result;
}

static const struct file_operations stray_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = stray_ioctl,
};

static struct miscdevice stray_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "stray",
	.fops = &stray_fops,
};
module_misc_device(stray_device);

MODULE_DESCRIPTION("Plays a buggy driver, to test the inner domain of tiles");
MODULE_LICENSE("GPL");
