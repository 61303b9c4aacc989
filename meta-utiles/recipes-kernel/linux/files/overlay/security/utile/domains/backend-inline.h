/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tiles: those functions of backend.h that are inline with domains.
 */
#ifndef _SECURITY_UTILE_DOMAINS_BACKEND_INLINE_H
#define _SECURITY_UTILE_DOMAINS_BACKEND_INLINE_H

#include "domains/cache.h"

static inline const char *utile_hw_obstacle(void)
{
	return NULL;
}

static inline void utile_hw_init_space(struct utile_space *space)
{
	INIT_LIST_HEAD(&space->hw.open_packs);
}

static inline void utile_hw_exit_space(struct utile_space *space)
{
}

static inline void utile_hw_init_thread(struct task_struct *task)
{
	/* They were copied from the parent, with the rest of the task. */
	utile_arch_set_open_domains(task, 0);
}

static inline void utile_hw_exit_thread(struct utile_space *space, struct task_struct *task)
{
}

static inline void utile_hw_init_tile(struct utile_tile *tile)
{
	tile->hw.domain = UTILE_PARKED;
	tile->hw.mode = tile->kind == UTILE_KIND_SANDBOX ? UTILE_ACCESS_RIGHTS :
							   UTILE_READ | UTILE_WRITE;
}

static inline bool utile_hw_open(struct utile_space *space, struct utile_hold *hold)
{
	struct utile_tile *tile = hold->tile;

	if (!utile_may_open(hold) || list_empty(&tile->regions))
		return false;

	if (!tile->hw.domain_mask && !utile_cache_load(space, tile))
		return false;
	utile_open_cached(space, tile);
	return true;
}

static __always_inline void utile_hw_unlock(struct utile_space *space, struct utile_hold *hold)
{
	struct utile_tile *tile = hold->tile;

	if (likely(tile->hw.domain_mask && utile_suits(tile, hold->access))) {
		space->stats.hits++;
		utile_open_cached(space, tile);
	} else {
		/* If the mode does not suit the thread, its first access switches it. */
		utile_hw_open(space, hold);
	}
}

static __always_inline void utile_hw_enter(struct utile_space *space, struct utile_hold *hold)
{
	struct utile_tile *tile = hold->tile;

	if (unlikely(!tile->prot))
		return;

	if (likely(tile->hw.domain_mask))
		space->stats.hits++;
	else if (list_empty(&tile->regions) || !utile_cache_load(space, tile))
		return;
	utile_open_cached(space, tile);
}

static __always_inline void utile_hw_close(struct utile_hold *hold)
{
	utile_clear_domain(current, hold->tile);
}

static inline void utile_hw_narrow(struct utile_space *space, struct utile_hold *hold)
{
	if (utile_is_open(hold) && !utile_may_open(hold))
		utile_close(space, hold);
}

static inline int utile_hw_prepare_calls(struct utile_space *space)
{
	return 0;
}

static inline void utile_hw_unconfine(void)
{
	utile_arch_confine(false);
}

static inline bool utile_hw_owns(struct mm_struct *mm, unsigned long addr)
{
	return utile_arch_is_slot(mm, addr);
}

/* An instruction in a packed tile that touched a neighbour could not be given both. */
static inline bool utile_hw_allows_code(const struct utile_tile *tile)
{
	return !tile->hw.cell;
}

static inline int utile_hw_domain(const struct utile_tile *tile)
{
	return tile->hw.domain == UTILE_PARKED ? -1 : tile->hw.domain;
}

#endif /* _SECURITY_UTILE_DOMAINS_BACKEND_INLINE_H */
