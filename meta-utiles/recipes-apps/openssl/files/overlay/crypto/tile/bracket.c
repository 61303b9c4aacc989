/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Brackets.  Only this library unlocks its tiles, so it knows which are open,
 * and a nested bracket costs no system call.
 */
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <utile.h>
#include <openssl/err.h>
#include "internal/tile_legacy.h"
#include "tile_local.h"

__thread OSSL_TILE_STATE ossl_tile_state __attribute__((tls_model("initial-exec")));

/* The caller removes the arguments, so a function may be given too many. */
typedef uintptr_t ANY_FN(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
    uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

void ossl_tile_raise(const char *what)
{
    ERR_raise_data(ERR_LIB_CRYPTO, ERR_R_OPERATION_FAIL, "utiles: cannot %s: %s",
        what, strerror(errno));
}

const OSSL_TILE_FRAME *ossl_tile_find_open(int id)
{
    const OSSL_TILE_FRAME *frame = ossl_tile_state.open;

    while (frame != NULL && frame->tile->id != id)
        frame = frame->outer;
    return frame;
}

int ossl_tile_open(OSSL_TILE_FRAME *frame, OSSL_TILE *tile)
{
    frame->tile = NULL;
    if (tile == NULL || ossl_tile_find_open(tile->id) != NULL)
        return 1;
    if (utile_enter(tile->id) < 0) {
        ossl_tile_raise("unlock a tile");
        return 0;
    }
    frame->tile = tile;
    frame->outer = ossl_tile_state.open;
    ossl_tile_state.open = frame;
    return 1;
}

void ossl_tile_close(const OSSL_TILE_FRAME *frame)
{
    if (frame->tile == NULL)
        return;
    ossl_tile_state.open = frame->outer;
    utile_lock(frame->tile->id);
}

static void *invoke(void *arg)
{
    const OSSL_TILE_JOB *job = arg;
    const uintptr_t *a = job->args;

    return (void *)((ANY_FN *)job->fn)(a[0], a[1], a[2], a[3], a[4], a[5], a[6],
        a[7], a[8], a[9]);
}

static OSSL_TILE *companion(unsigned int mode)
{
    return (mode & OSSL_TILE_WITH_SESSIONS) != 0
        ? ossl_tile_shared(OSSL_TILE_SESSIONS)
        : NULL;
}

uintptr_t ossl_tile_run(OSSL_TILE *tile, unsigned int mode,
    const OSSL_TILE_JOB *job)
{
    OSSL_TILE_STATE *state = &ossl_tile_state;
    OSSL_TILE *home = state->home;
    unsigned int routes = state->routes;
    OSSL_TILE_FRAME first, second;
    void *result = NULL;

    /* As for a peer's key, or a generator's lock */
    if (tile == NULL && mode == 0 && routes == 0)
        return (uintptr_t)invoke((void *)job);

    if (!ossl_tile_open(&first, tile))
        return 0;
    if (ossl_tile_open(&second, companion(mode))) {
        if (tile != NULL)
            state->home = tile;
        state->routes = tile != NULL ? mode & OSSL_TILE_ROUTE_ALL : 0;

        if ((mode & OSSL_TILE_STACK) == 0 || state->on_stack) {
            result = invoke((void *)job);
        } else {
            state->on_stack = 1;
            if (utile_call_common(invoke, (void *)job, 0, &result) < 0)
                ossl_tile_raise("run on a private stack");
            state->on_stack = 0;
        }

        state->home = home;
        state->routes = routes;
        ossl_tile_close(&second);
    }
    ossl_tile_close(&first);
    return (uintptr_t)result;
}

static ossl_inline void pack(OSSL_TILE_JOB *job, int nargs, va_list args)
{
    for (int i = 0; i < nargs; i++)
        job->args[i] = va_arg(args, uintptr_t);
}

uintptr_t ossl_tile_call(OSSL_TILE *tile, unsigned int mode, OSSL_TILE_FN *fn,
    int nargs, ...)
{
    OSSL_TILE_JOB job = { fn, { 0 } };
    va_list args;

    va_start(args, nargs);
    pack(&job, nargs, args);
    va_end(args);
    return ossl_tile_run(tile, mode, &job);
}

static int invoke_into(uintptr_t *result, OSSL_TILE_JOB *job)
{
    *result = (uintptr_t)invoke(job);
    return 1;
}

int ossl_tile_try(uintptr_t *result, OSSL_TILE *tile, OSSL_TILE_FN *fn,
    int nargs, ...)
{
    OSSL_TILE_JOB job = { fn, { 0 } };
    va_list args;

    va_start(args, nargs);
    pack(&job, nargs, args);
    va_end(args);
    return OSSL_TILE_CALL(tile, OSSL_TILE_STACK | OSSL_TILE_ROUTE_ALL,
        invoke_into, result, &job);
}

int ossl_tile_needs_bracket(const OSSL_TILE *tile, unsigned int mode)
{
    const OSSL_TILE_STATE *state = &ossl_tile_state;
    const OSSL_TILE *other;

    if (state->home != tile || state->routes != (mode & OSSL_TILE_ROUTE_ALL)
        || ((mode & OSSL_TILE_STACK) != 0 && !state->on_stack))
        return 1;
    other = companion(mode);
    return other != NULL && ossl_tile_find_open(other->id) == NULL;
}

OSSL_TILE_STATE ossl_tile_suspend(void)
{
    OSSL_TILE_STATE saved = ossl_tile_state;

    ossl_tile_state.home = NULL;
    ossl_tile_state.routes = 0;
    return saved;
}

OSSL_TILE_STATE ossl_tile_step_outside(void)
{
    OSSL_TILE_STATE saved = ossl_tile_suspend();

    for (const OSSL_TILE_FRAME *frame = saved.open; frame != NULL; frame = frame->outer)
        utile_lock(frame->tile->id);
    ossl_tile_state.open = NULL;
    return saved;
}

void ossl_tile_resume(const OSSL_TILE_STATE *state)
{
    /* Should the thread have lost its rights, its next access is a violation. */
    if (ossl_tile_state.open != state->open)
        for (const OSSL_TILE_FRAME *frame = state->open; frame != NULL; frame = frame->outer)
            utile_unlock(frame->tile->id);
    ossl_tile_state = *state;
}
