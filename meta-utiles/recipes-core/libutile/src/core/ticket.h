/* SPDX-License-Identifier: MIT */
/*
 * A ticket is a thread's note that it has a tile unlocked and writable, with the
 * right to allocate. It saves asking the kernel at every allocation.
 */
#ifndef LIBUTILE_TICKET_H
#define LIBUTILE_TICKET_H

#include <linux/utile.h>

#include "heap.h"
#include "tls.h"

#define TICKETS		16

/* In the state that an unlock returns */
#define TICKET_MAY_WRITE	(UTILE_WRITE << UTILE_STATE_ACCESS_SHIFT)
#define TICKET_NEEDS		(UTILE_ALLOC | TICKET_MAY_WRITE | PROT_WRITE << UTILE_STATE_PROT_SHIFT)

struct ticket {
	int id;
	/* The ticket is void once heap_generation differs. */
	unsigned long generation;
	/* Where the thread last found room. */
	struct arena *arena;
	struct heap *heap;
};

extern _Thread_local struct ticket tickets[TICKETS] STATIC_TLS
	__attribute__((visibility("hidden")));

static inline struct ticket *ticket_for(int id)
{
	struct ticket *ticket = &tickets[(unsigned int)id % TICKETS];

	/* Or gcc works out the thread-local address again for each field. */
	__asm__("" : "+r"(ticket));
	return ticket;
}

static inline bool ticket_is_current(const struct ticket *ticket)
{
	return ticket->generation == atomic_load_explicit(&heap_generation, memory_order_relaxed);
}

/* No id matches, since the complement belongs in another place. The arena stays as a hint. */
static inline void ticket_drop(int id)
{
	ticket_for(id)->id = ~id;
}

/* Undoes a drop, after an unlock that returned @state. A void ticket stays void. */
static inline void ticket_restore(int id, int state)
{
	struct ticket *ticket = ticket_for(id);

	if (ticket->heap && (state & TICKET_NEEDS) == TICKET_NEEDS &&
	    atomic_load_explicit(&ticket->heap->id, memory_order_relaxed) == id)
		ticket->id = id;
}

/* For calls with a list, which only the kernel reads so that a bad pointer is EFAULT. */
static inline void ticket_drop_all(void)
{
	for (int id = 0; id < TICKETS; id++)
		ticket_drop(id);
}

/* Like arena_enter(), but also refuses a void ticket. Only inside is that check final. */
static inline uint32_t ticket_enter(const struct ticket *ticket, struct arena *arena)
{
	uint32_t live = arena_enter(arena);

	if (likely(live == ARENA_BUSY || ticket_is_current(ticket)))
		return live;
	arena_leave(arena, live);
	return ARENA_BUSY;
}

/*
 * Unlocks the tile and makes a new ticket for it, with no heap yet. Sets @relock if
 * the tile was locked. Returns 0 or a negative error number.
 */
long ticket_renew(struct ticket *ticket, int id, bool *relock);
void ticket_set_heap(struct ticket *ticket, struct heap *heap);
/* Ends a call that renewed its ticket. */
void ticket_finish(const struct ticket *ticket, bool relock, long error);

#endif /* LIBUTILE_TICKET_H */
