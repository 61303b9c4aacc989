/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The way from a proxy to the provider's function.  A handle says which tiles
 * an object needs; one that needs none, such as a peer's key, opens none.
 */
#include <stdlib.h>
#include <string.h>
#include <utile.h>
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include "proxy.h"

static int add_other(PROXY_HANDLE *handle, OSSL_TILE *tile)
{
    PROXY_LINK *link;

    if (tile == NULL || tile == handle->tile)
        return 1;
    for (link = handle->others; link != NULL; link = link->next)
        if (link->tile == tile)
            return 1;
    if ((link = malloc(sizeof(*link))) == NULL)
        return 0;
    *link = (PROXY_LINK) { ossl_tile_up_ref(tile), handle->others };
    handle->others = link;
    return 1;
}

/* A context lives in the tile of its first private key. */
static int refer_to(PROXY_HANDLE *context, const PROXY_HANDLE *key, int may_move_in)
{
    if (context->tile != NULL || !may_move_in)
        return add_other(context, key->tile);
    context->tile = ossl_tile_up_ref(key->tile);
    return 1;
}

static void free_handle(PROXY_HANDLE *handle)
{
    while (handle->others != NULL) {
        PROXY_LINK *link = handle->others;

        handle->others = link->next;
        ossl_tile_release(link->tile);
        free(link);
    }
    if (handle->counted)
        utile_tally(UTILE_TALLY_KEYS, -1);
    ossl_tile_release(handle->tile);
    free(handle);
}

uintptr_t ossl_tile_proxy_enter(const PROXY *proxy, const uintptr_t *args)
{
    const PROXY_RULE *rule = proxy->rule;
    PROXY_CALL call;

    call.proxy = proxy;
    call.job.fn = proxy->function;
    call.self = NULL;
    call.source = NULL;
    call.mode = proxy->mode;

    memcpy(call.job.args, args, PROXY_MAX_ARGS * sizeof(*args));
    for (size_t i = 0; rule->args[i] != '\0'; i++) {
        PROXY_HANDLE *handle = (PROXY_HANDLE *)args[i];

        if (rule->args[i] == '.' || handle == NULL)
            continue;
        call.job.args[i] = (uintptr_t)handle->object;
        if (rule->args[i] == 's')
            call.self = handle;
        else if (rule->args[i] == 'r')
            call.source = handle->tile;
        else if (call.self != NULL && !refer_to(call.self, handle, rule->args[i] == 'k'))
            return 0;
    }
    call.tile = call.self != NULL ? call.self->tile : NULL;

    return rule->handler != NULL ? rule->handler(&call) : ossl_tile_proxy_forward(&call);
}

static uintptr_t run_with(const PROXY_CALL *call, const PROXY_LINK *link)
{
    OSSL_TILE_FRAME frame;
    uintptr_t result;

    if (link == NULL)
        return ossl_tile_run(call->tile, call->mode, &call->job);
    if (!ossl_tile_open(&frame, link->tile))
        return 0;
    result = run_with(call, link->next);
    ossl_tile_close(&frame);
    return result;
}

uintptr_t ossl_tile_proxy_forward(PROXY_CALL *call)
{
    PROXY_LINK source = { call->source, call->self != NULL ? call->self->others : NULL };
    const PROXY_LINK *links = source.tile != NULL ? &source : source.next;

    if (call->tile == NULL && links == NULL)
        call->mode = 0;
    return run_with(call, links);
}

uintptr_t ossl_tile_proxy_construct(PROXY_CALL *call, OSSL_TILE *tile)
{
    PROXY_HANDLE *handle = malloc(sizeof(*handle));

    if (handle == NULL) {
        ossl_tile_release(tile);
        return 0;
    }
    *handle = (PROXY_HANDLE) { .tile = tile };
    call->tile = tile;
    if ((handle->object = (void *)ossl_tile_proxy_forward(call)) == NULL) {
        free_handle(handle);
        return 0;
    }
    return (uintptr_t)handle;
}

uintptr_t ossl_tile_proxy_new(PROXY_CALL *call)
{
    return ossl_tile_proxy_construct(call, NULL);
}

uintptr_t ossl_tile_proxy_dup(PROXY_CALL *call)
{
    PROXY_HANDLE *copy;
    int ok = 1;

    if (call->self == NULL || (copy = malloc(sizeof(*copy))) == NULL)
        return 0;
    *copy = (PROXY_HANDLE) { .tile = ossl_tile_up_ref(call->tile) };
    for (const PROXY_LINK *link = call->self->others; ok && link != NULL; link = link->next)
        ok = add_other(copy, link->tile);
    if (!ok || (copy->object = (void *)ossl_tile_proxy_forward(call)) == NULL) {
        free_handle(copy);
        return 0;
    }
    return (uintptr_t)copy;
}

uintptr_t ossl_tile_proxy_free(PROXY_CALL *call)
{
    ossl_tile_proxy_forward(call);
    if (call->self != NULL)
        free_handle(call->self);
    return 0;
}

/* Generators are all in one tile, so they need no handles. */
uintptr_t ossl_tile_proxy_random(PROXY_CALL *call)
{
    return ossl_tile_run(ossl_tile_shared(OSSL_TILE_RANDOM), call->mode, &call->job);
}

/* Each request for random bytes asks for these two, which are outside the tile. */
uintptr_t ossl_tile_proxy_random_get_params(PROXY_CALL *call)
{
    OSSL_PARAM *params = (OSSL_PARAM *)call->job.args[1];

    if (params != NULL && params[0].key != NULL && params[1].key == NULL
        && (strcmp(params[0].key, OSSL_RAND_PARAM_MAX_REQUEST) == 0
            || strcmp(params[0].key, OSSL_DRBG_PARAM_RESEED_COUNTER) == 0))
        return ((OSSL_FUNC_rand_get_ctx_params_fn *)call->job.fn)((void *)call->job.args[0],
            params);
    return ossl_tile_proxy_random(call);
}
