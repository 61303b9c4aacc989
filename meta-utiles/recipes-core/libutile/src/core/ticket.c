// SPDX-License-Identifier: MIT
#include "call.h"
#include "ticket.h"

/* The place of id 0 starts with another id, so that no id matches an unused ticket. */
_Thread_local struct ticket tickets[TICKETS] STATIC_TLS = { [0].id = ~0 };

long ticket_renew(struct ticket *ticket, int id, bool *relock)
{
	long state;

	ticket->id = id;
	ticket->generation = heap_await(id);
	state = call_raw(UTILE_OP_UNLOCK, id, 0, 0);
	if (state < 0)
		return state;
	if (!(state & UTILE_STATE_UNLOCKED))
		*relock = true;
	if ((state & TICKET_NEEDS) == TICKET_NEEDS)
		return 0;
	if (!(state & UTILE_ALLOC))
		return -EPERM;
	return state & TICKET_MAY_WRITE ? -EACCES : -EXDEV;
}

void ticket_set_heap(struct ticket *ticket, struct heap *heap)
{
	if (ticket->heap != heap || !ticket->arena) {
		ticket->heap = heap;
		ticket->arena = heap->arenas;
	}
}

void ticket_finish(const struct ticket *ticket, bool relock, long error)
{
	if (relock)
		call_raw(UTILE_OP_LOCK, ticket->id, 0, 0);
	if (error)
		call_failed(error);
	else
		*ticket_for(ticket->id) = *ticket;
	if (relock || error)
		ticket_drop(ticket->id);
}
