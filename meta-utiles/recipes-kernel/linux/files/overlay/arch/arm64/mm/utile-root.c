// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: keeping each thread's root in step with mm->pgd.
 *
 * A root is treated as one more TLB. A fault copies an entry in, and a flush first
 * takes out the copies that have changed. Linux frees a table only after a flush,
 * so that covers freeing, and moving too.
 */
#include <linux/mm.h>
#include <linux/mmu_context.h>
#include <linux/pgalloc.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include <asm/tlbflush.h>
#include <asm/utile-tables.h>

static_assert(CONFIG_PGTABLE_LEVELS == 3 && PGD_SIZE == PAGE_SIZE);

int utile_arch_prepare_mm(struct mm_struct *mm)
{
	struct utile_roots *all;

	if (mm->context.utile_roots)
		return 0;

	all = kzalloc(struct_size(all, pairs, BITS_TO_LONGS(UTILE_NR_PAIRS)), GFP_KERNEL_ACCOUNT);
	if (!all)
		return -ENOMEM;

	all->copies = kzalloc(PGD_SIZE, GFP_KERNEL_ACCOUNT);
	if (!all->copies) {
		kfree(all);
		return -ENOMEM;
	}

	raw_spin_lock_init(&all->lock);
	INIT_LIST_HEAD(&all->list);
	/* Pairs with utile_arch_is_arena(), and with the address dependency in a flush. */
	smp_store_release(&mm->context.utile_roots, all);
	/* Either a flush sees the pointer, or the copies that follow see its change. */
	smp_mb();
	return 0;
}

/* Not sooner, because reclaim flushes an mm that has no users. */
void utile_destroy_context(struct mm_struct *mm)
{
	kfree(mm->context.utile_roots->copies);
	kfree(mm->context.utile_roots);
}

/* The next three need the lock. */
static void set_copy(struct utile_root *root, unsigned int index)
{
	pgdval_t value = pgd_val(root->all->copies[index]);

	/* A huge page: the hardware must not mark it dirty in a copy, unseen by Linux. */
	if (pud_sect(__pud(value)))
		value &= ~PTE_DBM;

	WRITE_ONCE(root->table[index], __pgd(value));
	utile_model_link(root, (u64 *)&root->table[index], (unsigned long)index << PGDIR_SHIFT);
}

static void drop_copies(struct utile_roots *all, unsigned int index)
{
	struct utile_root *root;

	list_for_each_entry(root, &all->list, link) {
		utile_model_forget(root, (u64 *)&root->table[index]);
		WRITE_ONCE(root->table[index], __pgd(0));
	}
	all->copies[index] = __pgd(0);
	__clear_bit(index, all->copied);
	/* For the flush that follows, on this CPU or another. */
	dsb(ishst);
}

static bool is_stale(struct mm_struct *mm, unsigned int index)
{
	const struct utile_roots *all = mm->context.utile_roots;

	return pgd_val(all->copies[index]) != pgd_val(pgdp_get(mm->pgd + index));
}

void utile_arch_drop_stale_copies(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	struct utile_roots *all = READ_ONCE(mm->context.utile_roots);
	unsigned long index = start >> PGDIR_SHIFT;

	guard(raw_spinlock_irqsave)(&all->lock);
	for_each_set_bit_from(index, all->copied,
			      DIV_ROUND_UP(min(end, TASK_SIZE_64), PGDIR_SIZE))
		if (is_stale(mm, index))
			drop_copies(all, index);
}

/* For a fault of the caller's. Returns whether its root lacked the entry that mm->pgd has. */
bool utile_arch_copy_entry(struct utile_root *root, unsigned long addr)
{
	struct utile_roots *all = root->all;
	unsigned int index = pgd_index(addr);
	struct mm_struct *mm = current->mm;

	guard(raw_spinlock_irqsave)(&all->lock);
	if (test_bit(index, all->arenas))
		return false;

	if (is_stale(mm, index)) {
		if (test_bit(index, all->copied))
			drop_copies(all, index);
		all->copies[index] = pgdp_get(mm->pgd + index);
		__assign_bit(index, all->copied, pgd_val(all->copies[index]));
	}
	if (!test_bit(index, all->copied) || pgd_val(root->table[index]))
		return false;

	set_copy(root, index);
	dsb(nshst);
	return true;
}

/* No VMA but the arena's is in that entry, though an empty table may be left there. */
void utile_arch_add_arena(struct mm_struct *mm, unsigned long addr)
{
	struct utile_roots *all = mm->context.utile_roots;

	scoped_guard(raw_spinlock_irqsave, &all->lock) {
		set_bit(pgd_index(addr), all->arenas);
		if (!test_bit(pgd_index(addr), all->copied))
			return;
		drop_copies(all, pgd_index(addr));
	}
	flush_tlb_mm(mm);
}

void utile_arch_add_middle_table(struct utile_root *root, unsigned long addr, pmd_t *table)
{
	pudval_t value = __phys_to_pud_val(virt_to_phys(table));

	WRITE_ONCE(root->table[pgd_index(addr)],
		   __pgd(value | PUD_TYPE_TABLE | PUD_TABLE_AF | PUD_TABLE_PXN));
}

void utile_arch_hide_ordinary(struct utile_root *root)
{
	unsigned int index;

	guard(raw_spinlock_irqsave)(&root->all->lock);
	for_each_set_bit(index, root->all->copied, PTRS_PER_PGD) {
		utile_model_unlink(root, (u64 *)&root->table[index]);
		WRITE_ONCE(root->table[index], __pgd(0));
	}
}

void utile_arch_show_ordinary(struct utile_root *root)
{
	unsigned int index;

	guard(raw_spinlock_irqsave)(&root->all->lock);
	for_each_set_bit(index, root->all->copied, PTRS_PER_PGD)
		set_copy(root, index);
	dsb(nshst);
}

void utile_arch_start_root(struct utile_root *root, pgd_t *table)
{
	*root = (struct utile_root){
		.tag = utile_arch_new_tag(0),
		.ttbr = phys_to_ttbr(virt_to_phys(table)),
		.table = table,
		.all = current->mm->context.utile_roots,
	};
	scoped_guard(raw_spinlock_irqsave, &root->all->lock)
		list_add(&root->link, &root->all->list);
	utile_arch_show_ordinary(root);

	guard(preempt)();
	current->thread_info.utile_root = root;
	utile_switch_root(current);
}

void utile_arch_stop_root(struct utile_root *root)
{
	scoped_guard(preempt) {
		current->thread_info.utile_root = NULL;
		utile_switch_root(current);
		update_saved_ttbr0(current, current->mm);
		/* The root's tags are never used again, so only walks in progress matter. */
		dsb(nsh);
	}
	utile_model_forget(root, NULL);

	/* An entry may yet become an arena's, and the copy pass for a table of the thread's. */
	utile_arch_hide_ordinary(root);

	guard(raw_spinlock_irqsave)(&root->all->lock);
	list_del(&root->link);
	utile_model_check_stopped(root);
}
