// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "deadline.h"
#include "error.h"
#include "threads.h"

/* Stands for a host thread, and outlives it, so that an exit need not visit any sandbox. */
struct caller {
	atomic_uint refs;
	atomic_bool gone;
	/* The host thread's own note of the guest thread that it last ran. */
	struct thread *thread;
	int instance_id;
};

/* The owner of every reserved thread. */
static struct caller coroutines = { .refs = 1 };

static pthread_key_t caller_key;
static int key_error;

static void put_caller(struct caller *caller)
{
	if (caller && --caller->refs == 0)
		free(caller);
}

static void caller_exits(void *arg)
{
	struct caller *caller = arg;

	frame_abandon_all();
	caller->gone = true;
	put_caller(caller);
}

static void __attribute__((constructor)) create_key(void)
{
	key_error = pthread_key_create(&caller_key, caller_exits);
}

static struct caller *this_caller(void)
{
	struct caller *caller = key_error ? NULL : pthread_getspecific(caller_key);

	if (likely(caller))
		return caller;
	caller = key_error ? NULL : calloc(1, sizeof(*caller));
	if (caller && pthread_setspecific(caller_key, caller) == 0) {
		caller->refs = 1;
		return caller;
	}
	free(caller);
	error_set(EAGAIN, "no thread-specific data for a sandbox's caller");
	return NULL;
}

int threads_watch_caller(void)
{
	return this_caller() ? 0 : -1;
}

static void set_owner(struct thread *thread, struct caller *owner)
{
	if (owner)
		owner->refs++;
	put_caller(thread->owner);
	thread->owner = owner;
}

/* Has the guest's pthread_create() make a thread, and runs that until it is ready. */
static int start_thread(struct instance *instance, struct thread *thread, uint64_t deadline)
{
	struct utile_regs child;
	struct frame frame;

	frame_init(&frame, instance, FRAME_INTERNAL, &instance->first, deadline);
	frame.starting = true;
	frame.child = &child;
	if (frame_call_guest(&frame, GUEST_MAKE_THREAD, 0))
		return -1;
	if (frame.child)
		return error_set(EAGAIN, "sandbox %s has no memory for another thread",
				 instance->sandbox->config.name);

	frame.kind = FRAME_START;
	frame.run.regs = child;
	if (frame_run(&frame))
		return -1;
	thread->sp = REG_SP(&frame.run.regs);
	thread->tls = frame.run.regs.tls;
	return 0;
}

static int start_in_turn(struct instance *instance, struct thread *thread, uint64_t deadline)
{
	int ret;

	/* The thread whose turn it is may have no limit. */
	if (!deadline_lock(&instance->making, deadline))
		return instance_fail(instance, CAUSE(UTILE_SANDBOX_TIMEOUT), "out of time");
	ret = start_thread(instance, thread, deadline);
	pthread_mutex_unlock(&instance->making);
	return ret;
}

static struct thread * __attribute__((noinline))
add_thread(struct instance *instance, struct caller *owner, uint64_t deadline)
{
	struct thread *thread = calloc(1, sizeof(*thread));

	if (!thread) {
		error_set(ENOMEM, "no memory for a sandbox's thread");
		return NULL;
	}
	if (start_in_turn(instance, thread, deadline)) {
		free(thread);
		return NULL;
	}
	set_owner(thread, owner);
	pthread_mutex_lock(&instance->lock);
	thread->next = instance->threads;
	instance->threads = thread;
	pthread_mutex_unlock(&instance->lock);
	return thread;
}

static struct thread *get_thread(struct instance *instance, struct caller *owner, uint64_t deadline)
{
	struct thread *thread, *spare = NULL;

	pthread_mutex_lock(&instance->lock);
	for (thread = instance->threads; thread; thread = thread->next) {
		if (thread->owner == owner && owner != &coroutines)
			break;
		if (!thread->owner || thread->owner->gone)
			spare = thread;
	}
	if (!thread && spare) {
		thread = spare;
		set_owner(thread, owner);
	}
	pthread_mutex_unlock(&instance->lock);
	return thread ? thread : add_thread(instance, owner, deadline);
}

/* Most calls are spared the lock and the search. No later instance has the id of an earlier one. */
static struct thread *own_thread(struct instance *instance, uint64_t deadline)
{
	struct caller *caller = this_caller();

	if (!caller)
		return NULL;
	if (unlikely(caller->instance_id != instance->id)) {
		struct thread *thread = get_thread(instance, caller, deadline);

		if (!thread)
			return NULL;
		caller->thread = thread;
		caller->instance_id = instance->id;
	}
	return caller->thread;
}

int threads_prepare(struct frame *frame, struct instance *instance, enum frame_kind kind,
		    unsigned int time_limit_ms)
{
	struct frame *parent = frame_find(instance);
	const uint64_t deadline = frame_deadline(instance, parent, time_limit_ms);
	struct thread nested, *thread = &nested;

	if (!parent) {
		thread = own_thread(instance, deadline);
		if (!thread)
			return -1;
	} else if (parent->in_callback) {
		nested.sp = REG_SP(&parent->run.regs);
		nested.tls = parent->run.regs.tls;
	} else {
		error_set(EDEADLK, "a signal handler cannot call the sandbox that it interrupted");
		return -1;
	}
	frame_init(frame, instance, kind, thread, deadline);
	frame->parent = parent;
	return 0;
}

struct thread *threads_reserve(struct instance *instance)
{
	return get_thread(instance, &coroutines, frame_deadline(instance, frame_find(instance), 0));
}

void threads_release(struct instance *instance, struct thread *thread)
{
	pthread_mutex_lock(&instance->lock);
	set_owner(thread, NULL);
	pthread_mutex_unlock(&instance->lock);
}

void threads_free(struct instance *instance)
{
	for (struct thread *thread = instance->threads, *next; thread; thread = next) {
		next = thread->next;
		put_caller(thread->owner);
		free(thread);
	}
}
