// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: taking pages out of the linear map, and noticing who misses them.
 */
#include <linux/extable.h>
#include <linux/init.h>
#include <linux/mm.h>
#include <linux/pgtable.h>
#include <linux/utile_inner.h>

#include <asm/asm-extable.h>
#include <asm/esr.h>
#include <asm/tlbflush.h>
#include <asm/utile-inner.h>

/* Tells our pages from those that others hide. Freeing a page clears it. */
#define PG_hidden	PG_owner_2

DEFINE_STATIC_KEY_FALSE_RO(utile_inner_off);

static int __init parse_inner(char *text)
{
	bool on;

	if (kstrtobool(text, &on))
		return -EINVAL;
	if (!on) {
		pr_warn("utile: utile.inner=off, so a kernel bug can reach tiles\n");
		static_branch_enable(&utile_inner_off);
	}
	return 0;
}
early_param("utile.inner", parse_inner);

/*
 * utile_arch_obstacle() has made sure that each page has an entry of its own. So
 * unlike set_direct_map_valid_noflush(), these two split nothing, and cannot fail.
 */
void utile_hide_page(struct page *page)
{
	unsigned long addr = (unsigned long)page_address(page);
	pte_t *ptep = virt_to_kpte(addr);

	if (static_branch_unlikely(&utile_inner_off))
		return;

	set_bit(PG_hidden, &page->flags.f);
	__set_pte_nosync(ptep, clear_pte_bit(__ptep_get(ptep), __pgprot(PTE_VALID)));
	flush_tlb_kernel_range(addr, addr + PAGE_SIZE);
}

void utile_show_page(struct page *page)
{
	pte_t *ptep = virt_to_kpte((unsigned long)page_address(page));

	if (static_branch_unlikely(&utile_inner_off))
		return;

	__set_pte_nosync(ptep, set_pte_bit(__ptep_get(ptep), __pgprot(PTE_VALID)));
	emit_pte_barriers();
}

void *utile_inner_alloc(size_t size, gfp_t gfp)
{
	void *object = alloc_pages_exact(size, gfp | __GFP_ZERO);
	size_t done;

	for (done = 0; object && done < size; done += PAGE_SIZE)
		utile_hide_page(virt_to_page(object + done));
	return object;
}

void utile_inner_free(void *object, size_t size)
{
	size_t done;

	if (!object)
		return;

	for (done = 0; done < size; done += PAGE_SIZE)
		utile_show_page(virt_to_page(object + done));
	free_pages_exact(object, size);
}

/* Linux then goes on as for any bad address: to the instruction's fix-up, or else to an oops. */
void utile_note_kernel_fault(unsigned long addr, unsigned long esr, struct pt_regs *regs)
{
	const struct exception_table_entry *fixup;
	void *target = (void *)addr;

	/* Ending the thread would leave this CPU inside. */
	if (utile_inner_is_open())
		panic("utile: fault in the inner domain, at %pS", (void *)regs->pc);

	if (!esr_is_data_abort(esr) || !esr_fsc_is_translation_fault(esr) ||
	    !virt_addr_valid(target) || !test_bit(PG_hidden, &virt_to_page(target)->flags.f))
		return;

	fixup = search_exception_tables(instruction_pointer(regs));
	/* A string that ends on the page before, read a word at a time. */
	if (fixup && fixup->type == EX_TYPE_LOAD_UNALIGNED_ZEROPAD)
		return;

	utile_report_stray(instruction_pointer(regs), esr & ESR_ELx_WNR, !fixup);
}
