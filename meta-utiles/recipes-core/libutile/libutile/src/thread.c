// SPDX-License-Identifier: MIT
/* Threads that start with capabilities. They are ordinary pthreads. */
#include "call.h"

int utile_clone(pthread_t *thread, const pthread_attr_t *attr, const struct utile_cap *caps,
		size_t n, void *(*fn)(void *), void *arg)
{
	int error;

	if (call(UTILE_OP_OFFER, (uintptr_t)caps, n, 0) < 0)
		return -1;

	error = pthread_create(thread, attr, fn, arg);
	if (likely(!error))
		return 0;

	/* It may have failed before the clone, and the next thread must not get the offer. */
	call_raw(UTILE_OP_OFFER, 0, 0, 0);
	errno = error;
	return -1;
}

int utile_join(pthread_t thread, void **result)
{
	int error = pthread_join(thread, result);

	if (likely(!error))
		return 0;
	errno = error;
	return -1;
}
