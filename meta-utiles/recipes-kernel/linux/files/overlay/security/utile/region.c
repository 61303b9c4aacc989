// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the address space that they occupy.
 *
 * To the generic mm a region is a sealed, inaccessible mapping of raw page
 * frames. That alone keeps out GUP, fork, core dumps, swap, migration, KSM and
 * userfaultfd, and a path that we have overlooked fails closed. Which pages are
 * mapped, and how, is recorded here, so most mappings need no VMA of their own.
 */
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/utile.h>

#include "account.h"
#include "cache.h"
#include "pages.h"
#include "region.h"

#define REGION_VM_FLAGS	(VM_UTILE | VM_PFNMAP | VM_IO | VM_DONTCOPY | VM_DONTDUMP)
#define GUARD_SIZE	(UTILE_GUARD_PAGES * PAGE_SIZE)

#define to_region(n)	rb_entry(n, struct utile_region, node)

static int region_cmp(const void *key, const struct rb_node *node)
{
	const struct utile_region *region = to_region(node);
	unsigned long addr = (unsigned long)key;

	return addr < region->start ? -1 : addr >= region->end;
}

static bool region_less(struct rb_node *a, const struct rb_node *b)
{
	return to_region(a)->start < to_region(b)->start;
}

/* Needs either of the space's locks. */
struct utile_region *utile_find_region(struct utile_space *space, unsigned long addr)
{
	struct rb_node *node = rb_find((void *)addr, &space->regions, region_cmp);

	return node ? to_region(node) : NULL;
}

/* The architecture sends faults in slots to us, so this is only a backstop. */
static vm_fault_t refuse_fault(const struct vm_special_mapping *mapping,
			       struct vm_area_struct *vma, struct vm_fault *vmf)
{
	return VM_FAULT_SIGSEGV;
}

static const struct vm_special_mapping region_mapping = {
	.name = "[utile]",
	.fault = refuse_fault,
};

static size_t region_size(unsigned long pages)
{
	return sizeof(struct utile_region) + bitmap_size(pages) + pages;
}

/* At worst each slot needs a page table that nothing else uses. */
static size_t page_table_size(const struct utile_region *region)
{
	return (region->end - region->start) / UTILE_SLOT_SIZE * PAGE_SIZE;
}

static struct utile_region *region_alloc(struct utile_space *space, unsigned long start,
					 unsigned long size)
{
	unsigned long pages = size >> PAGE_SHIFT;
	struct utile_region *region = utile_alloc(space->account, region_size(pages));

	if (!region)
		return NULL;

	region->start = start;
	region->end = start + size;
	region->prot = (u8 *)region->mapped + bitmap_size(pages);
	if (utile_charge(space->account, page_table_size(region))) {
		utile_free(space->account, region, region_size(pages));
		return NULL;
	}
	return region;
}

static void region_free(struct utile_space *space, struct utile_region *region)
{
	utile_uncharge(space->account, page_table_size(region));
	utile_free(space->account, region, region_size(utile_region_pages(region)));
}

static void remove_vma(struct mm_struct *mm, struct utile_region *region)
{
	/* exit_mmap() is about to do it, and the caller may be another process. */
	if (!atomic_read(&mm->mm_users))
		return;

	/* If this runs out of memory, an empty and inaccessible mapping stays. */
	vm_flags_clear(region->vma, VM_UTILE);
	do_munmap(mm, region->start, region->end - region->start, NULL);
}

static int install_vma(struct mm_struct *mm, struct utile_region *region)
{
	unsigned long size = region->end - region->start;
	int err;

	if (mm->map_count >= sysctl_max_map_count ||
	    !may_expand_vm(mm, REGION_VM_FLAGS, size >> PAGE_SHIFT))
		return -ENOMEM;

	region->vma = _install_special_mapping(mm, region->start, size, REGION_VM_FLAGS,
					       &region_mapping);
	if (IS_ERR(region->vma))
		return PTR_ERR(region->vma);

	err = utile_arch_prepare_slots(mm, region->start, region->end);
	if (err)
		remove_vma(mm, region);
	return err;
}

/* Finds free slots for @len bytes and the guards. Returns 0 if there are none. */
static unsigned long find_slots(unsigned long addr, unsigned long len, unsigned long *size)
{
	unsigned long start;

	if (addr) {
		start = ALIGN_DOWN(addr - GUARD_SIZE, UTILE_SLOT_SIZE);
		*size = ALIGN(addr + len + GUARD_SIZE, UTILE_SLOT_SIZE) - start;
		return start && get_unmapped_area(NULL, start, *size, 0, 0) == start ? start : 0;
	}

	*size = ALIGN(len + 2 * GUARD_SIZE, UTILE_SLOT_SIZE);
	start = get_unmapped_area(NULL, 0, *size + UTILE_SLOT_SIZE - PAGE_SIZE, 0, 0);
	return IS_ERR_VALUE(start) ? 0 : ALIGN(start, UTILE_SLOT_SIZE);
}

/* Makes room for @len bytes at @addr, or anywhere if that is 0. NULL if it cannot. */
struct utile_region *utile_create_region(struct utile_space *space, struct utile_tile *tile,
					 unsigned long addr, unsigned long len)
{
	struct utile_region *region;
	unsigned long start, size;

	start = find_slots(addr, len, &size);
	region = start ? region_alloc(space, start, size) : NULL;
	if (!region)
		return NULL;

	if (install_vma(space->mm, region)) {
		region_free(space, region);
		return NULL;
	}

	guard(spinlock)(&space->lock);
	region->tile = tile;
	rb_add(&region->node, &space->regions, region_less);
	list_add(&region->link, &tile->regions);
	utile_arch_tag_slots(space->mm, region->start, region->end, tile->domain);
	utile_cache_flush(space);
	return region;
}

void utile_destroy_region(struct utile_space *space, struct utile_region *region)
{
	unsigned long first, end;

	for_each_set_bitrange(first, end, region->mapped, utile_region_pages(region))
		utile_unmap_pages(space, region, first, end - first);

	/*
	 * Before the VMA goes, or an eviction could write to a descriptor whose
	 * table is freed. A neighbour may keep the table, hence the untagging.
	 */
	scoped_guard(spinlock, &space->lock) {
		rb_erase(&region->node, &space->regions);
		list_del(&region->link);
		utile_arch_untag_slots(space->mm, region->start, region->end);
		utile_cache_flush(space);
	}

	remove_vma(space->mm, region);
	region_free(space, region);
}

/* Takes over the caller's charge for the pages. */
void utile_map_pages(struct utile_space *space, struct utile_region *region,
		     unsigned long first, unsigned long count, unsigned int prot)
{
	guard(spinlock)(&space->lock);
	bitmap_set(region->mapped, first, count);
	memset(region->prot + first, prot, count);
	region->nr_mapped += count;
	space->stats.mapped_bytes += count << PAGE_SHIFT;
}

void utile_unmap_pages(struct utile_space *space, struct utile_region *region,
		       unsigned long first, unsigned long count)
{
	unsigned long resident = utile_wipe_pages(region, first, count);

	scoped_guard(spinlock, &space->lock) {
		bitmap_clear(region->mapped, first, count);
		region->nr_mapped -= count;
		space->stats.mapped_bytes -= count << PAGE_SHIFT;
		space->stats.resident_bytes -= resident << PAGE_SHIFT;
	}
	utile_uncharge(space->account, count << PAGE_SHIFT);
}
