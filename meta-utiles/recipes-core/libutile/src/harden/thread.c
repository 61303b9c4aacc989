// SPDX-License-Identifier: MIT
#include <err.h>
#include <limits.h>

#include "ledger.h"
#include "next.h"
#include "settings.h"
#include "thread.h"

#define PLANS_KEPT	8

struct job {
	void *(*fn)(void *arg, int error);
	void *arg;
};

_Thread_local struct thread *thread_self STATIC_TLS;

/* Guards the threads that await a name, newest first, and the plans. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct thread *unnamed;

/* The latest, since finding a start function means a search of all the program's symbols. */
static struct known_plan {
	const void *start;
	bool planned;
	struct thread plan;
} plans[PLANS_KEPT];
static unsigned int plans_made;

static pthread_key_t exit_key;
static int key_error;

bool thread_plan(struct thread *plan, const struct code *start, bool is_main)
{
	const struct settings *wanted = settings();
	const bool chosen = is_main ? wanted->main :
				      utile_policy_matches(wanted->policy, UTILE_POLICY_THREADS,
							   code_function(start), NULL);

	*plan = (struct thread){
		.wants_stack = wanted->stacks && !settings_except(UTILE_POLICY_SHARED_STACKS, start),
		.wants_heap = wanted->heaps && !settings_except(UTILE_POLICY_SHARED_HEAPS, start),
		.audit = wanted->audit,
		.start_id = code_start_id(start),
		.awaits_name = !chosen,
	};
	if (!chosen && (is_main || !wanted->by_name))
		return false;

	ledger_add_place(plan->start_id, start);
	code_tile_name(start, "stack:", plan->stack_name);
	code_tile_name(start, "heap:", plan->heap_name);
	return plan->wants_stack || plan->wants_heap;
}

static bool is_chosen(const char *function)
{
	return utile_policy_matches(settings()->policy, UTILE_POLICY_THREADS, function, NULL);
}

bool thread_plan_at(struct thread *plan, const void *start)
{
	struct known_plan *known = plans;
	struct code code;
	bool planned;

	pthread_mutex_lock(&mutex);
	while (known < plans + PLANS_KEPT && known->start != start)
		known++;
	if (start && known < plans + PLANS_KEPT) {
		*plan = known->plan;
		planned = known->planned;
		pthread_mutex_unlock(&mutex);
		return planned;
	}
	pthread_mutex_unlock(&mutex);

	code_identify(start, is_chosen, &code);
	planned = thread_plan(plan, &code, false);
	pthread_mutex_lock(&mutex);
	plans[plans_made++ % PLANS_KEPT] = (struct known_plan){ start, planned, *plan };
	pthread_mutex_unlock(&mutex);
	return planned;
}

void thread_forget_plans(void)
{
	/* Only then does a fork take the mutex. */
	if (!settings()->stacks && !settings()->heaps)
		return;
	pthread_mutex_lock(&mutex);
	for (size_t i = 0; i < PLANS_KEPT; i++)
		plans[i].start = NULL;
	pthread_mutex_unlock(&mutex);
}

static void note_choice(const struct thread *thread)
{
	static atomic_flag noted = ATOMIC_FLAG_INIT;

	ledger_count(thread->wants_stack ? LEDGER_PRIVATE_STACK : LEDGER_SHARED_STACK, thread->start_id,
		     NULL, 0);
	/* Monitors report a list that chooses nothing. One thread shows otherwise. */
	if (!atomic_flag_test_and_set(&noted))
		utile_tally(UTILE_TALLY_THREADS_CHOSEN, 1);
}

/* Where the pointer to that thread is, or else the end of the list. Needs the mutex. */
static struct thread **link_of(pthread_t id)
{
	struct thread **link = &unnamed;

	while (*link && !pthread_equal((*link)->id, id))
		link = &(*link)->next;
	return link;
}

void thread_named(pthread_t id, const char *name)
{
	const struct settings *wanted = settings();
	struct thread **link, *thread;

	if (!wanted->by_name ||
	    !utile_policy_matches(wanted->policy, UTILE_POLICY_THREADS, NULL, name))
		return;

	pthread_mutex_lock(&mutex);
	link = link_of(id);
	thread = *link;
	if (thread) {
		note_choice(thread);
		*link = thread->next;
		thread->private_heap = thread->wants_heap;
		/* It is gone if a violation has killed the thread. */
		if (thread->stack && utile_close_stack(thread->stack) < 0 && errno != ENOENT)
			refuse("cannot close the stack of the thread \"%s\": %m", name);
	}
	pthread_mutex_unlock(&mutex);
}

/* Waits for the last round, since the program's own destructors allocate and free. */
static void at_exit(void *value)
{
	struct thread *self = value;

	if (++self->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
		pthread_setspecific(exit_key, self);
		return;
	}

	if (self->awaits_name) {
		struct thread **link;

		pthread_mutex_lock(&mutex);
		link = link_of(self->id);
		if (*link == self)
			*link = self->next;
		pthread_mutex_unlock(&mutex);
	}
	thread_self = NULL;
	heap_leave_all();
	next()->free(self);
}

void thread_before_fork(void)
{
	pthread_mutex_lock(&mutex);
}

void thread_after_fork(void)
{
	pthread_mutex_unlock(&mutex);
}

void thread_in_child(void)
{
	unnamed = *link_of(pthread_self());
	if (unnamed)
		unnamed->next = NULL;
	thread_after_fork();
}

static void create_key(void)
{
	key_error = pthread_key_create(&exit_key, at_exit);
}

/* Returns 0 or an error number. */
static int adopt(const struct thread *plan)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct thread *self;
	int error;

	pthread_once(&once, create_key);
	if (key_error)
		return key_error;
	self = next()->malloc(sizeof(*self));
	if (!self)
		return ENOMEM;

	*self = *plan;
	self->id = pthread_self();
	error = pthread_setspecific(exit_key, self);
	if (error)
		next()->free(self);
	else
		thread_self = self;
	return error;
}

/* Returns 0 or an error number. */
static int settle(struct thread *self)
{
	if (self->wants_stack) {
		self->stack = utile_get_stack();
		if (utile_set_name(self->stack, self->stack_name) < 0 ||
		    (self->awaits_name && utile_open_stack(self->stack) < 0))
			return errno;
	}

	if (self->awaits_name) {
		pthread_mutex_lock(&mutex);
		self->next = unnamed;
		unnamed = self;
		pthread_mutex_unlock(&mutex);
		return 0;
	}
	if (self->wants_heap) {
		if (!self->audit && !thread_heap(self))
			return errno;
		self->private_heap = true;
	}
	note_choice(self);
	return 0;
}

static void *give_up(const struct job *job, int error)
{
	errno = error;
	warn("cannot give a thread the private stack or heap that the policy asks for");
	return job->fn(job->arg, error);
}

static void *run_job(void *arg)
{
	const struct job *job = arg;
	const int error = settle(thread_self);

	return error ? give_up(job, error) : job->fn(job->arg, 0);
}

void *thread_run(const struct thread *plan, size_t stack_size, void *(*fn)(void *arg, int error),
		 void *arg)
{
	struct job job = { fn, arg };
	const int error = adopt(plan);
	void *result;

	if (error)
		return give_up(&job, error);
	if (!plan->wants_stack)
		return run_job(&job);
	if (utile_call_pinned(run_job, &job, stack_size, &result) < 0)
		return give_up(&job, errno);
	return result;
}
