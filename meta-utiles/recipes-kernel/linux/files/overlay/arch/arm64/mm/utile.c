// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: which machines can have them, and how their pages are wiped and flushed.
 */
#include <linux/cacheflush.h>
#include <linux/cpufeature.h>
#include <linux/mm.h>
#include <linux/set_memory.h>
#include <linux/utile_inner.h>

#include <asm/utile-tables.h>

static const char *obstacle __ro_after_init;

static const char * __init find_obstacle(void)
{
	u64 mmfr0 = read_sanitised_ftr_reg(SYS_ID_AA64MMFR0_EL1);

	/* With either, a reader could write. */
	if (cpus_have_final_cap(ARM64_HAS_S1PIE) || system_supports_poe())
		return "permission indirection or overlays override a table's permissions";
	if (system_supports_sve() || system_supports_sme())
		return "gates cannot keep the registers of SVE or SME secret";
	if (!system_supports_fpsimd())
		return "the CPU has no floating point";
	if (SYS_FIELD_GET(ID_AA64MMFR0_EL1, ASIDBITS, mmfr0) != ID_AA64MMFR0_EL1_ASIDBITS_16 ||
	    2 * (UTILE_NR_PAIRS + nr_cpu_ids) > BIT(UTILE_LINUX_ASID_BITS))
		return "there are too few ASIDs";
	if (!can_set_direct_map() || system_supports_bbml2_noabort())
		return "the linear map has blocks, from which no single page can be hidden";
	return NULL;
}

static int __init note_obstacle(void)
{
	obstacle = find_obstacle();
	return 0;
}
arch_initcall(note_obstacle);

const char *utile_arch_obstacle(void)
{
	return obstacle;
}

/* Out to RAM as well, where a device or the next boot could still find the secret. */
void utile_arch_wipe_page(struct page *page)
{
	void *contents __free(utile_close_page) = utile_open_page(page);

	clear_page(contents);
	dcache_clean_poc((unsigned long)contents, (unsigned long)contents + PAGE_SIZE);
}

/* Puts what was written to the page where instruction fetches look for it. */
void utile_arch_clean_page(struct page *page)
{
	void *contents __free(utile_close_page) = utile_open_page(page);

	sync_icache_aliases((unsigned long)contents, (unsigned long)contents + PAGE_SIZE);
}
