/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Copies of the built-in providers' tables, in which each function that deals
 * with keys is replaced by a proxy.  No call can then miss its bracket.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <openssl/err.h>
#include "internal/common.h"
#include "internal/nelem.h"
#include "proxy.h"
#include "stubs.h"

#define MAX_PROXIES 4096
#define MAX_TABLES 16
#define STRING(x) STRING_(x)
#define STRING_(x) #x

static PROXY proxies[MAX_PROXIES];
static size_t num_proxies;

static struct {
    const OSSL_ALGORITHM *original, *copy;
} tables[MAX_TABLES];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/*
 * A provider function gets no argument that says which it is, so each proxy
 * needs an address of its own: a stub.  The stubs lay the arguments out as an
 * array, and pass on where the call came in.
 */
extern const char ossl_tile_stubs[] __attribute__((visibility("hidden")));
uintptr_t ossl_tile_stub_called(const char *next_stub, const uintptr_t *args)
    __attribute__((visibility("hidden"), used));

__asm__(".pushsection .text\n" STUBS_FOR_PROXIES
        ".p2align 2\n"
        ".globl ossl_tile_stubs\n"
        ".hidden ossl_tile_stubs\n"
        ".type ossl_tile_stubs, %function\n"
        "ossl_tile_stubs:\n"
        ".rept " STRING(MAX_PROXIES) "\n" STUBS_PROXY
        ".endr\n"
        "1:\n" STUBS_CALL(ossl_tile_stub_called)
        ".size ossl_tile_stubs, . - ossl_tile_stubs\n" STUBS_FOR_GUARDS
        ".popsection\n");

uintptr_t ossl_tile_stub_called(const char *next_stub, const uintptr_t *args)
{
    size_t index = (size_t)(next_stub - ossl_tile_stubs) / STUB_SIZE - 1;

    return ossl_tile_proxy_enter(&proxies[index], args);
}

int ossl_tile_is_proxy(OSSL_TILE_FN *fn)
{
    return (uintptr_t)fn - (uintptr_t)ossl_tile_stubs < MAX_PROXIES * STUB_SIZE;
}

static const PROXY_RULE *find_rule(const PROXY_RULE *rule, int function_id)
{
    while (rule->function_id != 0 && rule->function_id != function_id)
        rule++;
    return rule->function_id != 0 ? rule : NULL;
}

static unsigned int mode_of(const PROXY_RULE *rule, const char *names)
{
    if (rule->mode != PROXY_PREPARES)
        return rule->mode;
    /* Unlike a MAC, these only refer to the key and hash the message until they sign. */
    return HAS_PREFIX(names, "ECDSA") || HAS_PREFIX(names, "RSA") ? PROXY_LIGHT : PROXY_FULL;
}

static size_t dispatch_length(const OSSL_DISPATCH *dispatch)
{
    size_t length = 1;

    while (dispatch[length - 1].function_id != 0)
        length++;
    return length;
}

/* Returns 0 if there are too few stubs. */
static int add_proxies(OSSL_DISPATCH *dispatch, const OSSL_ALGORITHM *algorithm,
    const PROXY_RULE *rules)
{
    for (; dispatch->function_id != 0; dispatch++) {
        const PROXY_RULE *rule = find_rule(rules, dispatch->function_id);

        if (rule == NULL || dispatch->function == NULL)
            continue;
        if (num_proxies == MAX_PROXIES)
            return 0;
        proxies[num_proxies] = (PROXY) { dispatch->function, rule, algorithm,
            mode_of(rule, algorithm->algorithm_names) };
        dispatch->function = (OSSL_TILE_FN *)((uintptr_t)ossl_tile_stubs
            + num_proxies++ * STUB_SIZE);
    }
    return 1;
}

/* Like the table that it copies, the result lasts as long as the process. */
static const OSSL_ALGORITHM *copy_table(int operation_id,
    const OSSL_ALGORITHM *original, const PROXY_RULE *rules)
{
    size_t count, functions = 0;
    OSSL_ALGORITHM *copy;
    OSSL_DISPATCH *dispatch;

    for (count = 0; original[count].algorithm_names != NULL; count++)
        functions += dispatch_length(original[count].implementation);
    copy = malloc((count + 1) * sizeof(*copy) + functions * sizeof(*dispatch));
    if (copy == NULL)
        return NULL;
    memcpy(copy, original, (count + 1) * sizeof(*copy));
    dispatch = (OSSL_DISPATCH *)(copy + count + 1);

    for (size_t i = 0; i < count; i++) {
        size_t length = dispatch_length(original[i].implementation);

        /* A source of seeds has no state to protect. */
        if (operation_id == OSSL_OP_RAND
            && strstr(original[i].algorithm_names, "DRBG") == NULL)
            continue;
        memcpy(dispatch, original[i].implementation, length * sizeof(*dispatch));
        if (!add_proxies(dispatch, &original[i], rules)) {
            free(copy);
            return NULL;
        }
        copy[i].implementation = dispatch;
        dispatch += length;
    }
    return copy;
}

const OSSL_ALGORITHM *ossl_tile_proxy(int operation_id,
    const OSSL_ALGORITHM *algorithms)
{
    const PROXY_RULE *rules = ossl_tile_proxy_rules(operation_id);
    const OSSL_ALGORITHM *copy = NULL;

    if (algorithms == NULL || rules == NULL || !ossl_tile_enabled())
        return algorithms;

    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < OSSL_NELEM(tables); i++) {
        if (tables[i].original == NULL
            && (tables[i].copy = copy_table(operation_id, algorithms, rules)) != NULL)
            tables[i].original = algorithms;
        if (tables[i].original == NULL || tables[i].original == algorithms) {
            copy = tables[i].copy;
            break;
        }
    }
    pthread_mutex_unlock(&mutex);

    /* Better no algorithms than unprotected ones. */
    if (copy == NULL)
        ERR_raise_data(ERR_LIB_CRYPTO, ERR_R_OPERATION_FAIL,
            "utiles: no room for the proxies of operation %d", operation_id);
    return copy;
}
