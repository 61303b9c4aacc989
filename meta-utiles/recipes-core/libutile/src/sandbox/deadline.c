// SPDX-License-Identifier: MIT
#include <time.h>

#include "api.h"
#include "deadline.h"

#define MILLISECOND	INT64_C(1000000)
#define SECOND		(1000 * MILLISECOND)

/* Gaps must count, or a library could spend for ever on the host's answers. */
#define GAP_MAX		(10 * MILLISECOND)

static _Thread_local struct clock {
	/* CLOCK_MONOTONIC is accounted for up to here, and so much of it has not counted. */
	int64_t seen, skipped;
} own;

static uint64_t end_gap(int64_t counted_max)
{
	struct clock *clock = TLS_ADDRESS(own);
	struct timespec monotonic;
	int64_t now;

	clock_gettime(CLOCK_MONOTONIC, &monotonic);
	now = monotonic.tv_sec * SECOND + monotonic.tv_nsec;
	if (now - clock->seen > counted_max)
		clock->skipped += now - clock->seen - counted_max;
	clock->seen = now;
	return now - clock->skipped;
}

uint64_t deadline_in(unsigned int ms)
{
	return ms == UTILE_SANDBOX_NO_TIME_LIMIT ? 0 : end_gap(GAP_MAX) + ms * MILLISECOND;
}

uint64_t deadline_for_kernel(uint64_t deadline)
{
	return deadline ? deadline + own.skipped : 0;
}

void deadline_count_run(uint64_t ns)
{
	own.seen += (int64_t)ns;
}

bool deadline_has_passed(uint64_t deadline, bool interrupted)
{
	return deadline && end_gap(interrupted ? 0 : GAP_MAX) >= deadline;
}

bool deadline_lock(pthread_mutex_t *mutex, uint64_t deadline)
{
	if (!deadline)
		return pthread_mutex_lock(mutex) == 0;

	/* In steps that are short enough to count. */
	while (!deadline_has_passed(deadline, false)) {
		const int64_t next = own.seen + GAP_MAX;
		const struct timespec until = { next / SECOND, next % SECOND };

		if (pthread_mutex_clocklock(mutex, CLOCK_MONOTONIC, &until) == 0)
			return true;
	}
	return false;
}
