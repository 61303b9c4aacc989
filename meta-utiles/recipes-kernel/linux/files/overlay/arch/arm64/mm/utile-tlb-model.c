// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: a model of the worst TLB that the architecture allows.
 *
 * It loads every descriptor as soon as the descriptor can be reached, and keeps
 * it until a flush names it. An emulator forgets far more than that, so a missing
 * or misdirected flush shows only here.
 */
#include <linux/debugfs.h>
#include <linux/init.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include <asm/utile-tables.h>

/* What a test can hide from the model, to see that its absence would be noticed. */
#define HIDE_RECYCLING		BIT(0)
#define HIDE_BROADCASTS		BIT(1)
#define HIDE_PAGE_FLUSHES	BIT(2)
#define HIDE_TABLE_FLUSHES	BIT(3)
#define HIDE_LEAVING		BIT(4)

#define PAIR_ENTRIES		(2 * UTILE_MODEL_LINKS)

/**
 * struct cached - a descriptor in a TLB, with all that lies below it
 * @root: where it came from; NULL once that is freed
 * @entry: its place there
 * @value: the descriptor
 * @addr: the first address that it maps
 * @revoked: another thread has cleared it, and owes a flush
 * @old_pages: an entry below it has since lost access
 */
struct cached {
	struct utile_root *root;
	u64 *entry;
	u64 value;
	unsigned long addr;
	bool revoked;
	bool old_pages;
};

struct pair {
	/* The root that the pair's CPU walks under it now, if any. */
	struct utile_root *live;
	unsigned int count;
	struct cached cached[PAIR_ENTRIES];
};

/* Guards everything here, and the model in each root. */
static DEFINE_RAW_SPINLOCK(model_lock);
static struct pair *pairs;
static unsigned int nr_pairs;
static DEFINE_PER_CPU(struct pair *, this_pair);
static u32 hidden, failures;

#define for_each_pair(pair)	for (pair = pairs; pair < pairs + nr_pairs; pair++)
/* Downwards, so that the body can evict. */
#define for_each_cached(c, pair) \
	for (c = (pair)->cached + (pair)->count; c-- > (pair)->cached;)

static void fail(const char *what, const struct cached *c)
{
	failures++;
	WARN_ONCE(!hidden, "utile: a TLB may %s: address %lx, descriptor %llx\n", what, c->addr,
		  c->value);
}

static void evict(struct pair *pair, struct cached *c)
{
	*c = pair->cached[--pair->count];
}

/* A root that has ended can leave the way to a table that is since another's. */
static bool leads_to(const struct cached *c, const void *leaves)
{
	return c->root && __pmd_to_phys(__pmd(c->value)) == virt_to_phys(leaves);
}

static void load(struct pair *pair, u64 *entry, unsigned long addr)
{
	u64 value = READ_ONCE(*entry);
	struct cached *c;

	for_each_cached(c, pair)
		if (c->root == pair->live && c->entry == entry && c->value == value)
			return;

	if (pair->count < PAIR_ENTRIES)
		pair->cached[pair->count++] = (struct cached){ pair->live, entry, value, addr };
}

static void load_all(struct pair *pair)
{
	struct utile_root *root = pair->live;
	unsigned int i;

	for (i = 0; root && i < UTILE_MODEL_LINKS; i++)
		if (root->model.links[i].entry)
			load(pair, root->model.links[i].entry, root->model.links[i].addr);
}

static void remove_link(struct utile_root *root, u64 *entry)
{
	unsigned int i;

	for (i = 0; i < UTILE_MODEL_LINKS; i++)
		if (root->model.links[i].entry == entry)
			root->model.links[i].entry = NULL;
}

void utile_model_link(struct utile_root *root, u64 *entry, unsigned long addr)
{
	struct pair *pair;
	unsigned int i;

	guard(raw_spinlock_irqsave)(&model_lock);
	remove_link(root, entry);
	for (i = 0; i < UTILE_MODEL_LINKS && root->model.links[i].entry; i++)
		;
	if (i == UTILE_MODEL_LINKS)
		return;

	root->model.links[i].entry = entry;
	root->model.links[i].addr = addr;
	for_each_pair(pair)
		if (pair->live == root)
			load(pair, entry, addr);
}

void utile_model_unlink(struct utile_root *root, u64 *entry)
{
	struct pair *pair;
	struct cached *c;

	guard(raw_spinlock_irqsave)(&model_lock);
	remove_link(root, entry);
	if (root == utile_arch_root(current))
		return;

	for_each_pair(pair)
		for_each_cached(c, pair)
			if (c->root == root && c->entry == entry)
				c->revoked = true;
}

void utile_model_forget(struct utile_root *root, u64 *entry)
{
	struct pair *pair;
	struct cached *c;

	guard(raw_spinlock_irqsave)(&model_lock);
	remove_link(root, entry);
	for_each_pair(pair) {
		if (!entry && pair->live == root)
			pair->live = NULL;

		for_each_cached(c, pair) {
			/* The entries of a root that ends stay until their pair is recycled. */
			if (c->root == root && !entry)
				c->root = NULL;
			else if (c->root == root && c->entry == entry)
				evict(pair, c);
		}
	}
}

void utile_model_narrow_page(const void *leaves)
{
	struct pair *pair;
	struct cached *c;

	guard(raw_spinlock_irqsave)(&model_lock);
	for_each_pair(pair)
		for_each_cached(c, pair)
			c->old_pages |= leads_to(c, leaves);
}

static void leave_pair(void)
{
	struct pair *pair = __this_cpu_read(this_pair);

	if (pair)
		pair->live = NULL;
}

void utile_model_install(struct utile_root *root, unsigned int pair)
{
	guard(raw_spinlock_irqsave)(&model_lock);
	leave_pair();
	__this_cpu_write(this_pair, &pairs[pair]);
	pairs[pair].live = root;
	load_all(&pairs[pair]);
}

void utile_model_leave(void)
{
	guard(raw_spinlock_irqsave)(&model_lock);
	if (!(hidden & HIDE_LEAVING))
		leave_pair();
}

void utile_model_flush_pair(unsigned int pair, bool broadcast)
{
	guard(raw_spinlock_irqsave)(&model_lock);
	if (hidden & (broadcast ? HIDE_BROADCASTS : HIDE_RECYCLING))
		return;

	pairs[pair].count = 0;
	load_all(&pairs[pair]);
}

void utile_model_flush_range(unsigned long start, unsigned long end, bool last_level)
{
	struct pair *pair;
	struct cached *c;

	guard(raw_spinlock_irqsave)(&model_lock);
	if (hidden & (last_level ? HIDE_PAGE_FLUSHES : HIDE_TABLE_FLUSHES))
		return;

	for_each_pair(pair) {
		for_each_cached(c, pair) {
			if (c->addr >= end || c->addr + UTILE_SLOT_SIZE <= start)
				continue;
			if (last_level)
				c->old_pages = false;
			else
				evict(pair, c);
		}
		if (!last_level)
			load_all(pair);
	}
}

void utile_model_check_cpu(void)
{
	struct pair *pair;
	struct cached *c;

	guard(raw_spinlock_irqsave)(&model_lock);
	pair = __this_cpu_read(this_pair);
	for_each_cached(c, pair)
		if (!c->root || c->root != pair->live ||
		    (!c->revoked && READ_ONCE(*c->entry) != c->value))
			fail("reach what is closed", c);
}

void utile_model_check_synced(const struct utile_roots *all)
{
	struct pair *pair;
	struct cached *c;

	guard(raw_spinlock_irqsave)(&model_lock);
	for_each_pair(pair)
		for_each_cached(c, pair)
			if (c->revoked && c->root && c->root->all == all)
				fail("reach what is revoked", c);
}

void utile_model_check_stopped(const struct utile_root *root)
{
	unsigned int index;

	for_each_clear_bit(index, root->all->arenas, PTRS_PER_PGD)
		WARN_ONCE(pgd_val(root->table[index]), "utile: a stopped root has a copy\n");
}

void utile_model_check_leaves(const void *leaves, bool freed)
{
	struct pair *pair;
	struct cached *c;

	guard(raw_spinlock_irqsave)(&model_lock);
	for_each_pair(pair)
		for_each_cached(c, pair)
			if (leads_to(c, leaves) && (freed || c->old_pages))
				fail(freed ? "walk a freed table" : "keep an old page", c);
}

/* Starts afresh, because what was hidden before has left the model wrong. */
static int set_hidden(void *unused, u64 value)
{
	struct pair *pair;
	int cpu;

	guard(raw_spinlock_irqsave)(&model_lock);
	for_each_pair(pair)
		pair->count = 0;
	for_each_possible_cpu(cpu) {
		pair = per_cpu(this_pair, cpu);
		if (pair)
			pair->live = NULL;
	}
	hidden = value;
	failures = 0;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(hidden_fops, NULL, set_hidden, "%llu\n");

static int __init utile_model_init(void)
{
	struct dentry *dir = debugfs_create_dir("utile", NULL);

	nr_pairs = UTILE_NR_PAIRS;
	pairs = kvcalloc(nr_pairs, sizeof(*pairs), GFP_KERNEL | __GFP_NOFAIL);
	debugfs_create_file_unsafe("tlb_hidden", 0200, dir, NULL, &hidden_fops);
	debugfs_create_u32("tlb_failures", 0400, dir, &failures);
	return 0;
}
arch_initcall(utile_model_init);
