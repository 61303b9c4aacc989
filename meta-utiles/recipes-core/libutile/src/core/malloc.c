// SPDX-License-Identifier: MIT
/* utile_malloc() and utile_free(): choosing an arena, and growing and shrinking a heap. */
#include <unistd.h>

#include "atlas.h"
#include "call.h"
#include "ticket.h"
#include "trim.h"

/* A heap grows fourfold up to STEP_FAST, and from there by half, but by STEP_MAX at most. */
#define STEP_FAST	(1U << 20)
#define STEP_MAX	(32U << 20)
/* An empty arena of up to this size is not worth giving back. */
#define KEEP_MAX	(256U << 10)
/* Nor is a larger one than this worth keeping. */
#define SPARE_MAX	(33U << 20)
/* So much untouched memory comes into use at a time. */
#define EDGE_STEP	(256U << 10)
/* Looks at busy arenas before giving up for lack of memory. */
#define RETRIES		8

/* What a search for room passed over. */
struct search {
	size_t full_bytes;
	bool busy;
};

/* From inside. */
static inline void *take_block(struct arena *arena, uint32_t size, bool beyond_edge)
{
	struct span span = arena_span(arena);
	char *ptr = block_alloc(span, size, beyond_edge ? span.size : arena->edge);

	if (!ptr)
		return NULL;
	if (beyond_edge && (uint32_t)(ptr - span.base) + size + EDGE_STEP > arena->edge)
		arena->edge = (uint32_t)(ptr - span.base) + size + EDGE_STEP;
	arena_note_use(arena);
	return ptr;
}

static inline void *alloc_in(struct ticket *ticket, struct arena *arena, uint32_t size, bool merge,
			     struct search *search)
{
	uint32_t live = ticket_enter(ticket, arena);
	struct span span;
	void *ptr = NULL;

	if (live == ARENA_BUSY) {
		search->busy = true;
		return NULL;
	}
	span = arena_span(arena);
	if (size < span.size) {
		if (unlikely(arena->wiped)) {
			block_init(span);
			arena->wiped = false;
		}
		if (arena_has_deferred(arena))
			live = arena_collect(arena, live);
		if (merge) {
			block_merge_quick(span);
			arena_note_use(arena);
		}
		ptr = take_block(arena, size, merge);
	}
	if (ptr) {
		ticket->arena = arena;
		live++;
	} else if (merge) {
		search->full_bytes += span.size;
	}
	arena_leave(arena, live);
	return ptr;
}

/* Filling old arenas first leaves the large holes of newer ones whole, for large blocks. */
static struct arena *oldest_with_room(const struct ticket *ticket, uint32_t size)
{
	const uint32_t class = size_class(size);
	struct arena *found = ticket->arena;

	for (struct arena *arena = ticket->heap->arenas; arena; arena = arena->next) {
		if (class < atomic_load_explicit(&arena->classes, memory_order_relaxed))
			found = arena;
	}
	return found;
}

/* Merging the quick lists and touching new pages wait until no arena has room without them. */
static void *alloc_in_any(struct ticket *ticket, uint32_t size, struct search *search)
{
	struct arena *first = oldest_with_room(ticket, size);

	if (!first)
		return NULL;
	for (int merge = 0; merge < 2; merge++) {
		void *ptr = alloc_in(ticket, first, size, merge, search);
		struct arena *arena;

		if (ptr)
			return ptr;
		for (arena = ticket->heap->arenas; arena && !ptr; arena = arena->next) {
			if (arena != first)
				ptr = alloc_in(ticket, arena, size, merge, search);
		}
		if (ptr)
			return ptr;
	}
	return NULL;
}

static bool unmap_if_empty(const struct ticket *ticket, struct arena *arena)
{
	uint32_t live = ticket_enter(ticket, arena);
	bool unmapped;

	if (live == ARENA_BUSY)
		return false;
	unmapped = !live && arena->size && !arena_unmap(arena, ticket->heap->id);
	arena_leave(arena, live);
	return unmapped;
}

/* Returns true if any memory went back to the kernel. */
static bool unmap_empty_arenas(const struct ticket *ticket)
{
	bool unmapped = false;

	for (struct arena *arena = ticket->heap->arenas; arena; arena = arena->next)
		unmapped |= unmap_if_empty(ticket, arena);
	return unmapped;
}

static uint32_t growth_step(size_t full_bytes)
{
	if (full_bytes <= STEP_FAST / 3)
		return 3 * full_bytes;
	if (full_bytes <= 2 * (size_t)STEP_FAST)
		return STEP_FAST;
	return full_bytes / 2 < STEP_MAX ? full_bytes / 2 : STEP_MAX;
}

/* Near a limit, settles for less than @step. */
static long map_for(const struct ticket *ticket, struct arena *arena, uint32_t size, uint32_t step)
{
	uint32_t page_mask = getpagesize() - 1;
	uint32_t least = block_span_size(size);

	for (;; step /= 2) {
		uint32_t len = ((step > least ? step : least) + page_mask) & ~page_mask;
		long error = arena_map(arena, ticket->id, len);

		if (error != -ENOMEM || (step <= least && !unmap_empty_arenas(ticket)))
			return error;
	}
}

/* Only full arenas count towards the step, so contention alone adds little. */
static long alloc_in_new(struct ticket *ticket, uint32_t size, size_t full_bytes, void **ptr)
{
	struct arena *arena = heap_add_arena(ticket->heap);
	long error = -EAGAIN;

	if (!arena)
		return -ENOMEM;
	if (ticket_is_current(ticket))
		error = map_for(ticket, arena, size, growth_step(full_bytes));
	if (!error && !atlas_add(arena_span(arena), ticket->heap)) {
		/* Only an owner can unmap. Otherwise the pages go when the tile does. */
		arena_unmap(arena, ticket->id);
		arena_vacate(arena);
		error = -ENOMEM;
	}
	if (!error) {
		*ptr = take_block(arena, size, true);
		if (!*ptr)
			heap_corrupted();
		ticket->arena = arena;
	}
	arena_leave(arena, !error);
	return error;
}

/* Returns 0 or a negative error number, which is -EAGAIN for a void ticket. */
static long heap_alloc(struct ticket *ticket, size_t size, void **ptr)
{
	if (size > PAYLOAD_MAX)
		return -ENOMEM;
	if (!size)
		size = 1;

	for (unsigned int attempt = 0;; attempt++) {
		struct search search = { 0 };

		*ptr = alloc_in_any(ticket, size, &search);
		if (*ptr)
			return 0;
		if (!ticket_is_current(ticket))
			return -EAGAIN;
		/* A busy arena may have room, so it gets a second look before the heap grows. */
		if (!search.busy || attempt) {
			long error = alloc_in_new(ticket, size, search.full_bytes, ptr);

			if (error != -ENOMEM || !search.busy || attempt == RETRIES)
				return error;
		}
		back_off(attempt);
	}
}

static __attribute__((noinline)) void *malloc_without_ticket(int id, size_t size)
{
	struct ticket ticket = *ticket_for(id);
	bool relock = false;
	void *ptr = NULL;
	long error;

	do {
		struct heap *heap;

		error = ticket_renew(&ticket, id, &relock);
		if (error)
			break;
		heap = heap_find_or_add(id);
		if (!heap) {
			error = -ENOMEM;
			break;
		}
		ticket_set_heap(&ticket, heap);
		error = heap_alloc(&ticket, size, &ptr);
	} while (error == -EAGAIN);

	ticket_finish(&ticket, relock, error);
	return ptr;
}

static __attribute__((noinline)) void *malloc_slow(int id, size_t size)
{
	/* A copy, since a signal handler that locks a tile may change the id. */
	struct ticket ticket = *ticket_for(id);
	void *ptr = NULL;

	/* On any failure, the kernel has the last word on the cause. */
	if (ticket.id != id || !ticket_is_current(&ticket) || heap_alloc(&ticket, size, &ptr))
		return malloc_without_ticket(id, size);
	ticket_for(id)->arena = ticket.arena;
	return ptr;
}

void *utile_malloc(int id, size_t size)
{
	const struct ticket *ticket = ticket_for(id);
	struct arena *arena;
	uint32_t live;
	void *ptr;

	if (unlikely(ticket->id != id || size - 1 >= QUICK_MAX))
		return malloc_slow(id, size);
	arena = ticket->arena;
	live = ticket_enter(ticket, arena);
	if (unlikely(live == ARENA_BUSY))
		return malloc_slow(id, size);

	ptr = quick_pop(arena_span(arena), size);
	if (unlikely(!ptr)) {
		arena_leave(arena, live);
		return malloc_slow(id, size);
	}
	arena_leave(arena, live + 1);
	return ptr;
}

/*
 * An arena goes back to the kernel the first time that one of its size falls empty.
 * If that happens again it is a cycle: the arena is kept for the next turn, in place
 * of the one kept before.
 */
static void shrink(const struct ticket *ticket, struct arena *arena, uint32_t size)
{
	struct heap *heap = ticket->heap;

	if (size > heap->spare_max) {
		if (size <= SPARE_MAX)
			heap->spare_max = size;
		arena_unmap(arena, heap->id);
	} else if (heap->spare != arena) {
		struct arena *spare = atomic_exchange(&heap->spare, arena);

		if (spare)
			unmap_if_empty(ticket, spare);
	}
}

/* Leaves an arena in which a block has been freed. @live still counts that block. */
static __attribute__((noinline)) void leave_freed_slow(const struct ticket *ticket,
						       struct arena *arena, uint32_t live)
{
	uint32_t size = arena_span(arena).size;

	if (!live--)
		heap_bad_free();
	if (arena_has_deferred(arena))
		live = arena_collect(arena, live);
	if (!live && size > KEEP_MAX)
		shrink(ticket, arena, size);
	arena_leave(arena, live);
}

static inline void leave_freed(const struct ticket *ticket, struct arena *arena, uint32_t live)
{
	if (likely(live > 1 && !arena_has_deferred(arena)))
		arena_leave(arena, live - 1);
	else if (live == 1 && arena_span(arena).size <= KEEP_MAX)
		arena_leave(arena, 0);
	else
		leave_freed_slow(ticket, arena, live);
}

static bool free_as_guest(const struct ticket *ticket, struct arena *arena, void *ptr)
{
	struct span span = arena_visit(arena);
	volatile struct block *block = NULL;

	if (ticket->generation == heap_generation)
		block = block_to_free(span, ptr);
	if (block)
		arena_defer(arena, span, block);
	arena_end_visit(arena);
	return block;
}

/* Returns false if the ticket is void, or @ptr is not a block in use in this heap. */
static bool heap_free(const struct ticket *ticket, void *ptr)
{
	for (struct arena *arena = ticket->heap->arenas; arena; arena = arena->next) {
		volatile struct block *block;
		struct span span;
		uint32_t live;

		if (!span_contains(arena_span(arena), ptr))
			continue;
		live = ticket_enter(ticket, arena);
		if (live == ARENA_BUSY) {
			if (free_as_guest(ticket, arena, ptr))
				return true;
			continue;
		}
		span = arena_span(arena);
		block = block_of(span, ptr) ?: block_to_free(span, ptr);
		if (block) {
			uint32_t before = 0, after = 0;

			if (!quick_push(span, block)) {
				before = index_of(span)->used;
				block_free(span, (volatile char *)block - span.base);
				after = arena_note_use(arena);
			}
			leave_freed(ticket, arena, live);
			trim_if_due(ticket, before, after);
			return true;
		}
		arena_leave(arena, live);
	}
	return false;
}

static __attribute__((noinline)) void free_without_ticket(int id, void *ptr)
{
	struct ticket ticket = *ticket_for(id);
	bool relock = false;
	long error;

	while (!(error = ticket_renew(&ticket, id, &relock))) {
		struct heap *heap = heap_find(id);

		if (heap) {
			ticket_set_heap(&ticket, heap);
			if (heap_free(&ticket, ptr))
				break;
		}
		if (ticket.generation == heap_generation) {
			/* A handler of SIGABRT must not find the tile open. */
			ticket_finish(&ticket, relock, -EINVAL);
			/* A child's exit handlers may well free what its parent allocated. */
			if (heap && heap->wiped)
				return;
			heap_bad_free();
		}
	}
	ticket_finish(&ticket, relock, error);
}

static __attribute__((noinline)) void free_slow(int id, void *ptr)
{
	const struct ticket *ticket = ticket_for(id);

	if (ptr && (ticket->id != id || !heap_free(ticket, ptr)))
		free_without_ticket(id, ptr);
}

/* Returns false unless @ptr goes on a quick list of the arena that the thread last used. */
static inline __attribute__((always_inline)) bool free_quickly(int id, void *ptr)
{
	const struct ticket *ticket = ticket_for(id);
	volatile struct block *block;
	struct arena *arena;
	struct span span;
	uint32_t live;

	if (unlikely(ticket->id != id))
		return false;
	arena = ticket->arena;
	live = ticket_enter(ticket, arena);
	if (unlikely(live == ARENA_BUSY))
		return false;

	span = arena_span(arena);
	block = block_of(span, ptr);
	if (likely(block && quick_push(span, block))) {
		leave_freed(ticket, arena, live);
		return true;
	}
	arena_leave(arena, live);
	return false;
}

void utile_free(int id, void *ptr)
{
	if (unlikely(!free_quickly(id, ptr)))
		free_slow(id, ptr);
}

static __attribute__((noinline)) bool try_free_slow(int id, void *ptr)
{
	const struct ticket *ticket = ticket_for(id);

	return ticket->id == id && atlas_lookup(ptr) == ticket->heap && heap_free(ticket, ptr);
}

bool utile_try_free(int id, void *ptr)
{
	return likely(free_quickly(id, ptr)) || try_free_slow(id, ptr);
}
