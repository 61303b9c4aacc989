/* SPDX-License-Identifier: MIT */
/*
 * Private heaps. Each is a tile that one thread can reach. Any thread may free its blocks,
 * and it lasts until its thread has ended and the last block is freed.
 */
#ifndef HARDEN_HEAP_H
#define HARDEN_HEAP_H

#include <sys/queue.h>

#include "large.h"
#include "utile-internal.h"

/* An abandoned heap will never have a thread again. */
enum heap_state { IN_USE, RELEASED, ABANDONED };

struct heap {
	int id;
	/* What its thread has allocated, less what it has freed, that @users does not show yet. */
	size_t uncounted;
	struct returned *_Atomic returned;
	/* Blocks in use, and many for the thread. */
	atomic_size_t users;
	atomic_size_t waiting_bytes;
	char name[UTILE_NAME_MAX];
	struct heap *next_of_thread;
	/* The rest are under the heaps' mutex. */
	enum heap_state state;
	TAILQ_ENTRY(heap) link;
	struct heap *next_in_bucket;
};

/* The caller's heap of this name, made if need be. NULL, after a message, if it cannot be. */
struct heap *heap_named(const char name[UTILE_NAME_MAX]);
/* The caller's heap in tile @id, or NULL. */
struct heap *heap_of_mine(int id);
/* The tile of the private heap that has this block, or 0. */
int heap_tile_of(const void *ptr);

/* @heap is the caller's. An @align of 0 is malloc()'s. */
void *heap_alloc_any(struct heap *heap, size_t align, size_t size);
void *heap_alloc_zeroed(struct heap *heap, size_t size);
/* Returns false if tile @id is no private heap. Keeps errno. */
bool heap_free(int id, void *ptr);

void heap_trim_mine(void);
/* The calling thread is ending. */
void heap_leave_all(void);

/* For pthread_atfork(). */
void heap_before_fork(void);
void heap_after_fork(void);
void heap_in_child(void);

/* Whether other threads have freed blocks that its thread has yet to collect. */
static inline bool heap_has_returns(struct heap *heap)
{
	return atomic_load_explicit(&heap->returned, memory_order_relaxed);
}

/* In these three, @heap is the caller's. */
static inline void *heap_count_block(struct heap *heap, void *ptr)
{
	if (likely(ptr))
		heap->uncounted++;
	else
		errno = ENOMEM;
	return ptr;
}

static inline void *heap_alloc(struct heap *heap, size_t size)
{
	if (unlikely(size >= LARGE_MIN || heap_has_returns(heap)))
		return heap_alloc_any(heap, 0, size);
	return heap_count_block(heap, utile_malloc(heap->id, size));
}

/* Frees most of the heap's own blocks, and leaves any other pointer to heap_free(). */
static inline bool heap_try_free(struct heap *heap, void *ptr)
{
	if (unlikely(may_be_large(ptr) || !utile_try_free(heap->id, ptr)))
		return false;
	heap->uncounted--;
	return true;
}

#endif /* HARDEN_HEAP_H */
