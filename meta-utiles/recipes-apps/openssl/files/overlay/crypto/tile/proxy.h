/* SPDX-License-Identifier: Apache-2.0 */
#ifndef OSSL_CRYPTO_TILE_PROXY_H
#define OSSL_CRYPTO_TILE_PROXY_H
#pragma once

#include <openssl/core_dispatch.h>
#include "tile_local.h"

#pragma GCC visibility push(hidden)

#define PROXY_FULL (OSSL_TILE_STACK | OSSL_TILE_ROUTE_ALL)
/* For a function that computes nothing from a secret. */
#define PROXY_LIGHT OSSL_TILE_ROUTE_ALL
/* For a step before signing, which is one or the other by its algorithm. */
#define PROXY_PREPARES 0

/* No provider function has more.  A proxy passes on this many words. */
#define PROXY_MAX_ARGS 8

typedef struct proxy_link_st {
    OSSL_TILE *tile;
    struct proxy_link_st *next;
} PROXY_LINK;

/* What the core gets in place of a provider's key or context. */
typedef struct {
    void *object;
    /* Where the object allocates.  NULL until it has to do with a secret. */
    OSSL_TILE *tile;
    /* The tiles of other keys to which a context may refer */
    PROXY_LINK *others;
    /* Set in a key that is still as its constructor left it */
    void *provctx;
    /* It is a private key, and is in the count of those. */
    int counted;
} PROXY_HANDLE;

typedef struct proxy_call_st PROXY_CALL;
typedef uintptr_t PROXY_HANDLER(PROXY_CALL *call);

/* How to call one provider function. */
typedef struct {
    int function_id;
    /*-
     * A letter for each argument, up to the last that is a handle:
     *   s  the key or context itself
     *   k  the key with which that context will work
     *   o  another key to which it will refer
     *   r  a key that only this call reads
     *   .  anything else
     */
    const char *args;
    unsigned int mode;
    /* NULL if the function is only called */
    PROXY_HANDLER *handler;
} PROXY_RULE;

typedef struct {
    OSSL_TILE_FN *function;
    const PROXY_RULE *rule;
    const OSSL_ALGORITHM *algorithm;
    unsigned int mode;
} PROXY;

struct proxy_call_st {
    const PROXY *proxy;
    /* With the provider's objects in place of their handles */
    OSSL_TILE_JOB job;
    PROXY_HANDLE *self;
    /* The bracket, which a handler may change */
    OSSL_TILE *tile;
    unsigned int mode;
    /* A tile that the call only reads */
    OSSL_TILE *source;
};

/* proxy_rules.c.  The list ends with an id of 0. */
const PROXY_RULE *ossl_tile_proxy_rules(int operation_id);

/* handle.c */
uintptr_t ossl_tile_proxy_enter(const PROXY *proxy, const uintptr_t *args);
uintptr_t ossl_tile_proxy_forward(PROXY_CALL *call);
/* Calls a constructor in |tile|, whose reference goes to the new handle. */
uintptr_t ossl_tile_proxy_construct(PROXY_CALL *call, OSSL_TILE *tile);
PROXY_HANDLER ossl_tile_proxy_new, ossl_tile_proxy_dup, ossl_tile_proxy_free;
PROXY_HANDLER ossl_tile_proxy_random, ossl_tile_proxy_random_get_params;

/* proxy_keys.c */
PROXY_HANDLER ossl_tile_key_new, ossl_tile_key_dup, ossl_tile_key_load;
PROXY_HANDLER ossl_tile_key_gen_init, ossl_tile_key_gen;
PROXY_HANDLER ossl_tile_key_import, ossl_tile_key_import_object;
PROXY_HANDLER ossl_tile_key_export, ossl_tile_key_get_params;
PROXY_HANDLER ossl_tile_key_encode, ossl_tile_key_decode;
PROXY_HANDLER ossl_tile_key_export_object;
PROXY_HANDLER ossl_tile_key_encapsulate, ossl_tile_key_encrypt;

#pragma GCC visibility pop

#endif
