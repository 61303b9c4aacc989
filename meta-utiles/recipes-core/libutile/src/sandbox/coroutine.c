// SPDX-License-Identifier: MIT
/* Calls that yield. The host keeps their registers, so a yield is only a run that it puts off. */
#include <stdlib.h>

#include "call.h"
#include "error.h"
#include "threads.h"

struct utile_sandbox_coroutine {
	struct frame frame;
	struct thread *thread;
	const struct export *export;
	unsigned int forks;
	atomic_bool running;
	enum { NEW, YIELDED, OVER } state;
};

struct utile_sandbox_coroutine *utile_sandbox_beginv(struct utile_sandbox *sandbox,
						     const char *name,
						     const struct utile_sandbox_arg *args)
{
	const struct export *export = config_find_export(&sandbox->config, name);
	struct instance *instance INSTANCE_REF = export ? sandbox_instance(sandbox) : NULL;
	struct thread *thread = instance ? threads_reserve(instance) : NULL;
	struct utile_sandbox_coroutine *coroutine;

	if (!thread)
		return NULL;
	coroutine = calloc(1, sizeof(*coroutine));
	if (!coroutine) {
		threads_release(instance, thread);
		error_set(ENOMEM, "no memory for a coroutine");
		return NULL;
	}
	coroutine->thread = thread;
	coroutine->export = export;
	coroutine->forks = sandbox->forks;
	instance_get(instance);
	frame_init(&coroutine->frame, instance, FRAME_COROUTINE, thread, 0);
	if (call_prepare(&coroutine->frame, export, args) == 0)
		return coroutine;
	utile_sandbox_end(coroutine);
	return NULL;
}

static int resume(struct utile_sandbox_coroutine *coroutine, long value,
		  union utile_sandbox_value *result)
{
	struct frame *frame = &coroutine->frame;
	int outcome;

	if (frame->instance->failed)
		return error_from_failure(&frame->instance->failure);
	if (sandbox_check_process(frame->instance->sandbox) || threads_watch_caller())
		return -1;
	if (coroutine->state == OVER)
		return error_set(EINVAL, "the coroutine %s is over", coroutine->export->name);
	if (coroutine->state == YIELDED)
		REG_ARGS(&frame->run.regs)[0] = value;
	frame->deadline = frame_deadline(frame->instance, frame_find(frame->instance), 0);

	outcome = frame_run(frame);
	if (outcome < 0)
		return -1;
	coroutine->state = outcome == FRAME_YIELDED ? YIELDED : OVER;
	if (coroutine->state == OVER)
		return call_finish(frame, coroutine->export, outcome, result);
	if (result)
		*result = (union utile_sandbox_value){ .uq = frame_result(frame) };
	return 1;
}

int utile_sandbox_resume(struct utile_sandbox_coroutine *coroutine, long value,
			 union utile_sandbox_value *result)
{
	int ret;

	if (atomic_exchange(&coroutine->running, true))
		return error_set(EBUSY, "the coroutine is running already");
	ret = resume(coroutine, value, result);
	coroutine->running = false;
	return ret;
}

void utile_sandbox_end(struct utile_sandbox_coroutine *coroutine)
{
	if (!coroutine)
		return;
	if (coroutine->forks == sandbox_forks()) {
		threads_release(coroutine->frame.instance, coroutine->thread);
		instance_put(coroutine->frame.instance);
	}
	free(coroutine);
}
