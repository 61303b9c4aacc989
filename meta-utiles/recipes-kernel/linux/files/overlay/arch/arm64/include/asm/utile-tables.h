/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tiles: page tables and ASIDs that belong to one thread, for the fault handler
 * and security/utile/tables.
 *
 * A thread that has opened a tile runs on a *root* of its own. An entry of a root
 * is a copy from mm->pgd, or for an *arena* it leads to a middle table of that
 * thread's. A descriptor in a middle table links one *slot* of an open tile.
 *
 * A *tag* is a number that is never reused, and names all that one thread could
 * reach at one time. Each CPU has a few ASIDs, in which it caches tags. So to take
 * access away, a thread clears the descriptors and goes back to an earlier tag,
 * and needs no flush. It changes tag before it adds access, and after it removes any.
 */
#ifndef __ASM_UTILE_TABLES_H
#define __ASM_UTILE_TABLES_H

#include <linux/bitmap.h>
#include <linux/mm_types.h>
#include <linux/percpu.h>
#include <linux/pgtable.h>
#include <linux/smp.h>
#include <linux/spinlock_types.h>

#include <asm/utile.h>
#include <asm/utile-mmu.h>
#include <asm/utile-tlb-model.h>

#define UTILE_SLOT_SIZE		PMD_SIZE
#define UTILE_ARENA_SIZE	PGDIR_SIZE

/* Of each CPU. KPTI needs an even and an odd ASID for each tag. */
#define UTILE_CPU_PAIRS		32
#define UTILE_NR_PAIRS		(nr_cpu_ids * UTILE_CPU_PAIRS)

/**
 * struct utile_roots - the roots of one mm
 * @lock: guards @list, @copies, @copied, and the copies in every root
 * @list: the roots
 * @copies: each entry of mm->pgd that a root may have, as it was when copied
 * @copied: the entries of @copies that are not empty
 * @arenas: the entries that are for tiles; set under @lock, and never cleared
 * @pairs: the ASIDs that have ever had a tag of this mm; atomic
 */
struct utile_roots {
	raw_spinlock_t lock;
	struct list_head list;
	pgd_t *copies;
	DECLARE_BITMAP(copied, PTRS_PER_PGD);
	DECLARE_BITMAP(arenas, PTRS_PER_PGD);
	unsigned long pairs[];
};

/**
 * struct utile_root - the top-level table of one thread
 * @tag: the thread's present one, which only the thread changes
 * @ttbr: @table for TTBR0, without CnP: other CPUs have other tables
 * @table: the table
 * @all: the roots of the thread's mm
 * @link: in their list
 * @model: what a TLB could load from the table
 */
struct utile_root {
	u64 tag;
	u64 ttbr;
	pgd_t *table;
	struct utile_roots *all;
	struct list_head link;
	struct utile_root_model model;
};

static inline struct utile_root *utile_arch_root(const struct task_struct *task)
{
	return task->thread_info.utile_root;
}

/* Needs no lock. */
static inline bool utile_arch_is_arena(struct mm_struct *mm, unsigned long addr)
{
	/* Pairs with utile_arch_prepare_mm(). */
	struct utile_roots *all = smp_load_acquire(&mm->context.utile_roots);

	return all && test_bit(pgd_index(addr), all->arenas);
}

/* NULL unless something about this machine rules tiles out. */
const char *utile_arch_obstacle(void);

/* The caller keeps two of these from running at once for one mm. */
int utile_arch_prepare_mm(struct mm_struct *mm);
void utile_arch_add_arena(struct mm_struct *mm, unsigned long addr);

/* For the calling thread. @table comes in zeroed, and no CPU walks it after the second. */
void utile_arch_start_root(struct utile_root *root, pgd_t *table);
void utile_arch_stop_root(struct utile_root *root);

/* Takes the copies out of the caller's root, or puts them back. The caller changes its tag. */
void utile_arch_hide_ordinary(struct utile_root *root);
void utile_arch_show_ordinary(struct utile_root *root);

bool utile_arch_copy_entry(struct utile_root *root, unsigned long addr);
void utile_arch_drop_stale_copies(struct mm_struct *mm, unsigned long start, unsigned long end);

/* NULL if @root has no middle table for the arena at @addr. */
static inline pmd_t *utile_arch_middle_table(const struct utile_root *root, unsigned long addr)
{
	pud_t entry = __pud(pgd_val(pgdp_get(root->table + pgd_index(addr))));

	return pud_none(entry) ? NULL : pud_pgtable(entry);
}

void utile_arch_add_middle_table(struct utile_root *root, unsigned long addr, pmd_t *table);

/* APTable[1]. APTable[0] would not do to close a slot, as futexes use privileged accesses. */
#define UTILE_TABLE_RDONLY	BIT_ULL(62)

/* What links @leaves, once utile_arch_limits() are added. */
static inline pmdval_t utile_arch_descriptor(const pte_t *leaves)
{
	return __phys_to_pmd_val(virt_to_phys(leaves)) | PMD_TYPE_TABLE | PMD_TABLE_AF |
	       PMD_TABLE_PXN;
}

/* The bits of a descriptor that allow at most @access, which includes reading. */
static inline pmdval_t utile_arch_limits(unsigned int access)
{
	return (access & UTILE_WRITE ? 0 : UTILE_TABLE_RDONLY) |
	       (access & UTILE_EXEC ? 0 : PMD_TABLE_UXN);
}

/* @entry is for the slot at @addr in @root. The caller has the barriers. */
static __always_inline void utile_arch_link(struct utile_root *root, pmd_t *entry,
					    unsigned long addr, pmd_t descriptor)
{
	WRITE_ONCE(*entry, descriptor);
	utile_model_link(root, (u64 *)entry, addr);
}

static __always_inline void utile_arch_unlink(struct utile_root *root, pmd_t *entry)
{
	utile_model_unlink(root, (u64 *)entry);
	WRITE_ONCE(*entry, __pmd(0));
}

/* The tag that each pair of this CPU has entries for. */
DECLARE_PER_CPU(u64[UTILE_CPU_PAIRS], utile_cached_tags);

u64 utile_arch_new_tag(u64 neighbour);
void utile_arch_recycle_pair(struct utile_root *root, unsigned int pair);

static __always_inline u64 utile_arch_asid_bits(unsigned int pair)
{
	return (BIT_ULL(UTILE_LINUX_ASID_BITS) + 2 * pair) << __bf_shf(TTBR_ASID_MASK);
}

/* This CPU's pair for the tag of @root, with nothing in the TLB from another tag. */
static __always_inline unsigned int utile_arch_find_pair(struct utile_root *root)
{
	unsigned int index = root->tag % UTILE_CPU_PAIRS;
	unsigned int pair = smp_processor_id() * UTILE_CPU_PAIRS + index;

	if (unlikely((*this_cpu_ptr(&utile_cached_tags))[index] != root->tag))
		utile_arch_recycle_pair(root, pair);
	return pair;
}

/* With software PAN, the way to user mode or into a uaccess loads this. */
static __always_inline void utile_arch_save_ttbr0(struct task_struct *task, u64 ttbr)
{
#ifdef CONFIG_ARM64_SW_TTBR0_PAN
	WRITE_ONCE(task->thread_info.ttbr0, ttbr);
#endif
}

/* For the caller's @root, with preemption off. */
static __always_inline void utile_arch_use_tag(struct utile_root *root, u64 tag)
{
	unsigned int pair;

	/* The new ASID must not find a descriptor that was just cleared. */
	dsb(nshst);
	root->tag = tag;
	pair = utile_arch_find_pair(root);
	if (system_uses_ttbr0_pan()) {
		utile_arch_save_ttbr0(current, root->ttbr | utile_arch_asid_bits(pair));
	} else {
		write_sysreg((read_sysreg(ttbr1_el1) & ~TTBR_ASID_MASK) |
			     utile_arch_asid_bits(pair), ttbr1_el1);
		isb();
	}
	/* Nor may a walk for the old ASID find one that is written next. */
	dsb(nsh);
	utile_model_install(root, pair);
}

#endif /* __ASM_UTILE_TABLES_H */
