// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <utile.h>

#include "callback.h"
#include "deadline.h"
#include "error.h"
#include "names.h"
#include "syscalls.h"

#define STACK_ALIGN(sp)	((sp) & ~(2 * sizeof(word_t) - 1))
#define NAME_SIZE_MAX	4096U

/* Not an outcome: the sandbox is to run on. */
#define GO_ON		INT_MAX

#define ABANDONED	"a thread left in the middle of a call"

/* The calling thread's calls under way. */
static _Thread_local struct calls {
	struct frame *innermost;
	unsigned int depth;
	/* What is needed of each if the thread exits, and takes the frames with it. */
	struct visit {
		struct instance *instance;
		bool has_reference;
	} visits[UTILE_SANDBOX_DEPTH_MAX];
} calls;

struct frame *frame_find(const struct instance *instance)
{
	struct frame *frame = calls.innermost;

	while (frame && frame->instance != instance)
		frame = frame->outer;
	return frame;
}

uint64_t frame_deadline(const struct instance *instance, const struct frame *within, unsigned int ms)
{
	const uint64_t own = deadline_in(ms ? ms : instance->sandbox->config.time_limit_ms);
	const uint64_t outer = within ? within->deadline : 0;

	return outer && (!own || outer < own) ? outer : own;
}

void frame_init(struct frame *frame, struct instance *instance, enum frame_kind kind,
		const struct thread *thread, uint64_t deadline)
{
	memset(frame, 0, sizeof(*frame));
	frame->instance = instance;
	frame->kind = kind;
	frame->deadline = deadline;
	frame->run.shared = instance->sandbox->shared.tile;
	frame->run.regs.tls = thread->tls;
	REG_SP(&frame->run.regs) = frame->base_sp = STACK_ALIGN(thread->sp);
}

int frame_forged(struct frame *frame, const char *what)
{
	return instance_fail(frame->instance,
			     CAUSE(UTILE_SANDBOX_PROTOCOL, .pc = REG_PC(&frame->run.regs)), "%s",
			     what);
}

int frame_push(struct frame *frame, const void *bytes, size_t size)
{
	word_t *sp = &REG_SP(&frame->run.regs);

	*sp = STACK_ALIGN(*sp - size);
	if (kernel_copy_in(frame->instance->id, *sp, bytes, size) == 0)
		return 0;
	if (errno == EFAULT || errno == ENOENT)
		return frame_forged(frame, "no stack is left for a call's arguments");
	return error_from_errno("cannot pass arguments to sandbox %s",
				frame->instance->sandbox->config.name);
}

void frame_aim(struct frame *frame, uintptr_t function)
{
	struct utile_regs *regs = &frame->run.regs;

	frame->entry_sp = REG_SP(regs);
	REG_LR(regs) = frame->instance->entries[GUEST_RETURN];
	machine_jump(regs, function);
}

static int on_return(struct frame *frame, bool jumped)
{
	const uintptr_t sp = REG_SP(&frame->run.regs);

	if (frame->parent && sp > frame->base_sp) {
		/* The host's callback has yet to return. Then the outer call sees this. */
		frame->parent->run.regs = frame->run.regs;
		frame->parent->overtaken = true;
		return FRAME_JUMPED;
	}
	if (jumped && frame->kind >= FRAME_EXPORT)
		return FRAME_JUMPED;
	if (!jumped && (sp == frame->entry_sp || frame->kind == FRAME_START))
		return FRAME_RETURNED;
	return frame_forged(frame, "a return that matches no call");
}

static int __attribute__((cold, noinline)) on_abort(struct frame *frame)
{
	const word_t *r = REG_ARGS(&frame->run.regs);
	char message[256] = "";

	if (r[0])
		kernel_copy_string(frame->instance->id, message, r[0], sizeof(message));
	return instance_fail(frame->instance,
			     CAUSE(UTILE_SANDBOX_ABORT, .pc = arch_code_address(r[1])),
			     "aborted%s%s", message[0] ? ": " : "", message);
}

static int __attribute__((noinline)) on_syscall(struct frame *frame)
{
	struct instance *instance = frame->instance;
	word_t *r = REG_ARGS(&frame->run.regs);
	const uint32_t number = frame_syscall(frame);
	const uintptr_t pc = REG_PC(&frame->run.regs);
	answer_t answer;

	if (number == SYS_exit || number == SYS_exit_group)
		return instance_fail(instance, CAUSE(UTILE_SANDBOX_EXIT, .status = r[0], .pc = pc),
				     "exited with status %d", (int)r[0]);
	answer = syscalls_answer(frame);
	if (answer != REFUSED) {
		r[0] = (word_t)answer;
		return GO_ON;
	}
	kernel_op(UTILE_OP_REPORT, instance->id, number, pc);
	return instance_fail(instance, CAUSE(UTILE_SANDBOX_SYSCALL, .syscall = number, .pc = pc),
			     "forbidden system call %s", syscall_name((int)number).text);
}

static int on_trap(struct frame *frame)
{
	switch (frame_syscall(frame)) {
	case TRAP_CALLBACK:
		if (callback_dispatch(frame))
			return -1;
		if (!frame->overtaken)
			return GO_ON;
		return on_return(frame, frame_syscall(frame) == TRAP_JUMP);
	case TRAP_RETURN:
	case TRAP_JUMP:
		return on_return(frame, frame_syscall(frame) == TRAP_JUMP);
	case TRAP_YIELD:
		if (frame->kind == FRAME_COROUTINE)
			return FRAME_YIELDED;
		return frame_forged(frame, "a yield outside a coroutine");
	case TRAP_ABORT:
		return on_abort(frame);
	default:
		return on_syscall(frame);
	}
}

/* For a fault or an error. Until the sandbox has @run, an error leaves it as it was. */
static int __attribute__((cold, noinline)) on_stop(struct frame *frame, int exit, bool run)
{
	const struct utile_run_attr *attr = &frame->run;
	const uintptr_t pc = REG_PC(&attr->regs), address = attr->addr;
	struct instance *instance = frame->instance;

	if (exit == UTILE_EXIT_FAULT)
		return instance_fail(instance,
				     CAUSE(UTILE_SANDBOX_FAULT, .signal = attr->signal,
					   .code = attr->code, .address = address, .pc = pc),
				     "%s at address %#" PRIxPTR, strsignal(attr->signal), address);
	if (exit >= 0 || run || errno == ENOENT || errno == ECANCELED)
		return instance_fail(instance, CAUSE(UTILE_SANDBOX_STOPPED), "cannot go on: %s",
				     exit < 0 ? strerror(errno) : "the kernel's reason is unknown");
	return error_from_errno("cannot enter sandbox %s", instance->sandbox->config.name);
}

static int __attribute__((cold, noinline)) on_timeout(struct frame *frame)
{
	return instance_fail(frame->instance,
			     CAUSE(UTILE_SANDBOX_TIMEOUT, .pc = REG_PC(&frame->run.regs)),
			     "out of time");
}

static int enter(struct frame *frame)
{
	const int id = frame->instance->id;
	int exit;

	frame->run.deadline_ns = deadline_for_kernel(frame->deadline);
	arch_before_gate();
	exit = kernel_op(UTILE_OP_RUN, id, (uintptr_t)&frame->run, sizeof(frame->run));
	if (unlikely(exit < 0) && errno == EACCES && utile_unlock(frame->run.shared) == 0)
		exit = kernel_op(UTILE_OP_RUN, id, (uintptr_t)&frame->run, sizeof(frame->run));
	return exit;
}

static int run_to_end(struct frame *frame)
{
	for (bool run = false;; run = true) {
		const int exit = enter(frame);

		if (unlikely(exit != UTILE_EXIT_SYSCALL && exit != UTILE_EXIT_INTERRUPT &&
			     exit != UTILE_EXIT_DEADLINE))
			return on_stop(frame, exit, run);

		/* After these exits, that field holds the length of the run. */
		if (frame->deadline)
			deadline_count_run(frame->run.addr);
		if (likely(exit == UTILE_EXIT_SYSCALL)) {
			const int outcome = on_trap(frame);

			if (outcome != GO_ON)
				return outcome;
		}
		/* The kernel's deadline comes too early if the process was stopped on its way in. */
		if (deadline_has_passed(frame->deadline, exit == UTILE_EXIT_INTERRUPT))
			return on_timeout(frame);
	}
}

static void leave(struct calls *mine, struct frame *frame)
{
	mine->innermost = frame->outer;
	mine->depth--;
}

/* A cancellation or an exception has left the library in the middle of something. */
static void abandon(struct frame **frame)
{
	if (likely(!*frame))
		return;
	leave(&calls, *frame);
	instance_stop((*frame)->instance, ABANDONED);
}

void frame_abandon_all(void)
{
	calls.innermost = NULL;
	while (calls.depth) {
		const struct visit visit = calls.visits[--calls.depth];

		instance_stop(visit.instance, ABANDONED);
		if (visit.has_reference)
			instance_put(visit.instance);
	}
}

int frame_run(struct frame *frame)
{
	struct frame *unfinished __attribute__((cleanup(abandon))) = NULL;
	struct calls *mine = TLS_ADDRESS(calls);
	int outcome;

	if (mine->depth == UTILE_SANDBOX_DEPTH_MAX)
		return error_set(ELOOP, "calls into sandboxes are nested %d deep",
				 UTILE_SANDBOX_DEPTH_MAX);

	/* A coroutine keeps its own reference. */
	mine->visits[mine->depth++] =
		(struct visit){ frame->instance, frame->kind != FRAME_COROUTINE };
	frame->outer = mine->innermost;
	mine->innermost = unfinished = frame;
	outcome = run_to_end(unfinished);
	unfinished = NULL;
	leave(mine, frame);
	return outcome;
}

int frame_call_guest(struct frame *frame, enum guest_entry entry, uintptr_t arg)
{
	int outcome;

	REG_ARGS(&frame->run.regs)[0] = arg;
	frame_aim(frame, frame->instance->entries[entry]);
	outcome = frame_run(frame);
	if (outcome > FRAME_RETURNED)
		return frame_forged(frame, "a jump out of the C library");
	return outcome;
}

int frame_call_with_name(struct frame *frame, enum guest_entry entry, const char *name)
{
	const size_t size = strlen(name) + 1;

	if (size > NAME_SIZE_MAX)
		return error_set(ENAMETOOLONG, "a symbol's name is over %u bytes long",
				 NAME_SIZE_MAX - 1);
	if (frame_push(frame, name, size))
		return -1;
	return frame_call_guest(frame, entry, REG_SP(&frame->run.regs));
}
