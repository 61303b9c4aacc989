// SPDX-License-Identifier: MIT
/*
 * A threaded program that knows nothing of tiles, and has a bug: its reporter
 * follows pointers into the teller's stack and heap, where two PINs are.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_barrier_t step;
static const char *on_stack, *on_heap;

static void *teller(void *unused)
{
	char pin[] = "1234";
	char *copy = strdup("5678");

	if (!copy)
		err(1, "strdup");
	on_stack = pin;
	on_heap = copy;
	printf("teller: I hold %zu digits\n", strlen(on_stack) + strlen(on_heap));

	/* The reporter has its turn between these two. */
	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);

	on_stack = on_heap = NULL;
	free(copy);
	return unused;
}

static void *reporter(void *where)
{
	const char *seen = "nothing";

	pthread_barrier_wait(&step);
	if (!strcmp(where, "stack"))
		seen = on_stack;
	else if (!strcmp(where, "heap"))
		seen = on_heap;
	printf("reporter: I see %s\n", seen);
	pthread_barrier_wait(&step);
	return NULL;
}

static pthread_t start(void *(*function)(void *), void *argument)
{
	pthread_t thread;
	int error = pthread_create(&thread, NULL, function, argument);

	if (error)
		errx(1, "pthread_create: %s", strerror(error));
	return thread;
}

int main(int argc, char **argv)
{
	char *where = argc == 2 ? argv[1] : "";
	pthread_t first, second;

	if (strcmp(where, "nothing") != 0 && strcmp(where, "stack") != 0 &&
	    strcmp(where, "heap") != 0) {
		fprintf(stderr, "usage: %s nothing|stack|heap\n", argv[0]);
		return 2;
	}

	setvbuf(stdout, NULL, _IONBF, 0);
	pthread_barrier_init(&step, NULL, 2);
	first = start(teller, NULL);
	second = start(reporter, where);
	pthread_join(first, NULL);
	pthread_join(second, NULL);
	return 0;
}
