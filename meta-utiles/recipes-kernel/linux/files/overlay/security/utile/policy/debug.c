// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: what a debugger may do while kernel.utile.allow_debug is set.
 *
 * A tracer can then make its threads run anything, so none of this gives it more
 * power. Everyone else, the process's own threads included, gains nothing.
 */
#include <linux/ptrace.h>
#include <linux/sched/task.h>
#include <linux/utile_debug.h>

#include "backend.h"
#include "core/sysctl.h"
#include "memory/contents.h"
#include "memory/pages.h"
#include "policy/debug.h"

bool utile_is_debugged(void)
{
	return READ_ONCE(current->ptrace) && utile_allows_debug();
}

/* Whether the caller may put breakpoints in the sealed code of @mm. */
bool utile_is_debugger(struct mm_struct *mm)
{
	struct task_struct *task;

	if (!utile_allows_debug())
		return false;

	guard(read_lock)(&tasklist_lock);
	list_for_each_entry(task, &current->ptraced, ptrace_entry)
		if (READ_ONCE(task->mm) == mm)
			return true;
	return false;
}

/*
 * What the threads that the caller traces may do, between them: a debugger reads
 * through any one. Locks under a signal handler count, so that a backtrace can
 * pass the handler.
 */
static unsigned int traced_access(struct utile_space *space, struct utile_tile *tile)
{
	unsigned int access = 0;
	struct utile_hold *hold;

	guard(spinlock)(&space->lock);
	guard(rcu)();
	hlist_for_each_entry(hold, &tile->holds, link)
		if (ptrace_parent(hold->holder->task) == current)
			access |= hold->inside | (hold->unlocked || tile->heap ? hold->access : 0);
	return access;
}

static void peek(struct utile_region *region, unsigned long addr, void *buf, size_t len)
{
	struct page *page = utile_hw_page(region, addr & PAGE_MASK);

	if (page)
		utile_read_page(page, offset_in_page(addr), buf, len);
	else
		memset(buf, 0, len);
}

static bool poke(struct utile_space *space, struct utile_region *region, unsigned long addr,
		 const void *buf, size_t len)
{
	unsigned long start = addr & PAGE_MASK;
	struct page *page = utile_get_page(space, region, start);

	if (IS_ERR(page))
		return false;

	utile_write_page(page, offset_in_page(addr), buf, len);
	utile_put_page(page);
	if (utile_page_allows(region, start, UTILE_EXEC) && utile_clean_page(region, start))
		utile_arch_forget_code();
	return true;
}

/*
 * For ptrace and /proc/pid/mem, under mmap_lock. Returns the bytes copied, which
 * lie in one page. It copies under the mutex, so no pin outlives a revocation.
 */
int utile_debug_access(struct mm_struct *mm, unsigned long addr, void *buf, int len, bool write)
{
	struct utile_space *space = READ_ONCE(mm->utile_space);
	unsigned int access = write ? UTILE_WRITE : UTILE_READ;
	struct utile_region *region;

	if (!space || !utile_allows_debug())
		return 0;

	guard(mutex)(&space->mutex);
	region = utile_find_region(space, addr);
	if (!region || !utile_page_allows(region, addr, access) ||
	    !(traced_access(space, region->tile) & access))
		return 0;

	len = min_t(int, len, PAGE_SIZE - offset_in_page(addr));
	if (write)
		return poke(space, region, addr, buf, len) ? len : 0;

	peek(region, addr, buf, len);
	return len;
}
