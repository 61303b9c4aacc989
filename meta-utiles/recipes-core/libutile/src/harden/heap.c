// SPDX-License-Identifier: MIT
#include <err.h>
#include <string.h>

#include "heap.h"
#include "next.h"

#define BUCKETS	64
/* So many heaps of one name stay as their threads left them, before the oldest is used again. */
#define RELEASED_MAX	32
/* A heap with so many blocks left in it is full. */
#define LEFTOVERS_MAX	4096
/* Bytes of large blocks that keep their pages while they wait for their heap's thread. */
#define WAITING_MAX	((size_t)2 << 20)
/* What a heap's thread counts for among its users: more than there can be blocks. */
#define THREAD_USERS	(SIZE_MAX / 2)

/* A block that another thread has freed. That thread cannot link the block itself. */
struct returned {
	void *ptr;
	struct returned *next;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct heap *buckets[BUCKETS];
/* Oldest first. */
static TAILQ_HEAD(, heap) released = TAILQ_HEAD_INITIALIZER(released);
static _Thread_local struct heap *mine STATIC_TLS;

/* Where the pointer to the heap in tile @id is, or would go. Needs the mutex. */
static struct heap **link_of(int id)
{
	struct heap **link = &buckets[(unsigned int)id % BUCKETS];

	while (*link && (*link)->id != id)
		link = &(*link)->next_in_bucket;
	return link;
}

/* Returns the blocks in use. Only the heap's thread may call this. */
static size_t count_blocks(struct heap *heap)
{
	const size_t change = heap->uncounted;

	heap->uncounted = 0;
	return (heap->users += change) - THREAD_USERS;
}

/* Forgets the blocks that others have freed, and frees them too if the heap is the caller's. */
static void collect(struct heap *heap, bool is_mine)
{
	struct returned *block = atomic_exchange(&heap->returned, NULL);

	heap->waiting_bytes = 0;
	while (block) {
		struct returned *following = block->next;

		if (is_mine)
			utile_free(heap->id, block->ptr);
		next()->free(block);
		block = following;
	}
}

static void drop_users(struct heap *heap, size_t count)
{
	if (atomic_fetch_sub(&heap->users, count) != count)
		return;

	pthread_mutex_lock(&mutex);
	*link_of(heap->id) = heap->next_in_bucket;
	if (heap->state == RELEASED)
		TAILQ_REMOVE(&released, heap, link);
	pthread_mutex_unlock(&mutex);
	collect(heap, false);
	utile_kill(heap->id);
	next()->free(heap);
}

static void leave(struct heap *heap, enum heap_state state)
{
	pthread_mutex_lock(&mutex);
	heap->state = state;
	if (state == RELEASED)
		TAILQ_INSERT_TAIL(&released, heap, link);
	pthread_mutex_unlock(&mutex);
	drop_users(heap, THREAD_USERS);
}

static struct heap *create(const char name[UTILE_NAME_MAX])
{
	static atomic_flag reported = ATOMIC_FLAG_INIT;
	struct heap *heap = next()->calloc(1, sizeof(*heap));

	if (!heap || (heap->id = utile_create_heap(name)) < 0) {
		/* Every allocation will try again, and fail. */
		if (!atomic_flag_test_and_set(&reported))
			warn("cannot make the private heap %s", name);
		next()->free(heap);
		errno = ENOMEM;
		return NULL;
	}
	memcpy(heap->name, name, UTILE_NAME_MAX);
	heap->users = THREAD_USERS;

	pthread_mutex_lock(&mutex);
	*link_of(heap->id) = heap;
	pthread_mutex_unlock(&mutex);
	return heap;
}

/* Fails for a heap whose last block has just been freed. */
static bool add_thread(struct heap *heap)
{
	size_t users = heap->users;

	while (users && !atomic_compare_exchange_weak(&heap->users, &users, users + THREAD_USERS))
		;
	return users;
}

/* Or threads that each leave a block behind would use up the address space. */
static struct heap *adopt(const char name[UTILE_NAME_MAX])
{
	struct heap *heap, *oldest = NULL;
	unsigned int count = 0;

	pthread_mutex_lock(&mutex);
	TAILQ_FOREACH(heap, &released, link) {
		if (!strcmp(heap->name, name) && !count++)
			oldest = heap;
	}
	heap = count > RELEASED_MAX && add_thread(oldest) ? oldest : NULL;
	if (heap) {
		TAILQ_REMOVE(&released, heap, link);
		heap->state = IN_USE;
	}
	pthread_mutex_unlock(&mutex);

	if (heap && utile_adopt_heap(heap->id) < 0) {
		leave(heap, ABANDONED);
		return NULL;
	}
	return heap;
}

struct heap *heap_named(const char name[UTILE_NAME_MAX])
{
	struct heap *heap;

	for (heap = mine; heap; heap = heap->next_of_thread) {
		if (!strcmp(heap->name, name))
			return heap;
	}
	heap = adopt(name) ?: create(name);
	if (heap) {
		heap->next_of_thread = mine;
		mine = heap;
	}
	return heap;
}

struct heap *heap_of_mine(int id)
{
	struct heap *heap = mine;

	while (heap && heap->id != id)
		heap = heap->next_of_thread;
	return heap;
}

int heap_tile_of(const void *ptr)
{
	const int id = ptr ? utile_find(ptr) : 0;
	bool exists;

	if (!id || heap_of_mine(id))
		return id;

	/* A tile that is being killed may have lost its addresses to the ordinary heap already. */
	pthread_mutex_lock(&mutex);
	exists = *link_of(id);
	pthread_mutex_unlock(&mutex);
	return exists ? id : 0;
}

static inline void collect_mine(struct heap *heap)
{
	if (likely(!heap_has_returns(heap)))
		return;
	collect(heap, true);
	/* Or other threads' frees would in time use up THREAD_USERS. */
	count_blocks(heap);
}

static void *alloc_large(struct heap *heap, size_t align, size_t size)
{
	void *ptr = utile_aligned_alloc(heap->id, align > LARGE_ALIGN ? align : LARGE_ALIGN, size);

	if (ptr) {
		pthread_mutex_lock(&mutex);
		large_record(ptr, size);
		pthread_mutex_unlock(&mutex);
	}
	return ptr;
}

void *heap_alloc_any(struct heap *heap, size_t align, size_t size)
{
	void *ptr;

	collect_mine(heap);
	if (unlikely(size >= LARGE_MIN))
		ptr = alloc_large(heap, align, size);
	else if (align)
		ptr = utile_aligned_alloc(heap->id, align, size);
	else
		ptr = utile_malloc(heap->id, size);
	return heap_count_block(heap, ptr);
}

void *heap_alloc_zeroed(struct heap *heap, size_t size)
{
	void *ptr = heap_alloc(heap, size);

	if (ptr)
		large_clear(heap->id, ptr, size);
	return ptr;
}

/* If there is no memory for the note, the block is only wasted until its heap goes. */
static bool free_for_another(int id, void *ptr)
{
	struct returned *block;
	struct heap *heap;
	size_t size;

	pthread_mutex_lock(&mutex);
	heap = *link_of(id);
	size = heap && may_be_large(ptr) ? large_forget(ptr) : 0;
	/* Its thread may not allocate again for a long time. Once noted, the block is not ours. */
	if (size && (heap->state != IN_USE ||
		     atomic_fetch_add(&heap->waiting_bytes, size) + size > WAITING_MAX)) {
		pthread_mutex_unlock(&mutex);
		large_discard(id, ptr, size);
		pthread_mutex_lock(&mutex);
	}
	block = heap && heap->state != ABANDONED ? next()->malloc(sizeof(*block)) : NULL;
	if (block) {
		*block = (struct returned){ ptr, heap->returned };
		while (!atomic_compare_exchange_weak(&heap->returned, &block->next, block))
			;
	}
	pthread_mutex_unlock(&mutex);

	if (heap)
		drop_users(heap, 1);
	return heap;
}

bool heap_free(int id, void *ptr)
{
	struct heap *heap = heap_of_mine(id);
	const int saved = errno;
	bool freed = true;

	if (likely(heap)) {
		if (unlikely(may_be_large(ptr))) {
			pthread_mutex_lock(&mutex);
			large_forget(ptr);
			pthread_mutex_unlock(&mutex);
		}
		utile_free(id, ptr);
		heap->uncounted--;
	} else {
		freed = free_for_another(id, ptr);
	}
	errno = saved;
	return freed;
}

void heap_trim_mine(void)
{
	for (struct heap *heap = mine; heap; heap = heap->next_of_thread) {
		collect_mine(heap);
		utile_trim(heap->id);
	}
}

void heap_leave_all(void)
{
	while (mine) {
		struct heap *heap = mine;
		bool reusable;

		mine = heap->next_of_thread;
		collect_mine(heap);
		reusable = count_blocks(heap) && !utile_release_heap(heap->id) &&
			   count_blocks(heap) + 1 < LEFTOVERS_MAX;
		leave(heap, reusable ? RELEASED : ABANDONED);
	}
}

void heap_before_fork(void)
{
	pthread_mutex_lock(&mutex);
}

void heap_after_fork(void)
{
	pthread_mutex_unlock(&mutex);
}

/* The heaps of the other threads have arrived empty, so no thread can take them on. */
void heap_in_child(void)
{
	for (size_t i = 0; i < BUCKETS; i++) {
		for (struct heap *heap = buckets[i]; heap; heap = heap->next_in_bucket) {
			if (!heap_of_mine(heap->id))
				heap->state = ABANDONED;
		}
	}
	TAILQ_INIT(&released);
	heap_after_fork();
}
