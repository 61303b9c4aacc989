// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the gate to the inner domain.
 *
 * Each CPU has an address space at TTBR0 that only this file loads, under an ASID
 * that nothing else uses. Its tables are hidden too. It maps its own last-level
 * table, and after that only what the CPU has open: code inside reaches what it has
 * named, and other CPUs reach nothing.
 */
#include <linux/mm.h>
#include <linux/utile_inner.h>

#include <asm/daifflags.h>
#include <asm/tlbflush.h>
#include <asm/utile-inner.h>
#include <asm/utile-tables.h>

/* Where the last-level table starts to map. Null pointers still fault. */
#define BASE		PGDIR_SIZE
#define ENTRIES		((pte_t *)BASE)
/* After the table itself and a guard page, which also stops a run of too many entries. */
#define FIRST_ENTRY	2

#define PAGE_INNER	__pgprot(_PAGE_KERNEL | PTE_NG)

struct space {
	u64 ttbr0;
	u64 ttbr1;
};

/**
 * struct gate - one CPU's
 * @inner: its inner space; constant
 * @empty: a TTBR0 that maps nothing; constant
 * @outer: what it goes back to
 * @daif: likewise
 * @top: the first entry that is free, or NULL outside
 */
struct gate {
	struct space inner;
	u64 empty;
	struct space outer;
	unsigned long daif;
	pte_t *top;
};

static DEFINE_PER_CPU(struct gate, gates);

/* As cpu_do_switch_mm() does, so that neither ASID ever meets the other's tables. */
static __always_inline void switch_space(u64 empty, struct space space)
{
	write_sysreg(empty, ttbr0_el1);
	write_sysreg(space.ttbr1, ttbr1_el1);
	write_sysreg(space.ttbr0, ttbr0_el1);
	isb();
}

void *utile_inner_open(const void *object, size_t size)
{
	phys_addr_t phys = __lm_to_phys((unsigned long)object);
	pte_t pte = pfn_pte(PHYS_PFN(phys), PAGE_INNER), *first, *entry;
	unsigned long daif;
	struct gate *gate;

	if (static_branch_unlikely(&utile_inner_off))
		return (void *)object;

	/* Pseudo-NMIs too: a handler's uaccess would come back to the user's tables. */
	daif = local_daif_save();
	gate = this_cpu_ptr(&gates);
	first = gate->top;
	if (likely(!first)) {
		gate->daif = daif;
		gate->outer = (struct space){ read_sysreg(ttbr0_el1), read_sysreg(ttbr1_el1) };
		switch_space(gate->empty, gate->inner);
		first = ENTRIES + FIRST_ENTRY;
	}

	for (entry = first; ; pte_val(pte) += PAGE_SIZE, size -= PAGE_SIZE) {
		__set_pte_nosync(entry++, pte);
		if (size <= PAGE_SIZE)
			break;
	}
	gate->top = entry;
	dsb(nshst);
	isb();
	return (void *)BASE + (first - ENTRIES) * PAGE_SIZE;
}

void utile_inner_close(const void *opened)
{
	pte_t *first = ENTRIES + PFN_DOWN((unsigned long)opened - BASE), *entry = first, *top;
	struct gate *gate;
	u64 page;

	if (static_branch_unlikely(&utile_inner_off))
		return;

	gate = this_cpu_ptr(&gates);
	top = gate->top;
	page = __TLBI_VADDR((unsigned long)opened, FIELD_GET(TTBR_ASID_MASK, gate->inner.ttbr1));
	do {
		__set_pte_nosync(entry++, __pte(0));
		dsb(nshst);
		__tlbi(vale1, page);
		page += __TLBI_VADDR(PAGE_SIZE, 0);
	} while (entry < top);
	/* The next opening has the isb. */
	dsb(nsh);

	if (unlikely(first != ENTRIES + FIRST_ENTRY)) {
		gate->top = first;
		return;
	}

	gate->top = NULL;
	switch_space(gate->empty, gate->outer);
	local_daif_restore(gate->daif);
}

bool utile_inner_is_open(void)
{
	return this_cpu_read(gates.top);
}

/*
 * With software PAN, an exception leaves TTBR0 alone as long as that has no ASID. The
 * ASID in force is TTBR1's.
 */
static struct space __init make_space(unsigned int cpu)
{
	void *tables = alloc_pages_exact(3 * PAGE_SIZE, GFP_KERNEL | __GFP_ZERO);
	pgd_t *root = tables;
	pmd_t *middle = tables + PAGE_SIZE;
	pte_t *leaves = tables + 2 * PAGE_SIZE;
	unsigned int i;

	if (!tables)
		panic("utile: no memory for the inner domain");

	root[pgd_index(BASE)] = __pgd(__phys_to_pud_val(virt_to_phys(middle)) | PUD_TYPE_TABLE |
				      PUD_TABLE_AF | PUD_TABLE_PXN | PUD_TABLE_UXN);
	middle[0] = __pmd(__phys_to_pmd_val(virt_to_phys(leaves)) | PMD_TYPE_TABLE | PMD_TABLE_AF);
	leaves[0] = pfn_pte(virt_to_pfn(leaves), PAGE_INNER);
	for (i = 0; i < 3; i++)
		utile_hide_page(virt_to_page(tables + i * PAGE_SIZE));

	return (struct space){
		.ttbr0 = phys_to_ttbr(virt_to_phys(root)),
		.ttbr1 = (read_sysreg(ttbr1_el1) & ~TTBR_ASID_MASK) |
			 utile_arch_asid_bits(UTILE_NR_PAIRS + cpu),
	};
}

void __init utile_inner_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		per_cpu(gates, cpu).inner = make_space(cpu);
		per_cpu(gates, cpu).empty = phys_to_ttbr(__pa_symbol(reserved_pg_dir));
	}
}
