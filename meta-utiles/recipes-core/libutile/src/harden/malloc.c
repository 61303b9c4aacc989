// SPDX-License-Identifier: MIT
/* The allocator's functions: they choose between a private heap and the ordinary one. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "allocate.h"
#include "chain.h"
#include "heap.h"
#include "large.h"
#include "next.h"
#include "runtimes.h"
#include "settings.h"
#include "thread.h"

/* A block between these sizes nearly doubles when it grows. Untouched pages cost nothing. */
#define DOUBLE_MIN	((size_t)256 << 10)
#define DOUBLE_MAX	((size_t)32 << 20)

/* The heap in which the thread's private blocks go, unless it is audited or has none yet. */
static inline struct heap *usual_heap(void)
{
	return thread_self ? thread_self->heap : NULL;
}

/* That heap, if it is already known to be where a block for @caller belongs. */
static inline struct heap *known_heap(const void *caller)
{
	struct heap *heap = usual_heap();

	return heap && site_is_private(thread_self->caller_of_new ?: caller) ? heap : NULL;
}

/*
 * Sets @heap to where a block for @caller belongs, which is NULL for the ordinary heap.
 * Returns false if it belongs in a private one and there is none to be had.
 */
static inline bool choose_heap(const void *caller, size_t size, struct heap **heap)
{
	struct thread *self = thread_self;
	char name[UTILE_NAME_MAX];
	const struct site *site;

	*heap = NULL;
	if (!self || !atomic_load_explicit(&self->private_heap, memory_order_relaxed))
		return true;

	if (self->caller_of_new) {
		caller = self->caller_of_new;
		self->caller_of_new = NULL;
	}
	site = site_at(caller);
	if (!site)
		return false;
	if (self->audit ? chain_audit(site, self->start_id, size, name) : chain_is_shared(site))
		return true;
	*heap = self->audit ? heap_named(name) : thread_heap(self);
	return *heap;
}

__attribute__((noinline)) void *allocate(const void *caller, size_t size)
{
	struct heap *heap;

	if (!choose_heap(caller, size, &heap))
		return NULL;
	return heap ? heap_alloc(heap, size) : next()->malloc(size);
}

static void *allocate_aligned(const void *caller, size_t align, size_t size)
{
	struct heap *heap;

	if (!choose_heap(caller, size, &heap))
		return NULL;
	return heap ? heap_alloc_any(heap, align, size) : next()->memalign(align, size);
}

static __attribute__((noinline)) void release_any(void *ptr)
{
	const int id = ptr ? utile_find(ptr) : 0;

	if (!id || !heap_free(id, ptr))
		next()->free(ptr);
}

static inline void release(void *ptr)
{
	struct heap *heap = usual_heap();

	if (!heap || !heap_try_free(heap, ptr))
		release_any(ptr);
}

/* This reads the block, so for another thread's it is a violation. */
static size_t size_of_block(int id, const void *ptr)
{
	const size_t size = utile_usable_size(id, ptr);

	if (!size)
		abort();
	return size;
}

/* With more if there is room, or growing a byte at a time would copy it every time. */
static void *alloc_to_grow(struct heap *heap, size_t old_size, size_t size)
{
	/* Not by all of its size, or the next call would take it to be half empty. */
	size_t more = old_size > DOUBLE_MIN && old_size < DOUBLE_MAX ? old_size / 8 * 7 : old_size / 4;
	void *ptr = NULL;

	for (; !ptr && size > old_size && more > size - old_size; more /= 2)
		ptr = heap_alloc_any(heap, 0, old_size + more);
	return ptr ?: heap_alloc(heap, size);
}

/* A block stays in the kind of heap that it is in, whoever makes it grow. */
static void *resize(const void *caller, void *ptr, size_t size)
{
	struct heap *heap = usual_heap();
	size_t old_size = heap ? utile_try_size(heap->id, ptr) : 0;
	const int id = old_size ? heap->id : heap_tile_of(ptr);
	void *moved;

	if (!id)
		return ptr ? next()->realloc(ptr, size) : allocate(caller, size);
	if (!size) {
		release(ptr);
		return NULL;
	}

	if (!old_size)
		old_size = size_of_block(id, ptr);
	if (size <= old_size && size >= old_size / 2)
		return ptr;

	heap = heap_of_mine(id);
	moved = heap ? alloc_to_grow(heap, old_size, size) : allocate(caller, size);
	if (moved) {
		large_move(moved, id, ptr, size < old_size ? size : old_size);
		release(ptr);
	}
	return moved;
}

/* No allocator has room for what an overflow gives. */
static size_t product(size_t count, size_t size)
{
	size_t total;

	return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

static bool is_power_of_two(size_t value)
{
	return value && !(value & (value - 1));
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
INTERPOSE void *malloc(size_t size)
{
	struct heap *heap = known_heap(CALLER);

	return heap ? heap_alloc(heap, size) : allocate(CALLER, size);
}

INTERPOSE void *calloc(size_t count, size_t size)
{
	struct heap *heap = known_heap(CALLER);

	if (!heap && !choose_heap(CALLER, product(count, size), &heap))
		return NULL;
	return heap ? heap_alloc_zeroed(heap, product(count, size)) : next()->calloc(count, size);
}

INTERPOSE void *realloc(void *ptr, size_t size)
{
	return resize(CALLER, ptr, size);
}

INTERPOSE void *reallocarray(void *ptr, size_t count, size_t size)
{
	return resize(CALLER, ptr, product(count, size));
}

INTERPOSE void free(void *ptr)
{
	release(ptr);
}

INTERPOSE size_t malloc_usable_size(void *ptr)
{
	const int id = heap_tile_of(ptr);

	return id ? size_of_block(id, ptr) : next()->malloc_usable_size(ptr);
}

/* Like glibc's, this rounds up an alignment that is no power of two. */
static void *allocate_any_alignment(const void *caller, size_t align, size_t size)
{
	size_t power = 1;

	while (power && power < align)
		power *= 2;
	if (!power) {
		errno = EINVAL;
		return NULL;
	}
	return allocate_aligned(caller, power, size);
}

INTERPOSE void *memalign(size_t align, size_t size)
{
	return allocate_any_alignment(CALLER, align, size);
}

INTERPOSE void *aligned_alloc(size_t align, size_t size)
{
	if (!is_power_of_two(align)) {
		errno = EINVAL;
		return NULL;
	}
	return allocate_aligned(CALLER, align, size);
}

INTERPOSE int posix_memalign(void **result, size_t align, size_t size)
{
	const int saved = errno;
	void *ptr;

	if (!is_power_of_two(align) || align < sizeof(void *))
		return EINVAL;
	ptr = allocate_aligned(CALLER, align, size);
	errno = saved;
	if (!ptr)
		return ENOMEM;
	*result = ptr;
	return 0;
}

INTERPOSE void *valloc(size_t size)
{
	return allocate_aligned(CALLER, getpagesize(), size);
}

INTERPOSE void *pvalloc(size_t size)
{
	const size_t page = getpagesize();

	return allocate_aligned(CALLER, page, product(size / page + !!(size % page), page));
}

INTERPOSE int malloc_trim(size_t pad)
{
	heap_trim_mine();
	return next()->malloc_trim(pad);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Only the C++ library can call the new-handler and throw. Here a plugin has loaded it. */
static void *fail_new(size_t size)
{
	void *(*operator_new)(size_t) = runtimes_cxx_function(OPERATOR_NEW);

	return operator_new(size);
}

/* So that C++ objects do not all have one caller. new[] jumps here too. */
INTERPOSE void *operator_new(size_t size) __asm__(OPERATOR_NEW);

void *operator_new(size_t size)
{
	struct thread *self = thread_self;
	void *ptr;

	if (self)
		self->caller_of_new = CALLER;
	ptr = next()->operator_new ? next()->operator_new(size) : allocate(CALLER, size);
	if (self)
		self->caller_of_new = NULL;
	return ptr ? ptr : fail_new(size);
}
