// SPDX-License-Identifier: MIT
/* The ways to start a thread. */
#include <semaphore.h>
#include <threads.h>

#include "cxx.h"
#include "fork.h"
#include "lockdown.h"
#include "next.h"
#include "settings.h"
#include "thread.h"

/* On the ordinary heap, since the creator's stack may be private. It frees this once @settled. */
struct launch {
	void *(*fn)(void *);
	void *arg;
	bool planned;
	struct thread plan;
	size_t stack_size;
	int error;
	/* It waits for @locked_down before it does anything. */
	bool is_first;
	sem_t locked_down;
	sem_t settled;
};

/* Neither pthread_create() nor the start of a thread is a cancellation point. */
static void await(sem_t *semaphore)
{
	int cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	while (sem_wait(semaphore) < 0)
		;
	pthread_setcancelstate(cancel, NULL);
}

static void *begin(void *arg, int error)
{
	struct launch *launch = arg;
	void *(*fn)(void *) = launch->fn;

	arg = launch->arg;
	launch->error = error;
	/* Its creator will hear that it was never started, and so not join it. */
	if (error)
		pthread_detach(pthread_self());
	sem_post(&launch->settled);
	return error ? NULL : fn(arg);
}

static void *start(void *arg)
{
	struct launch *launch = arg;

	if (launch->is_first)
		await(&launch->locked_down);
	if (!launch->planned)
		return begin(launch, 0);
	return thread_run(&launch->plan, launch->stack_size, begin, launch);
}

static size_t stack_size_of(const pthread_attr_t *attr)
{
	pthread_attr_t defaults;
	size_t size = 0;

	/* One that has no size gives the default. */
	pthread_attr_init(&defaults);
	pthread_attr_getstacksize(attr ? attr : &defaults, &size);
	pthread_attr_destroy(&defaults);
	return size;
}

/* Only a thread itself can make its stack, so its creator waits to hear how that went. */
static int launch_thread(pthread_t *thread, const pthread_attr_t *attr, const struct launch *wanted)
{
	struct launch *launch = next()->malloc(sizeof(*launch));
	int error;

	if (!launch)
		return EAGAIN;
	*launch = *wanted;
	launch->stack_size = stack_size_of(attr);
	sem_init(&launch->locked_down, 0, 0);
	sem_init(&launch->settled, 0, 0);

	error = next()->pthread_create(thread, attr, start, launch);
	/* Not earlier: it starts a thread too, which would get what the program has offered. */
	if (!error && launch->is_first) {
		lockdown_at(UTILE_LOCKDOWN_FIRST_THREAD);
		sem_post(&launch->locked_down);
	}
	if (!error)
		await(&launch->settled);
	if (launch->error)
		error = EAGAIN;

	sem_destroy(&launch->locked_down);
	sem_destroy(&launch->settled);
	next()->free(launch);
	return error;
}

static int create_as_asked(pthread_t *thread, const pthread_attr_t *attr, void *(*fn)(void *), void *arg)
{
	const struct settings *wanted = settings();
	struct launch launch = { .fn = fn, .arg = arg };

	if (lockdown_is_under_way())
		return next()->pthread_create(thread, attr, fn, arg);

	if (wanted->stacks || wanted->heaps) {
		fork_set_up();
		launch.planned = thread_plan_at(&launch.plan, cxx_thread_body(fn, arg));
	}
	launch.is_first = lockdown_is_due(UTILE_LOCKDOWN_FIRST_THREAD);
	if (!launch.planned && !launch.is_first)
		return next()->pthread_create(thread, attr, fn, arg);
	return launch_thread(thread, attr, &launch);
}

/* All of @from but the address of the stack. Returns 0 or an error number. */
static int copy_attributes(pthread_attr_t *to, const pthread_attr_t *from)
{
	int detached, inherited, policy;
	struct sched_param priority;
	cpu_set_t cpus;
	sigset_t mask;

	pthread_attr_getdetachstate(from, &detached);
	pthread_attr_getinheritsched(from, &inherited);
	pthread_attr_getschedpolicy(from, &policy);
	pthread_attr_getschedparam(from, &priority);
	pthread_attr_setdetachstate(to, detached);
	pthread_attr_setinheritsched(to, inherited);
	pthread_attr_setschedpolicy(to, policy);
	pthread_attr_setschedparam(to, &priority);

	/* One that was never set reads as full. */
	if (!pthread_attr_getaffinity_np(from, sizeof(cpus), &cpus) && CPU_COUNT(&cpus) < CPU_SETSIZE &&
	    pthread_attr_setaffinity_np(to, sizeof(cpus), &cpus))
		return EAGAIN;
	if (!pthread_attr_getsigmask_np(from, &mask) && pthread_attr_setsigmask_np(to, &mask))
		return EAGAIN;
	return pthread_attr_setstacksize(to, stack_size_of(from));
}

/* A new thread could not use a stack in its creator's heap, so it gets another of that size. */
static int create(pthread_t *thread, const pthread_attr_t *attr, void *(*fn)(void *), void *arg)
{
	pthread_attr_t copy;
	void *stack;
	size_t size;
	int error;

	if (!attr || pthread_attr_getstack(attr, &stack, &size) || !heap_tile_of(stack))
		return create_as_asked(thread, attr, fn, arg);

	pthread_attr_init(&copy);
	error = copy_attributes(&copy, attr) ?: create_as_asked(thread, &copy, fn, arg);
	pthread_attr_destroy(&copy);
	return error;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
INTERPOSE int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*fn)(void *),
			     void *arg)
{
	return create(thread, attr, fn, arg);
}

/* glibc's does not go through the above. An int and a pointer are returned alike. */
INTERPOSE int thrd_create(thrd_t *thread, thrd_start_t fn, void *arg)
{
	const int error = create(thread, NULL, (void *)fn, arg);

	if (error == ENOMEM)
		return thrd_nomem;
	return error ? thrd_error : thrd_success;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
