// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the page tables that regions and threads own.
 *
 * A region's count towards the limits on tiles. A thread's are allocated at a touch,
 * which must not fail at a limit, and so count only as other page tables do.
 *
 * A region's are in the inner domain. A thread's are not, as every lock writes to them.
 */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/utile_inner.h>

#include "backend.h"
#include "core/account.h"
#include "tables/alloc.h"

static void *alloc_table(struct utile_space *space, gfp_t gfp)
{
	void *table = (void *)get_zeroed_page(gfp | __GFP_ACCOUNT);

	if (!table)
		return NULL;

	/* So that the OOM killer sees it. */
	mm_inc_nr_ptes(space->mm);
	/* A walk must find the zeroes. */
	dsb(ishst);
	return table;
}

static void free_table(struct utile_space *space, void *table)
{
	if (table) {
		free_page((unsigned long)table);
		mm_dec_nr_ptes(space->mm);
	}
}

int utile_alloc_leaves(struct utile_space *space, struct utile_region *draft)
{
	unsigned long i, count = utile_count_slots(draft);

	if (utile_charge(space->account, count * PAGE_SIZE))
		return -ENOMEM;

	draft->hw.mm = space->mm;
	draft->hw.leaves = utile_alloc(space->account, count * sizeof(*draft->hw.leaves));
	if (!draft->hw.leaves) {
		utile_uncharge(space->account, count * PAGE_SIZE);
		return -ENOMEM;
	}

	for (i = 0; i < count; i++) {
		draft->hw.leaves[i] =
			fatal_signal_pending(current) ? NULL : alloc_table(space, GFP_KERNEL);
		if (!draft->hw.leaves[i]) {
			utile_free_leaves(space, draft);
			return -ENOMEM;
		}
		utile_hide_page(virt_to_page(draft->hw.leaves[i]));
		cond_resched();
	}
	return 0;
}

void utile_free_leaves(struct utile_space *space, const struct utile_region *region)
{
	unsigned long i, count = utile_count_slots(region);

	for (i = 0; i < count && region->hw.leaves[i]; i++) {
		utile_model_check_leaves(region->hw.leaves[i], true);
		utile_show_page(virt_to_page(region->hw.leaves[i]));
		free_table(space, region->hw.leaves[i]);
		cond_resched();
	}
	utile_uncharge(space->account, count * PAGE_SIZE);
	utile_free(space->account, region->hw.leaves, count * sizeof(*region->hw.leaves));
}

bool utile_has_tables(const struct utile_root *root, const struct utile_region *region)
{
	unsigned long addr;

	utile_for_each_arena(addr, region->start, region->end)
		if (!root->table || !utile_arch_middle_table(root, addr))
			return false;
	return true;
}

/* No other thread looks at a root until one of its holds is open. */
static int add_root(struct utile_space *space, gfp_t gfp)
{
	pgd_t *table;

	if (utile_arch_root(current))
		return 0;

	table = alloc_table(space, gfp);
	if (!table)
		return -ENOMEM;

	utile_arch_start_root(&utile_thread(current)->hw.root, table);
	return 0;
}

static int add_middle_tables(struct utile_space *space, const struct utile_region *region,
			     gfp_t gfp)
{
	struct utile_root *root = utile_arch_root(current);
	unsigned long addr;
	pmd_t *table;

	utile_for_each_arena(addr, region->start, region->end) {
		if (utile_arch_middle_table(root, addr))
			continue;

		table = alloc_table(space, gfp);
		if (!table)
			return -ENOMEM;
		utile_arch_add_middle_table(root, addr, table);
	}
	return 0;
}

int utile_add_tables(struct utile_space *space, const struct utile_tile *tile, gfp_t gfp)
{
	struct utile_region *region;
	int err = add_root(space, gfp);

	list_for_each_entry(region, &tile->regions, link)
		err = err ?: add_middle_tables(space, region, gfp);
	return err;
}

/* Closing ordinary memory takes a root, and cannot fail. */
int utile_hw_prepare_calls(struct utile_space *space)
{
	return utile_arch_prepare_mm(space->mm) ?: add_root(space, GFP_KERNEL);
}

int utile_hw_admit(struct utile_space *space, struct utile_hold *hold, unsigned int access)
{
	return utile_add_tables(space, hold->tile, GFP_KERNEL);
}

void utile_hw_exit_thread(struct utile_space *space, struct task_struct *task)
{
	struct utile_root *root = utile_arch_root(task);
	unsigned long index;

	if (!root)
		return;

	utile_arch_stop_root(root);
	for_each_set_bit(index, root->all->arenas, PTRS_PER_PGD)
		free_table(space, utile_arch_middle_table(root, index * UTILE_ARENA_SIZE));
	free_table(space, root->table);
	root->table = NULL;
}
