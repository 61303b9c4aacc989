/* SPDX-License-Identifier: Apache-2.0 */
/* The program's policy, and the tiles that it asks for. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>
#include <utile.h>
#include "tile_local.h"

/* Idle tiles of each kind.  A fork copies them, so there are not many. */
#define POOL_SIZE 64

const struct utile_policy *ossl_tile_policy;

static struct kind {
    const char *shared_name;
    const char *own_name;
    OSSL_TILE shared;
    /* Each key or connection gets a tile of its own. */
    int separate;
    unsigned long fallbacks;
    /* Changed by atomic exchanges alone, so a fork finds no mutex held. */
    OSSL_TILE *pool[POOL_SIZE];
} kinds[OSSL_TILE_KINDS];

static const OSSL_TILE_API api = {
    .needs_bracket = ossl_tile_needs_bracket,
    .call = ossl_tile_call,
    .suspend = ossl_tile_suspend,
    .step_outside = ossl_tile_step_outside,
    .resume = ossl_tile_resume,
    .shared = ossl_tile_shared,
    .acquire = ossl_tile_acquire,
    .acquire_home = ossl_tile_acquire_home,
    .release = ossl_tile_release,
    .zalloc = ossl_tile_zalloc,
    .may_export = ossl_tile_may_export,
};

void ossl_tile_log(const char *format, ...)
{
    char text[256];
    int saved = errno;
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    syslog(LOG_AUTHPRIV | LOG_WARNING, "utiles: openssl: %s", text);
    errno = saved;
}

/* Any thread may unlock it, in a forked child and under a later seccomp filter too. */
static int create(OSSL_TILE *tile, OSSL_TILE_KIND kind, const char *name,
    int pooled)
{
    int id = utile_create_common(name);

    if (id < 0)
        return 0;
    if ((!pooled && !ossl_tile_anchor(id)) || utile_lock(id) < 0) {
        int error = errno;

        utile_kill(id);
        errno = error;
        return 0;
    }
    *tile = (OSSL_TILE) { .api = &api, .id = id, .kind = kind, .pooled = pooled };
    return 1;
}

static void *nothing(void *arg)
{
    return arg;
}

static void create_shared(OSSL_TILE_KIND kind, const char *name)
{
    kinds[kind].shared_name = name;
    if (!create(&kinds[kind].shared, kind, name, 0)) {
        fprintf(stderr, "utiles: cannot create the tile %s: %s\n", name,
            strerror(errno));
        _exit(UTILE_POLICY_EXIT);
    }
}

/*
 * Not left to the first key: by then the program may be in a chroot, where it
 * would seem to have no policy.
 */
__attribute__((constructor)) static void apply_policy(void)
{
    static int applied;
    int keys, sessions;

    if (applied)
        return;
    applied = 1;
    ossl_tile_policy = utile_policy_apply();
    keys = utile_policy_value(ossl_tile_policy, UTILE_POLICY_KEYS);
    sessions = utile_policy_value(ossl_tile_policy, UTILE_POLICY_SESSIONS);

    if (keys != UTILE_KEYS_OFF) {
        create_shared(OSSL_TILE_KEYS, "openssl:keys");
        create_shared(OSSL_TILE_DECODER, "openssl:decoder");
        kinds[OSSL_TILE_KEYS].own_name = "openssl:key";
        kinds[OSSL_TILE_KEYS].separate = keys == UTILE_KEYS_PER_KEY;
        if (!kinds[OSSL_TILE_KEYS].separate)
            ossl_tile_make_room(kinds[OSSL_TILE_KEYS].shared.id);
    }
    if (sessions != UTILE_SESSIONS_OFF) {
        create_shared(OSSL_TILE_SESSIONS, "openssl:sessions");
        create_shared(OSSL_TILE_TICKETS, "openssl:tickets");
        kinds[OSSL_TILE_SESSIONS].own_name = "openssl:session";
        kinds[OSSL_TILE_SESSIONS].separate = sessions == UTILE_SESSIONS_PER_SESSION;
        if (!kinds[OSSL_TILE_SESSIONS].separate)
            ossl_tile_make_room(kinds[OSSL_TILE_SESSIONS].shared.id);
    }
    if (keys == UTILE_KEYS_OFF && sessions == UTILE_SESSIONS_OFF)
        return;
    /* The generators' state foretells the keys that they will make. */
    create_shared(OSSL_TILE_RANDOM, "openssl:random");
    /* A thread's first call needs more than the program's seccomp filter may allow. */
    utile_call_common(nothing, NULL, 0, NULL);
}

/* In a static program, another constructor may come here before ours. */
int ossl_tile_enabled(void)
{
    apply_policy();
    return ossl_tile_shared(OSSL_TILE_RANDOM) != NULL;
}

const OSSL_TILE_API *ossl_tile_api(void)
{
    apply_policy();
    return &api;
}

OSSL_TILE *ossl_tile_shared(OSSL_TILE_KIND kind)
{
    return kinds[kind].shared.id != 0 ? &kinds[kind].shared : NULL;
}

static OSSL_TILE *take_idle(struct kind *kind)
{
    for (size_t i = 0; i < POOL_SIZE; i++) {
        OSSL_TILE *tile;

        if (__atomic_load_n(&kind->pool[i], __ATOMIC_RELAXED) == NULL)
            continue;
        tile = __atomic_exchange_n(&kind->pool[i], NULL, __ATOMIC_ACQUIRE);
        if (tile != NULL)
            return tile;
    }
    return NULL;
}

static int put_idle(struct kind *kind, OSSL_TILE *tile)
{
    for (size_t i = 0; i < POOL_SIZE; i++) {
        OSSL_TILE *none = NULL;

        if (__atomic_compare_exchange_n(&kind->pool[i], &none, tile, 0,
                __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return 1;
    }
    return 0;
}

/* The shared tile still keeps the secret from all code outside a bracket. */
static OSSL_TILE *fall_back(struct kind *kind, int error)
{
    unsigned long count = __atomic_add_fetch(&kind->fallbacks, 1, __ATOMIC_RELAXED);

    if ((count & (count - 1)) == 0)
        ossl_tile_log("cannot create a tile %s: %s; using %s (%lu so far)",
            kind->own_name, strerror(error), kind->shared_name, count);
    return &kind->shared;
}

OSSL_TILE *ossl_tile_acquire(OSSL_TILE_KIND kind)
{
    OSSL_TILE *tile;

    if (!kinds[kind].separate)
        return ossl_tile_shared(kind);

    if ((tile = take_idle(&kinds[kind])) == NULL) {
        tile = malloc(sizeof(*tile));
        if (tile == NULL || !create(tile, kind, kinds[kind].own_name, 1)) {
            int error = errno;

            free(tile);
            return fall_back(&kinds[kind], error);
        }
    }
    tile->references = 1;
    return tile;
}

OSSL_TILE *ossl_tile_acquire_home(void)
{
    OSSL_TILE *home = ossl_tile_state.home;

    if (home == NULL
        || (home->kind != OSSL_TILE_KEYS && home->kind != OSSL_TILE_SESSIONS))
        return NULL;
    return ossl_tile_up_ref(home);
}

OSSL_TILE *ossl_tile_up_ref(OSSL_TILE *tile)
{
    if (tile != NULL && tile->pooled)
        __atomic_add_fetch(&tile->references, 1, __ATOMIC_RELAXED);
    return tile;
}

/* Each block was wiped as it was freed, so the next user finds nothing. */
void ossl_tile_release(OSSL_TILE *tile)
{
    if (tile == NULL || !tile->pooled
        || __atomic_sub_fetch(&tile->references, 1, __ATOMIC_ACQ_REL) > 0
        || put_idle(&kinds[tile->kind], tile))
        return;
    utile_kill(tile->id);
    free(tile);
}
