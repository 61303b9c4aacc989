// SPDX-License-Identifier: MIT
/* usage: cputime PID...   Prints the nanoseconds for which these processes have run, in all. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
	long long total = 0;

	for (int i = 1; i < argc; i++) {
		struct timespec time;
		clockid_t clock;

		errno = clock_getcpuclockid(atoi(argv[i]), &clock);
		if (errno || clock_gettime(clock, &time) < 0)
			err(1, "%s", argv[i]);
		total += time.tv_sec * 1000000000LL + time.tv_nsec;
	}
	printf("%lld\n", total);
	return 0;
}
