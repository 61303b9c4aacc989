// SPDX-License-Identifier: MIT
/* A hardened program that breaks the rules on request. It takes each argument as a step. */
#include <err.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utile.h>

/* Several times what the kernel keeps. */
#define STORM 1500

void make_message(void);
void *producer(void *name);
void *a_start_function_with_a_very_long_name(void *name);
char peek(const volatile char *address);

static sem_t ready;
static char *volatile message;
static const volatile char *volatile local;

__attribute__((noinline)) void make_message(void)
{
	message = malloc(16);
}

__attribute__((noinline)) char peek(const volatile char *address)
{
	return *address;
}

static __attribute__((noreturn)) void serve(const char *name)
{
	const volatile char mine = 0;

	pthread_setname_np(pthread_self(), name);
	make_message();
	local = &mine;
	sem_post(&ready);
	for (;;)
		pause();
}

void *producer(void *name)
{
	serve(name);
}

void *a_start_function_with_a_very_long_name(void *name)
{
	(void)name;
	serve("long");
}

static void start(void *(*function)(void *), const char *name)
{
	pthread_t thread;

	if (sem_init(&ready, 0, 0) || pthread_create(&thread, NULL, function, (void *)name) ||
	    sem_wait(&ready))
		errx(1, "cannot start a thread");
}

static void read_locked_tile(const char *name, int times)
{
	int id = utile_create_named(name);
	const char *page = utile_mmap(id, NULL, 4096, PROT_READ | PROT_WRITE);

	if (page == MAP_FAILED)
		err(1, "cannot make a tile");
	while (times--) {
		utile_unlock(id);
		utile_lock(id);
		peek(page);
	}
}

static void take(const char *step)
{
	const char *value = strchr(step, '=') ? strchr(step, '=') + 1 : "";

	if (!strncmp(step, "thread=", 7)) {
		start(producer, value);
	} else if (!strcmp(step, "long")) {
		start(a_start_function_with_a_very_long_name, NULL);
	} else if (!strcmp(step, "heap")) {
		peek(message);
	} else if (!strcmp(step, "stack")) {
		peek(local);
	} else if (!strncmp(step, "tile=", 5)) {
		read_locked_tile(value, 1);
	} else if (!strcmp(step, "storm")) {
		read_locked_tile("storm", STORM);
	} else if (!strcmp(step, "unwatched-storm")) {
		kill(getppid(), SIGSTOP);
		read_locked_tile("storm", STORM);
		kill(getppid(), SIGCONT);
	} else if (!strcmp(step, "daemon")) {
		if (daemon(1, 1))
			err(1, "daemon");
	} else if (!strcmp(step, "wait")) {
		fputs("waiting\n", stderr);
		getchar();
	} else if (!strcmp(step, "print")) {
		puts("the program's output");
	} else {
		errx(1, "unknown step");
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		take(argv[i]);
	return 0;
}
