/* SPDX-License-Identifier: Apache-2.0 */
#ifndef OSSL_CRYPTO_TILE_LOCAL_H
#define OSSL_CRYPTO_TILE_LOCAL_H
#pragma once

#include <utile-policy.h>
#include "internal/tile.h"

#pragma GCC visibility push(hidden)

/* Set before main() runs, or while the library is loaded, and never again. */
extern const struct utile_policy *ossl_tile_policy;

/* Whether the policy protects keys or sessions. */
int ossl_tile_enabled(void);
void ossl_tile_log(const char *format, ...)
    __attribute__((format(printf, 1, 2)));

/* export.c */

/* In place of a type's name, for one number of a legacy structure */
#define OSSL_TILE_LEGACY_VALUE "a value in a legacy structure"

int ossl_tile_denies_export(void);
/* Applies the export policy to a key of the type that |names| starts with. */
int ossl_tile_export_key(const char *names);
/* The same for a key that is in ordinary memory, and cannot be moved. */
int ossl_tile_may_stay_outside(const char *type);
/* Until ossl_tile_forget_outside().  It does nothing if keys are not protected. */
void ossl_tile_count_outside(const void *owner);
int ossl_tile_is_private_name(const char *name);

/* The callback by which a key moves to a legacy structure, which is no export */
OSSL_CALLBACK ossl_tile_fill_legacy;
int ossl_tile_is_proxy(OSSL_TILE_FN *fn);

/* Speeds up the frees in an unlocked, empty tile that will never be killed. */
int ossl_tile_anchor(int id);
/* Speeds up a tile that will have many blocks, if memory allows. */
void ossl_tile_make_room(int id);

/* Returns the frame in which this thread has a tile unlocked, or NULL. */
const OSSL_TILE_FRAME *ossl_tile_find_open(int id);
/* Unlocks a tile unless it is open.  Frames close in the reverse order. */
int ossl_tile_open(OSSL_TILE_FRAME *frame, OSSL_TILE *tile);
void ossl_tile_close(const OSSL_TILE_FRAME *frame);
void ossl_tile_raise(const char *what);

typedef struct {
    OSSL_TILE_FN *fn;
    uintptr_t args[OSSL_TILE_MAX_ARGS];
} OSSL_TILE_JOB;

/* Runs a job in a bracket or, if |tile| is NULL, with nothing routed. */
uintptr_t ossl_tile_run(OSSL_TILE *tile, unsigned int mode,
    const OSSL_TILE_JOB *job);

#pragma GCC visibility pop

#endif
