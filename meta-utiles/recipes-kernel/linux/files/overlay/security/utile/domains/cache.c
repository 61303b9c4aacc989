// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the cache that puts many tiles on few domains.
 *
 * A tile that is not in the cache is parked, in a domain that is never opened.
 * Any tile can be evicted, even one that threads have unlocked: their next
 * access faults and loads it again.
 */
#include <linux/sched.h>
#include <linux/smp.h>

#include <asm/tlbflush.h>

#include "backend.h"
#include "domains/cache.h"
#include "domains/entries.h"
#include "domains/pack.h"

/* After the next utile_hw_sync(), @task has been through the kernel or is not running. */
static void interrupt(struct utile_space *space, struct task_struct *task)
{
	if (task == current)
		return;

	/*
	 * Either we see the thread on its CPU, or it sees the closed domain when
	 * it next runs. Pairs with the barrier that membarrier relies on, between
	 * the scheduler's store to rq->curr and the return to user mode.
	 */
	smp_mb();
	if (task_curr(task))
		__cpumask_set_cpu(task_cpu(task), &space->hw.stale_cpus);
}

/* Not in force on other CPUs until utile_hw_sync(), which a load calls too. */
void utile_close(struct utile_space *space, struct utile_hold *hold)
{
	if (utile_clear_domain(hold->holder->task, hold->tile))
		interrupt(space, hold->holder->task);
}

void utile_hw_expel(struct utile_space *space, struct utile_hold *hold)
{
	utile_clear_domain(hold->holder->task, hold->tile);
	interrupt(space, hold->holder->task);
	utile_hw_sync(space);
}

void utile_hw_narrow_self(struct utile_space *space)
{
	u32 open = utile_arch_open_domains(current);
	unsigned int domain;

	while ((domain = utile_arch_next_domain(&open)) != UTILE_PARKED) {
		struct utile_tile *tile = space->hw.cached[domain];

		if (!utile_may_open(utile_my_hold(tile->id)))
			utile_clear_domain(current, tile);
	}
}

void utile_hw_confine(struct utile_space *space)
{
	utile_arch_confine(true);
	utile_hw_narrow_self(space);
}

/* The return from the interrupt reloads the thread's domains. */
static void reload_domains(void *unused)
{
}

/* Waits until no CPU has a domain open that utile_close() has closed. */
void utile_hw_sync(struct utile_space *space)
{
	lockdep_assert_held(&space->lock);
	if (cpumask_empty(&space->hw.stale_cpus))
		return;

	on_each_cpu_mask(&space->hw.stale_cpus, reload_domains, NULL, true);
	cpumask_clear(&space->hw.stale_cpus);
}

void utile_hw_narrow_tile(struct utile_space *space, struct utile_tile *tile)
{
	struct utile_hold *hold;

	hlist_for_each_entry(hold, &tile->holds, link)
		if (!utile_may_open(hold))
			utile_close(space, hold);
	utile_hw_sync(space);
}

static void close_all(struct utile_space *space, struct utile_tile *tile)
{
	struct utile_hold *hold;

	hlist_for_each_entry(hold, &tile->holds, link) {
		if (!tile->hw.nr_open)
			break;
		utile_close(space, hold);
	}
}

/* What it takes to evict a tile, cheapest first. */
enum eviction_cost {
	OPEN_NOWHERE,
	OPEN_IN_SLEEPERS,
	/*
	 * The caller counts as running. That makes the tiles that it has just
	 * faulted in the very last choice, so an instruction that needs two
	 * gets both.
	 */
	OPEN_IN_RUNNERS,
};

static enum eviction_cost eviction_cost(struct utile_tile *tile)
{
	struct utile_hold *hold;

	if (!tile->hw.nr_open)
		return OPEN_NOWHERE;

	hlist_for_each_entry(hold, &tile->holds, link) {
		struct task_struct *task = hold->holder->task;

		if (utile_is_open(hold) && (task == current || task_curr(task)))
			return OPEN_IN_RUNNERS;
	}
	return OPEN_IN_SLEEPERS;
}

/* A free domain, or the least recently used of those that cost the least. */
static unsigned int pick_domain(struct utile_space *space)
{
	enum eviction_cost best_cost = OPEN_IN_RUNNERS;
	unsigned int domain, best = 0;
	u32 best_age = 0;

	for (domain = 0; domain < UTILE_NR_DOMAINS; domain++) {
		struct utile_tile *tile = space->hw.cached[domain];
		enum eviction_cost cost;
		u32 age;

		if (!tile)
			return domain;

		cost = eviction_cost(tile);
		age = space->hw.clock - tile->hw.last_use;
		if (cost < best_cost || (cost == best_cost && age > best_age)) {
			best = domain;
			best_cost = cost;
			best_age = age;
		}
	}
	return best;
}

/* Call utile_cache_flush() before a domain is opened. */
void utile_tag_region(struct utile_space *space, struct utile_region *region, unsigned int domain)
{
	if (region->hw.pack) {
		bool visible = domain != UTILE_PARKED;

		utile_show_pages(region, visible);
		region->hw.pack->visible = visible ? region->tile : NULL;
	}

	utile_arch_tag_slots(space->mm, region->hw.vma->vm_start, region->hw.vma->vm_end, domain);
	space->hw.stale_tlb = true;
}

static void move_tile(struct utile_space *space, struct utile_tile *tile, unsigned int domain)
{
	struct utile_region *region;

	list_for_each_entry(region, &tile->regions, link)
		utile_tag_region(space, region, domain);

	tile->hw.domain = domain;
	tile->hw.domain_mask = domain == UTILE_PARKED ? 0 : utile_arch_domain_mask(domain);
}

void utile_cache_flush(struct utile_space *space)
{
	flush_tlb_mm(space->mm);
	space->hw.stale_tlb = false;
}

/*
 * A thread that has faulted a packed tile in keeps the pack for a moment.
 * Otherwise two threads could each evict the other's tile before its owner had
 * returned to the instruction that faulted.
 */
static void begin_turn(struct utile_tile *tile)
{
	struct utile_pack *pack = tile->hw.cell ? tile->hw.cell->hw.pack : NULL;

	/* Or a thread that alternates between two of its tiles would keep the pack for ever. */
	if (!pack || (pack->user == current && pack->wanted))
		return;

	pack->user = current;
	pack->wanted = false;
	pack->turn_ends = ktime_add_us(ktime_get(), UTILE_TURN_US);
}

static bool must_await_turn(const struct utile_pack *pack)
{
	return pack->user != current && eviction_cost(pack->visible) == OPEN_IN_RUNNERS &&
	       ktime_before(ktime_get(), pack->turn_ends);
}

/*
 * Returns false if it is another thread's turn in the tile's pack.
 *
 * From the close to the flush nobody has the domain open, so it does no harm
 * that TLBs still put the victim's pages in it.
 */
bool utile_cache_load(struct utile_space *space, struct utile_tile *tile)
{
	/* A pack has room in the cache for one tile. */
	struct utile_tile *rival = tile->hw.cell ? tile->hw.cell->hw.pack->visible : NULL;
	unsigned int domain = rival ? rival->hw.domain : pick_domain(space);
	struct utile_tile *victim = space->hw.cached[domain];

	lockdep_assert_held(&space->lock);
	if (rival && must_await_turn(tile->hw.cell->hw.pack)) {
		tile->hw.cell->hw.pack->wanted = true;
		return false;
	}

	if (victim)
		close_all(space, victim);
	utile_hw_sync(space);

	if (victim) {
		move_tile(space, victim, UTILE_PARKED);
		space->stats.evictions++;
	}

	move_tile(space, tile, domain);
	utile_cache_flush(space);
	space->hw.cached[domain] = tile;
	space->stats.misses++;
	return true;
}

bool utile_hw_open_at_fault(struct utile_space *space, struct utile_hold *hold)
{
	bool loads = !hold->tile->hw.domain_mask;

	if (!utile_hw_open(space, hold))
		return false;
	if (loads)
		begin_turn(hold->tile);
	return true;
}

bool utile_hw_reopen(struct utile_space *space, struct utile_hold *hold, unsigned int access)
{
	return !utile_is_open(hold) && (hold->tile->hw.mode & access) &&
	       utile_hw_open_at_fault(space, hold);
}

void utile_hw_exit_tile(struct utile_space *space, struct utile_tile *tile)
{
	WARN_ON_ONCE(tile->hw.nr_open);
	if (tile->hw.domain != UTILE_PARKED)
		space->hw.cached[tile->hw.domain] = NULL;
}
