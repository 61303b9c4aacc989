/* SPDX-License-Identifier: MIT */
/*
 * An arena is one mapping of a tile's heap, with the little that must be trusted
 * about it.
 *
 * One thread at a time enters an arena, and no allocation or free waits for it:
 * the first goes to another arena, and the second leaves its block, as a guest,
 * for the next thread to collect. A thread that dies inside therefore costs the
 * memory of one arena and stops nobody.
 */
#ifndef LIBUTILE_ARENA_H
#define LIBUTILE_ARENA_H

#include <stdatomic.h>

#include "block.h"

#define ARENA_BUSY	UINT32_MAX
#define CACHE_LINE	64

/* Never freed, and never moved to another heap: a stale pointer is safe to follow. */
struct arena {
	/* Blocks in use, or ARENA_BUSY while a thread is inside and has the count. */
	_Atomic uint32_t live;
	/* Changed from inside. A vacant arena has no mapping and a size of 0. */
	_Atomic uint32_t size;
	char *_Atomic base;
	/* Bytes in use, and the most since the last trim. Changed from inside. */
	_Atomic uint32_t used;
	_Atomic uint32_t peak;
	/* Some bin can serve any class below this. A hint, changed from inside. */
	_Atomic uint32_t classes;
	/* The pages from this offset on are untouched, and so the last to be used. Likewise. */
	uint32_t edge;
	/* The list that guests leave blocks on, and at least its length. */
	_Atomic uint32_t deferred;
	_Atomic uint32_t deferred_count;
	_Atomic uint32_t guests;
	/* Constant once the arena is on its heap's list. */
	struct arena *next;
	/* A fork has zeroed the mapping, so it has no blocks yet. Changed from inside. */
	bool wiped;
	/* It did not clear in time for the last pause. Under the heaps' mutex. */
	bool stalled;
	/* The count then. During a pause, a thread may still enter to find its ticket void. */
	uint32_t live_at_pause;
} __attribute__((aligned(CACHE_LINE)));

/* A vacant arena points here, so that the fast path just finds its quick list empty. */
extern struct block_index empty_index __attribute__((visibility("hidden")));

/* Returns the count to give to arena_leave(), or ARENA_BUSY. */
static inline uint32_t arena_enter(struct arena *arena)
{
	return atomic_exchange_explicit(&arena->live, ARENA_BUSY, memory_order_acquire);
}

static inline void arena_leave(struct arena *arena, uint32_t live)
{
	atomic_store_explicit(&arena->live, live, memory_order_release);
}

/* From outside, this is a hint: the two halves may be of different mappings. */
static inline struct span arena_span(struct arena *arena)
{
	return (struct span){
		.base = atomic_load_explicit(&arena->base, memory_order_relaxed),
		.size = atomic_load_explicit(&arena->size, memory_order_relaxed),
	};
}

/* From outside: a mapping that the arena did have. Returns false if it is changing or vacant. */
static inline bool arena_true_span(struct arena *arena, struct span *span)
{
	span->base = atomic_load_explicit(&arena->base, memory_order_acquire);
	span->size = atomic_load_explicit(&arena->size, memory_order_acquire);
	return span->base == atomic_load_explicit(&arena->base, memory_order_relaxed) &&
	       span->base != (char *)&empty_index;
}

static inline bool arena_has_deferred(struct arena *arena)
{
	return atomic_load_explicit(&arena->deferred, memory_order_relaxed);
}

/* From inside. Brings @used, @peak and @classes up to date, and returns the first. */
static inline uint32_t arena_note_use(struct arena *arena)
{
	const uint32_t used = index_of(arena_span(arena))->used;

	atomic_store_explicit(&arena->classes, classes_in_bins(arena_span(arena)),
			      memory_order_relaxed);
	atomic_store_explicit(&arena->used, used, memory_order_relaxed);
	if (used > atomic_load_explicit(&arena->peak, memory_order_relaxed))
		atomic_store_explicit(&arena->peak, used, memory_order_relaxed);
	return used;
}

/*
 * From inside. The first two return 0 or a negative error number: only an owner of
 * the tile may unmap, so for other threads the arena stays.
 */
long arena_map(struct arena *arena, int id, uint32_t size);
long arena_unmap(struct arena *arena, int id);
void arena_vacate(struct arena *arena);
/* Frees what guests have left, and returns the new count. */
uint32_t arena_collect(struct arena *arena, uint32_t live);

/* Makes the caller a guest. The arena gets no new mapping until the visit ends. */
struct span arena_visit(struct arena *arena);
void arena_defer(struct arena *arena, struct span span, volatile struct block *block);
void arena_end_visit(struct arena *arena);

#endif /* LIBUTILE_ARENA_H */
