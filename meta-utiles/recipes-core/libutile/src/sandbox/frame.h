/* SPDX-License-Identifier: MIT */
/*
 * A call under way. Its registers are the host's own copy, so nothing inside can change one
 * between its check and its use. Every one of them is the library's choice all the same.
 */
#ifndef SANDBOX_FRAME_H
#define SANDBOX_FRAME_H

#include "files.h"
#include "instance.h"

enum frame_kind {
	/* Ends at the first return, wherever the stack is. */
	FRAME_START,
	/* A function of the guest program's. Like the first, it may make no callback. */
	FRAME_INTERNAL,
	FRAME_EXPORT,
	FRAME_COROUTINE,
};

/* How a run can end, other than with -1. */
enum { FRAME_RETURNED, FRAME_YIELDED, FRAME_JUMPED };

struct frame {
	struct utile_run_attr run;
	struct instance *instance;
	enum frame_kind kind;
	/* See deadline.h. */
	uint64_t deadline;
	/* The stack pointer before anything was pushed for this call, and after. */
	uintptr_t base_sp, entry_sp;

	/* The host thread's next call out, in any sandbox. */
	struct frame *outer;
	/* The call on the same guest thread, from whose callback this one was made. */
	struct frame *parent;
	bool in_callback;
	/* An inner call has jumped out to this one and ended it, as the registers now say. */
	bool overtaken;

	/* Only while loading. */
	struct files *files;
	/* Only while making a thread: where the registers of one clone() go. */
	struct utile_regs *child;
	/* The C library may be setting up a process or a thread. */
	bool starting;
};

/* The deadline for a call, which ends no later than the one that frame_find() says it is @within. */
uint64_t frame_deadline(const struct instance *instance, const struct frame *within, unsigned int ms);

/* The calling thread's innermost call in @instance, or NULL. */
struct frame *frame_find(const struct instance *instance);

/* Every register starts as zero, so that the host leaves nothing in one. */
void frame_init(struct frame *frame, struct instance *instance, enum frame_kind kind,
		const struct thread *thread, uint64_t deadline);
/* Puts bytes on the stack, where they start at the stack pointer. */
int frame_push(struct frame *frame, const void *bytes, size_t size);
/* Makes @function the next thing to run. */
void frame_aim(struct frame *frame, uintptr_t function);

int frame_run(struct frame *frame);
/*
 * For a thread that is exiting. On ARMv7, C has no unwind tables by default, so a cancellation
 * in a callback can skip every clean-up above it.
 */
void frame_abandon_all(void);
/* Calls one of the guest program's functions. Its result is then frame_result(). */
int frame_call_guest(struct frame *frame, enum guest_entry entry, uintptr_t arg);
/* The same for a function that takes a string. */
int frame_call_with_name(struct frame *frame, enum guest_entry entry, const char *name);

/* As the kernel reads it, without the upper half of a wider register. */
static inline uint32_t frame_syscall(const struct frame *frame)
{
	return (uint32_t)REG_SYSCALL(&frame->run.regs);
}

static inline uintptr_t frame_result(const struct frame *frame)
{
	return REG_ARGS(&frame->run.regs)[0];
}

/* Fails the sandbox for something that no honest library does. */
int frame_forged(struct frame *frame, const char *what) __attribute__((cold));

#endif /* SANDBOX_FRAME_H */
