// SPDX-License-Identifier: MIT
/*
 * A thread has one private stack for each level of nesting. It keeps them from call to
 * call, locked, and the kernel wipes them when the thread ends.
 *
 * Nothing tells us of a longjmp() out of a call. The next call works that out, and must
 * not mistake a stack that a signal handler has interrupted for one that was left.
 */
#include <stdatomic.h>
#include <sys/auxv.h>

#include "call.h"
#include "sanitizer.h"
#include "signals.h"
#include "stack.h"
#include "tls.h"
#include "tracing.h"

#define LEVELS		16
/* The kernel sets addresses aside in multiples of this. What we leave unmapped is the guard. */
#define SIZE_STEP	((size_t)1 << 20)
#define GUARD		((size_t)64 << 10)

struct stack {
	/* 0 if this level has no stack yet, and then no deeper one has. */
	int id;
	char *base;
	size_t size;
	bool common;

	/* The rest is about the call that uses it. These two point into the caller's stack. */
	char *caller;
	char *left_at;
	bool pinned;
	bool opened;
	/* It runs with every signal blocked. */
	bool masked;
	/* A handler may be on an alternate stack that the kernel does not report. */
	bool disarms;
};

static _Thread_local struct {
	/* Levels in use, or left by a jump that has not been noticed. */
	unsigned int depth;
	/* If this changes under a call, a signal handler has made one. */
	unsigned int calls;
	struct stack levels[LEVELS];
} stacks STATIC_TLS;

/* What has to be undone however a call ends. */
struct visit {
	struct stack *stack;
	uint64_t mask;
	bool masked;
	bool was_pinned;
};

struct job {
	void *(*fn)(void *);
	void *arg;
};

static void signal_fence(void)
{
	atomic_signal_fence(memory_order_seq_cst);
}

static bool contains(const struct stack *stack, const char *addr)
{
	return (uintptr_t)addr - (uintptr_t)stack->base < stack->size;
}

/* Looks at the levels before @end. */
static struct stack *stack_at(const char *addr, const struct stack *end)
{
	for (struct stack *stack = stacks.levels; stack < end && stack->id; stack++) {
		if (contains(stack, addr))
			return stack;
	}
	return NULL;
}

static void destroy_from(struct stack *first)
{
	for (struct stack *stack = first; stack < stacks.levels + LEVELS && stack->id; stack++) {
		call_raw(UTILE_OP_KILL, stack->id, 0, 0);
		*stack = (struct stack){ 0 };
	}
}

/*
 * glibc orders frames by address when it cancels a thread or checks a longjmp(), so each
 * stack has to lie below the one before. A thread's own stack is where its variables are.
 */
static uintptr_t ceiling_for(const struct stack *stack)
{
	uintptr_t addr = stack == stacks.levels ? (uintptr_t)&stacks : (uintptr_t)stack[-1].base;

	return addr & ~(SIZE_STEP - 1);
}

static long create(struct stack *stack, size_t size, bool common)
{
	struct utile_map_attr attr = {
		.addr = ceiling_for(stack), .len = size, .prot = PROT_READ | PROT_WRITE,
	};
	long id = call_untraced_raw(common ? UTILE_OP_CREATE_COMMON : UTILE_OP_CREATE_STACK,
				    (uintptr_t)"stack", common);
	long error;

	if (id < 0)
		return id;
	error = call_raw(UTILE_OP_MAP, id, (uintptr_t)&attr, sizeof(attr));
	if (error) {
		call_raw(UTILE_OP_KILL, id, 0, 0);
		return error;
	}
	*stack = (struct stack){
		.id = id, .base = (char *)(uintptr_t)attr.addr, .size = size, .common = common,
	};
	arch_set_hwcap(getauxval(AT_HWCAP));
	return 0;
}

/*
 * Leaves an unlocked stack of at least @size bytes at this level. What the program's own call
 * leaves behind must not be on a common one, which its seccomp filter could not keep locked.
 */
static long provide(struct stack *stack, size_t size, bool common)
{
	uint64_t mask;
	long error;

	if (likely(stack->id && stack->size >= size && (common || !stack->common))) {
		long state = call_raw(UTILE_OP_UNLOCK, stack->id, 0, 0);

		if (likely(state != -ENOENT))
			return state < 0 ? state : 0;
	}
	if (size > SIZE_MAX - GUARD - SIZE_STEP)
		return utile_supported() ? -ENOMEM : -ENOSYS;

	mask = signals_block(SIGNALS_ALL);
	destroy_from(stack);
	error = create(stack, ((size + GUARD + SIZE_STEP - 1) & ~(SIZE_STEP - 1)) - GUARD, common);
	signals_restore(mask);
	return error;
}

/* Ends the use of this level and of any deeper one. */
static void release(const struct stack *first)
{
	const unsigned int level = first - stacks.levels;
	unsigned int depth = stacks.depth > level ? stacks.depth : level + 1;

	while (depth > level) {
		struct stack *stack = &stacks.levels[--depth];
		int id = stack->id;

		/* The next call counts on a private one. */
		if (unlikely(stack->opened)) {
			call_raw(UTILE_OP_CLOSE_STACK, id, 0, 0);
			stack->opened = false;
		}
		/* In this order, so that a jump in between cannot leave it looking interrupted. */
		signal_fence();
		stacks.depth = depth;
		call_raw(UTILE_OP_LOCK, id, 0, 0);
	}
}

/* Whether a jump has left the innermost stack in use. In doubt, it has not. */
static bool was_left(const struct stack *stack, const char *sp, bool on_altstack)
{
	long state;

	if (contains(stack, sp) || stack->pinned)
		return false;
	if (stack->masked)
		return true;
	if (on_altstack)
		return false;
	/* A handler that had interrupted the call would find its stack locked. */
	state = call_raw(UTILE_OP_GET, stack->id, 0, 0);
	if (state == -ENOENT || (state >= 0 && (state & UTILE_STATE_UNLOCKED)))
		return true;
	/* And it would run on that stack, or below the caller if the move was under way. */
	return !stack->disarms && (uintptr_t)sp >= (uintptr_t)stack->caller;
}

/* Finds the next level, and marks it as in use. */
static long claim(struct visit *visit, size_t size, enum stack_use use, char *sp, long altstack)
{
	for (;;) {
		const unsigned int calls = ++stacks.calls;
		unsigned int depth;
		struct stack *stack;
		long error;

		signal_fence();
		depth = stacks.depth;
		while (depth && was_left(&stacks.levels[depth - 1], sp, visit->masked))
			release(&stacks.levels[--depth]);
		if (depth == LEVELS)
			return -ELOOP;

		stack = &stacks.levels[depth];
		error = provide(stack, size, use == STACK_COMMON);
		if (error)
			return error;
		stack->caller = sp;
		stack->pinned = use == STACK_PINNED;
		stack->masked = visit->masked;
		stack->disarms = altstack & UTILE_ALTSTACK_DISARMS;
		signal_fence();
		stacks.depth = depth + 1;
		signal_fence();
		if (likely(stacks.calls == calls)) {
			visit->stack = stack;
			return 0;
		}
		release(stack);
	}
}

/* After a return, arch_call_on_stack() clears them. An exception goes past it. */
static void clear_registers(const bool *unwinding)
{
	if (*unwinding)
		arch_clear_registers();
}

/* The first frame on a private stack, and so the last that an exception passes. */
static void *run_job(void *arg)
{
	bool unwinding __attribute__((cleanup(clear_registers))) = true;
	const struct job *job = arg;
	void *result = job->fn(job->arg);

	/* NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): the cleanup reads it */
	unwinding = false;
	return result;
}

static void end_private(const struct visit *visit)
{
	if (visit->stack)
		release(visit->stack);
	if (visit->masked)
		signals_restore(visit->mask);
}

long stack_run_private(void *(*fn)(void *), void *arg, size_t size, enum stack_use use,
		       void **result)
{
	struct visit visit __attribute__((cleanup(end_private))) = { 0 };
	struct job job = { fn, arg };
	const long altstack = call_raw(UTILE_OP_GET_ALTSTACK, 0, 0, 0);
	struct stack *stack;
	long error;

	if (unlikely(altstack < 0))
		return altstack;

	/*
	 * Once we are off the alternate stack, the kernel would take it to be free and put
	 * the next signal's frame on top of our caller's.
	 */
	if (unlikely(altstack & UTILE_ALTSTACK_ON)) {
		visit.mask = signals_block(SIGNALS_ALL);
		visit.masked = true;
	}

	error = claim(&visit, size, use, __builtin_frame_address(0), altstack);
	if (error)
		return error;
	stack = visit.stack;
	if (unlikely(has_sanitizer()))
		*result = sanitizer_call_on_stack(run_job, &job, stack->base, stack->size,
						  &stack->left_at);
	else
		*result = arch_call_on_stack(run_job, &job, stack->base + stack->size,
					     &stack->left_at);
	return 0;
}

void stack_destroy_idle(void)
{
	const uint64_t mask = signals_block(SIGNALS_ALL);

	/* As a call would, in case a handler has interrupted one that was choosing its stack. */
	stacks.calls++;
	destroy_from(&stacks.levels[stacks.depth]);
	signals_restore(mask);
}

long stack_open(int id)
{
	for (struct stack *stack = stacks.levels; stack < stacks.levels + stacks.depth; stack++) {
		if (stack->id == id)
			stack->opened = true;
	}
	return call_raw(UTILE_OP_OPEN_STACK, id, 0, 0);
}

int stack_current(void)
{
	const struct stack *stack = stack_at(__builtin_frame_address(0), stacks.levels + LEVELS);

	return stack ? stack->id : 0;
}

/* The free end of the last ordinary stack that the thread was on before @stack. */
static char *ordinary_top(const struct stack *stack)
{
	const struct stack *outer;

	while ((outer = stack_at(stack->left_at, stack)))
		stack = outer;
	return stack->left_at;
}

static void end_ordinary(const struct visit *visit)
{
	visit->stack->pinned = visit->was_pinned;
	signals_restore(visit->mask);
}

static void *run_ordinary_from(struct stack *stack, void *(*fn)(void *), void *arg)
{
	/* The program's handlers expect a private stack, and may jump. */
	const struct visit visit __attribute__((cleanup(end_ordinary))) = {
		.stack = stack,
		.mask = signals_block(~(SIGNALS_OF_LIBC | SIGNALS_OF_FAULTS)),
		.was_pinned = stack->pinned,
	};
	char *left_at;

	/* A call that @fn makes must not take this for a jump. */
	visit.stack->pinned = true;
	return arch_call_on_stack(fn, arg, ordinary_top(stack), &left_at);
}

void *stack_run_ordinary(void *(*fn)(void *), void *arg)
{
	struct stack *stack = stack_at(__builtin_frame_address(0), stacks.levels + LEVELS);

	return stack ? run_ordinary_from(stack, fn, arg) : fn(arg);
}
