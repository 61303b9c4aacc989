// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: opening one is linking its slots into the thread's own tables.
 *
 * A thread closes its own tiles by changing its tag. Another thread cannot do that
 * for it, and so withdraws the tile: it unlinks the slots, and flushes every tag.
 */
#include <linux/sched.h>
#include <linux/smp.h>

#include <asm/tlbflush.h>

#include "backend.h"
#include "tables/alloc.h"
#include "tables/open.h"

static void link_region(struct utile_hold *hold, const struct utile_region *region)
{
	struct utile_root *root = &utile_thread_of(hold)->root;
	const struct utile_slot *slot;

	utile_for_each_slot(slot, region)
		utile_link_slot(hold, utile_arch_middle_table(root, slot->addr), slot,
				hold->hw.limits);
}

static void unlink_region(struct utile_hold *hold, const struct utile_region *region)
{
	struct utile_root *root = &utile_thread_of(hold)->root;
	const struct utile_slot *slot;

	utile_for_each_slot(slot, region) {
		pmd_t *table = utile_arch_middle_table(root, slot->addr);

		if (table)
			utile_arch_unlink(root, table + pmd_index(slot->addr));
	}
}

static void unlink_tile(struct utile_hold *hold)
{
	struct utile_region *region;

	list_for_each_entry(region, &hold->tile->regions, link)
		unlink_region(hold, region);
	hlist_del_init(&hold->hw.link);
}

/* So that the hold's tag, which may have too much in the TLB, is never used again. */
static void forget_opening(struct utile_hold *hold)
{
	hold->hw.step.from = 0;
	hold->hw.table = NULL;
}

/* For the inline paths. */
static void note_single_table(struct utile_hold *hold)
{
	unsigned long addr = hold->tile->hw.slots->addr;
	struct utile_region *region;

	list_for_each_entry(region, &hold->tile->regions, link)
		if (pgd_index(region->start) != pgd_index(addr) ||
		    pgd_index(region->end - 1) != pgd_index(addr))
			return;
	hold->hw.table = utile_arch_middle_table(&utile_thread_of(hold)->root, addr);
}

bool utile_open_any(struct utile_hold *hold, unsigned int access)
{
	struct utile_hw_thread *thread = utile_thread_of(hold);
	struct utile_tile *tile = hold->tile;
	struct utile_region *region;

	access &= UTILE_ACCESS_RIGHTS;
	if (!(access & UTILE_READ) || !tile->prot || list_empty(&tile->regions))
		return false;
	if (utile_is_open(hold) && hold->hw.access == access)
		return true;

	list_for_each_entry(region, &tile->regions, link)
		if (!utile_has_tables(&thread->root, region))
			return false;

	if (utile_is_open(hold))
		utile_close_any(hold);
	if (hold->hw.access != access)
		forget_opening(hold);
	hold->hw.access = access;
	hold->hw.limits = utile_arch_limits(access);

	preempt_disable_nested();
	utile_begin_open(thread, hold);
	list_for_each_entry(region, &tile->regions, link)
		link_region(hold, region);
	dsb(nshst);
	utile_model_check_cpu();
	preempt_enable_nested();

	note_single_table(hold);
	return true;
}

void utile_close_any(struct utile_hold *hold)
{
	struct utile_root *root = &utile_thread_of(hold)->root;

	/* If it has only just been withdrawn, the lock must not return before the flush. */
	if (!utile_is_open(hold)) {
		utile_hw_sync(utile_current_space());
		return;
	}

	preempt_disable_nested();
	unlink_tile(hold);
	utile_settle_on(root, utile_step_back(&hold->hw.step, root->tag));
	preempt_enable_nested();
}

static void withdraw(struct utile_space *space, struct utile_hold *hold)
{
	if (utile_is_open(hold) && hold->holder->task == current) {
		utile_close_any(hold);
	} else if (utile_is_open(hold)) {
		unlink_tile(hold);
		space->hw.stale = true;
	}
	forget_opening(hold);
}

static bool may_stay_open(const struct utile_hold *hold)
{
	return hold->tile->prot && !(hold->hw.access & ~utile_usable(hold));
}

void utile_hw_narrow(struct utile_space *space, struct utile_hold *hold)
{
	/* A closed one too, because it may be about to be reused for another tile. */
	if (!utile_is_open(hold) || !may_stay_open(hold))
		withdraw(space, hold);
}

void utile_hw_sync(struct utile_space *space)
{
	lockdep_assert_held(&space->lock);
	if (space->hw.stale) {
		flush_tlb_mm(space->mm);
		space->hw.stale = false;
	}
	utile_model_check_synced(space->mm->context.utile_roots);
}

void utile_hw_narrow_tile(struct utile_space *space, struct utile_tile *tile)
{
	struct utile_hold *hold;

	hlist_for_each_entry(hold, &tile->holds, link)
		if (utile_is_open(hold) && !may_stay_open(hold))
			withdraw(space, hold);
	utile_hw_sync(space);
}

void utile_hw_narrow_self(struct utile_space *space)
{
	struct utile_hw_thread *thread = &utile_thread(current)->hw;
	u64 tag = thread->root.tag;
	struct utile_hold *hold;
	struct hlist_node *next;

	utile_hw_sync(space);

	preempt_disable_nested();
	hlist_for_each_entry_safe(hold, next, &thread->open, hw.link) {
		if (!may_stay_open(hold)) {
			unlink_tile(hold);
			tag = utile_step_back(&hold->hw.step, tag);
		}
	}
	if (tag != thread->root.tag)
		utile_settle_on(&thread->root, tag);
	preempt_enable_nested();
}

static void pass_through_kernel(void *unused)
{
}

void utile_hw_expel(struct utile_space *space, struct utile_hold *hold)
{
	struct task_struct *task = hold->holder->task;

	withdraw(space, hold);
	utile_hw_sync(space);

	/* Either we see the thread on its CPU, or it sees its flags when it next runs. */
	smp_mb();
	if (task != current && task_curr(task))
		smp_call_function_single(task_cpu(task), pass_through_kernel, NULL, true);
}

/* While the flag is clear, a fault in an interrupt may copy an entry into the root. */
void utile_hw_confine(struct utile_space *space)
{
	struct utile_hw_thread *thread = &utile_thread(current)->hw;
	struct utile_root *root = &thread->root;

	WRITE_ONCE(current_thread_info()->utile_confined, true);
	/* First, so that a private stack and heap close in order, and keep their tags. */
	utile_hw_narrow_self(space);

	preempt_disable_nested();
	utile_arch_hide_ordinary(root);
	utile_settle_on(root, utile_step_forward(&thread->confinement, root->tag));
	preempt_enable_nested();
}

void utile_hw_unconfine(void)
{
	struct utile_hw_thread *thread = &utile_thread(current)->hw;
	struct utile_root *root = &thread->root;

	preempt_disable_nested();
	utile_arch_use_tag(root, utile_step_back(&thread->confinement, root->tag));
	WRITE_ONCE(current_thread_info()->utile_confined, false);
	utile_arch_show_ordinary(root);
	preempt_enable_nested();
}

bool utile_hw_open_at_fault(struct utile_space *space, struct utile_hold *hold)
{
	bool was_open = utile_is_open(hold);

	if (!utile_hw_open(space, hold))
		return false;
	space->stats.misses += !was_open;
	return true;
}

bool utile_hw_reopen(struct utile_space *space, struct utile_hold *hold, unsigned int access)
{
	if (utile_is_open(hold) && (hold->hw.access & access))
		return false;
	if (!(utile_usable(hold) & access))
		return false;

	/* Or a thread's first access would wait for the mutex. A tracer may be in the allocator. */
	if (!pagefault_disabled() && utile_add_tables(space, hold->tile, GFP_NOWAIT))
		return false;
	return utile_hw_open_at_fault(space, hold);
}

static void chain_slots(struct utile_tile *tile)
{
	struct utile_slot **next = &tile->hw.slots;
	struct utile_region *region;

	list_for_each_entry(region, &tile->regions, link) {
		*next = region->hw.slots;
		next = &region->hw.slots[utile_count_slots(region) - 1].next;
	}
	*next = NULL;
}

/* A tag that names the tile as open covers its new slots too. */
void utile_hw_attach(struct utile_space *space, struct utile_region *region)
{
	struct utile_hold *hold;

	chain_slots(region->tile);
	hlist_for_each_entry(hold, &region->tile->holds, link) {
		hold->hw.table = NULL;
		if (utile_is_open(hold) && utile_has_tables(&utile_thread_of(hold)->root, region))
			link_region(hold, region);
		else
			withdraw(space, hold);
	}
	dsb(ishst);
	utile_hw_sync(space);
}

void utile_hw_detach(struct utile_space *space, struct utile_region *region)
{
	struct utile_hold *hold;

	chain_slots(region->tile);
	hlist_for_each_entry(hold, &region->tile->holds, link) {
		hold->hw.table = NULL;
		if (utile_is_open(hold))
			unlink_region(hold, region);
	}

	/* The pages are gone, but a tag that is not in use may still know the way to the tables. */
	__flush_tlb_range_nosync(space->mm, region->start, region->end, UTILE_SLOT_SIZE, false,
				 TLBI_TTL_UNKNOWN);
	dsb(ish);
}
