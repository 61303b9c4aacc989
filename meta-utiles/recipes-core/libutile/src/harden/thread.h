/* SPDX-License-Identifier: MIT */
/* A thread that the policy chooses, or may choose once it has a name. */
#ifndef HARDEN_THREAD_H
#define HARDEN_THREAD_H

#include "code.h"
#include "heap.h"

/* In ordinary memory. Constant once the thread runs, but for the fields that say otherwise. */
struct thread {
	/* What it gets if it is chosen. */
	bool wants_stack;
	bool wants_heap;
	char stack_name[UTILE_NAME_MAX];
	char heap_name[UTILE_NAME_MAX];
	bool audit;
	/* Its start function in the ledger. */
	uint32_t start_id;
	/* Its start function does not choose it. */
	bool awaits_name;
	/* Set by whichever thread names it. */
	atomic_bool private_heap;
	/* The thread's own. */
	struct heap *heap;
	/* Who called operator new, while that calls malloc(). */
	const void *caller_of_new;
	unsigned int exit_rounds;
	/* For those that await a name. The link is under that list's mutex. */
	pthread_t id;
	int stack;
	struct thread *next;
};

/* NULL in every other thread. */
extern _Thread_local struct thread *thread_self STATIC_TLS __attribute__((visibility("hidden")));

/* Fills @plan for a thread that starts at @start. Returns false if it can never get anything. */
bool thread_plan(struct thread *plan, const struct code *start, bool is_main);
/* The same for a new thread, given the address. It remembers, until code has been unloaded. */
bool thread_plan_at(struct thread *plan, const void *start);
void thread_forget_plans(void);

/*
 * Gives the caller what @plan says and returns fn(@arg, 0), on the private stack if there is
 * one. If it cannot, it says why and returns fn(@arg, error).
 */
void *thread_run(const struct thread *plan, size_t stack_size, void *(*fn)(void *arg, int error),
		 void *arg);

void thread_named(pthread_t id, const char *name);

/* For pthread_atfork(). */
void thread_before_fork(void);
void thread_after_fork(void);
void thread_in_child(void);

/* Made at the first need in a thread that was chosen by its name. */
static inline struct heap *thread_heap(struct thread *self)
{
	if (unlikely(!self->heap))
		self->heap = heap_named(self->heap_name);
	return self->heap;
}

#endif /* HARDEN_THREAD_H */
