// SPDX-License-Identifier: MIT
/* Locks and brackets. They keep no state, so signal handlers and jumps cannot confuse them. */
#include "call.h"
#include "ticket.h"

int utile_lock(int id)
{
	ticket_drop(id);
	return call(UTILE_OP_LOCK, id, 0, 0);
}

int utile_unlock(int id)
{
	return call(UTILE_OP_UNLOCK, id, 0, 0) < 0 ? -1 : 0;
}

int utile_lock_set(const int *ids, size_t n)
{
	ticket_drop_all();
	return call(UTILE_OP_LOCK_SET, (uintptr_t)ids, n, 0);
}

int utile_unlock_set(const int *ids, size_t n)
{
	return call(UTILE_OP_UNLOCK_SET, (uintptr_t)ids, n, 0);
}

int utile_enter(int id)
{
	int state = call(UTILE_OP_UNLOCK, id, 0, 0);

	if (state < 0)
		return -1;
	/* Spares the bracket's first allocation the same system call. */
	ticket_restore(id, state);
	return !!(state & UTILE_STATE_UNLOCKED);
}

int utile_leave(int id, int entered)
{
	switch (entered) {
	case 0:
		return utile_lock(id);
	case 1:
		/* Code inside the bracket may have locked it. */
		return utile_unlock(id);
	case -1:
		/* errno may still say why the enter failed. */
		return -1;
	default:
		return call_refused(EINVAL);
	}
}
