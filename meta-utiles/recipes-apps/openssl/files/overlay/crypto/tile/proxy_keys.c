/* SPDX-License-Identifier: Apache-2.0 */
/* The provider functions by which a private key enters a tile, or leaves it. */
#include <stdlib.h>
#include <string.h>
#include <utile.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/provider.h>
#include "crypto/evp.h"
#include "internal/cryptlib.h"
#include "proxy.h"

/* Stands in for a callback, which has to run as if there were no bracket. */
typedef struct {
    OSSL_TILE_FN *fn;
    void *arg;
    /* If set, this call's export policy applies. */
    const PROXY_CALL *export;
} CALLBACK;

static OSSL_TILE *tile_for_key(void)
{
    OSSL_TILE *tile = ossl_tile_acquire_home();

    return tile != NULL ? tile : ossl_tile_acquire(OSSL_TILE_KEYS);
}

/* A connection's key share is in the connection's tile, and does not count. */
static uintptr_t counted(uintptr_t handle)
{
    PROXY_HANDLE *key = (PROXY_HANDLE *)handle;

    if (key != NULL && key->tile != NULL && key->tile->kind == OSSL_TILE_KEYS) {
        key->counted = 1;
        utile_tally(UTILE_TALLY_KEYS, 1);
    }
    return handle;
}

static OSSL_TILE_FN *sibling(const PROXY_CALL *call, int function_id)
{
    const OSSL_DISPATCH *dispatch = call->proxy->algorithm->implementation;

    while (dispatch->function_id != 0 && dispatch->function_id != function_id)
        dispatch++;
    return dispatch->function;
}

/* Calls another function of the same algorithm, with |source| readable. */
static uintptr_t call_sibling(const PROXY_CALL *call, int function_id,
    OSSL_TILE *tile, OSSL_TILE *source, const void *object, int selection)
{
    PROXY_CALL other = {
        .job = { sibling(call, function_id), { (uintptr_t)object, (uintptr_t)selection } },
        .tile = tile,
        .mode = PROXY_FULL,
        .source = source,
    };

    return other.job.fn != NULL ? ossl_tile_proxy_forward(&other) : 0;
}

static int is_private(const PROXY_CALL *call, const char *name)
{
    /* The seeds of curves and of DH and DSA groups are public. */
    if (strcmp(name, OSSL_PKEY_PARAM_ML_DSA_SEED) == 0)
        return HAS_PREFIX(call->proxy->algorithm->algorithm_names, "ML-");
    return ossl_tile_is_private_name(name);
}

static const OSSL_PARAM *find_private(const PROXY_CALL *call, const OSSL_PARAM *param)
{
    for (; param != NULL && param->key != NULL; param++)
        if (is_private(call, param->key))
            return param;
    return NULL;
}

/* A hybrid key reads its own parts, which then stay in its tile. */
static int is_export(const PROXY_CALL *call)
{
    return call->tile != NULL
        && (ossl_tile_state.home != call->tile
            || (ossl_tile_state.routes & OSSL_TILE_ROUTE_KEYS) == 0);
}

static int may_export(const PROXY_CALL *call)
{
    return ossl_tile_export_key(call->proxy->algorithm->algorithm_names);
}

/* The parameters point into the tile, so it stays unlocked. */
static int pass_data(const OSSL_PARAM params[], void *arg)
{
    const CALLBACK *callback = arg;
    OSSL_TILE_SUSPEND;

    if (callback->export != NULL && find_private(callback->export, params) != NULL
        && !may_export(callback->export))
        return 0;
    return ((OSSL_CALLBACK *)callback->fn)(params, callback->arg);
}

static int pass_progress(const OSSL_PARAM params[], void *arg)
{
    const CALLBACK *callback = arg;
    const OSSL_TILE_STATE state = ossl_tile_step_outside();
    int ret = ((OSSL_CALLBACK *)callback->fn)(params, callback->arg);

    ossl_tile_resume(&state);
    return ret;
}

/* The built-in providers keep |pass| on the stack, which stays unlocked. */
static int ask_passphrase(char *pass, size_t size, size_t *len,
    const OSSL_PARAM params[], void *arg)
{
    const CALLBACK *callback = arg;
    const OSSL_TILE_STATE state = ossl_tile_step_outside();
    int ret = ((OSSL_PASSPHRASE_CALLBACK *)callback->fn)(pass, size, len, params,
        callback->arg);

    ossl_tile_resume(&state);
    return ret;
}

/* Replaces the callback that is argument |index|, and the argument after it. */
static void intercept(PROXY_CALL *call, size_t index, CALLBACK *callback,
    OSSL_TILE_FN *stand_in)
{
    uintptr_t *args = &call->job.args[index];

    *callback = (CALLBACK) { (OSSL_TILE_FN *)args[0], (void *)args[1], NULL };
    if (callback->fn != NULL) {
        args[0] = (uintptr_t)stand_in;
        args[1] = (uintptr_t)callback;
    }
}

uintptr_t ossl_tile_key_new(PROXY_CALL *call)
{
    PROXY_HANDLE *key = (PROXY_HANDLE *)ossl_tile_proxy_construct(call, NULL);

    if (key != NULL)
        key->provctx = (void *)call->job.args[0];
    return (uintptr_t)key;
}

uintptr_t ossl_tile_key_dup(PROXY_CALL *call)
{
    /* SLH-DSA copies its private bytes whatever is selected. */
    int secret = (call->job.args[1] & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) != 0
        || HAS_PREFIX(call->proxy->algorithm->algorithm_names, "SLH-DSA");
    OSSL_TILE *tile = NULL;

    call->source = call->tile;
    if (call->source != NULL && secret && (tile = tile_for_key()) == NULL)
        tile = ossl_tile_up_ref(call->source);
    return counted(ossl_tile_proxy_construct(call, tile));
}

uintptr_t ossl_tile_key_gen_init(PROXY_CALL *call)
{
    int keypair = (call->job.args[1] & OSSL_KEYMGMT_SELECT_KEYPAIR) != 0;

    return ossl_tile_proxy_construct(call, keypair ? tile_for_key() : NULL);
}

/* The key may take over parts of the context, so it has the same tile. */
uintptr_t ossl_tile_key_gen(PROXY_CALL *call)
{
    CALLBACK progress;

    intercept(call, 1, &progress, (OSSL_TILE_FN *)pass_progress);
    return counted(ossl_tile_proxy_construct(call, ossl_tile_up_ref(call->tile)));
}

/* Some keys have their secrets inline, so the whole object has to move. */
static int move_in(const PROXY_CALL *call, PROXY_HANDLE *key)
{
    OSSL_TILE *tile = tile_for_key();
    uintptr_t object;

    if (tile == NULL)
        return 1;
    object = key->provctx != NULL
        ? call_sibling(call, OSSL_FUNC_KEYMGMT_NEW, tile, NULL, key->provctx, 0)
        : call_sibling(call, OSSL_FUNC_KEYMGMT_DUP, tile, NULL, key->object,
              OSSL_KEYMGMT_SELECT_ALL);
    if (object == 0) {
        ossl_tile_release(tile);
        ERR_raise_data(ERR_LIB_CRYPTO, ERR_R_OPERATION_FAIL,
            "utiles: cannot move a key to a tile");
        return 0;
    }
    call_sibling(call, OSSL_FUNC_KEYMGMT_FREE, NULL, NULL, key->object, 0);
    key->object = (void *)object;
    key->tile = tile;
    counted((uintptr_t)key);
    return 1;
}

/* For import() and set_params(), whose last argument is the parameters. */
uintptr_t ossl_tile_key_import(PROXY_CALL *call)
{
    int import = call->proxy->rule->function_id == OSSL_FUNC_KEYMGMT_IMPORT;
    size_t last = import ? 2 : 1;
    PROXY_HANDLE *key = call->self;

    if (key == NULL)
        return ossl_tile_proxy_forward(call);
    if (key->tile == NULL
        && (!import || (call->job.args[1] & OSSL_KEYMGMT_SELECT_KEYPAIR) != 0)
        && find_private(call, (const OSSL_PARAM *)call->job.args[last]) != NULL) {
        if (!move_in(call, key))
            return 0;
        call->job.args[0] = (uintptr_t)key->object;
        call->tile = key->tile;
    }
    key->provctx = NULL;
    return ossl_tile_proxy_forward(call);
}

uintptr_t ossl_tile_key_import_object(PROXY_CALL *call)
{
    const OSSL_PARAM *params = (const OSSL_PARAM *)call->job.args[2];

    return ossl_tile_proxy_construct(call,
        find_private(call, params) != NULL ? tile_for_key() : NULL);
}

uintptr_t ossl_tile_key_export(PROXY_CALL *call)
{
    CALLBACK data;

    intercept(call, 2, &data, (OSSL_TILE_FN *)pass_data);
    if (is_export(call) && data.fn != (OSSL_TILE_FN *)ossl_tile_fill_legacy)
        data.export = call;
    return ossl_tile_proxy_forward(call);
}

uintptr_t ossl_tile_key_get_params(PROXY_CALL *call)
{
    const OSSL_PARAM *param = (const OSSL_PARAM *)call->job.args[1];

    while (call->tile != NULL && (param = find_private(call, param)) != NULL) {
        call->mode = PROXY_FULL;
        /* Without a buffer, the caller only learns a size. */
        if (param++->data != NULL) {
            if (is_export(call) && !may_export(call))
                return 0;
            break;
        }
    }
    return ossl_tile_proxy_forward(call);
}

uintptr_t ossl_tile_key_encode(PROXY_CALL *call)
{
    int selection = (int)call->job.args[4];
    CALLBACK passphrase;

    /* The caller chooses the passphrase, so encryption makes no difference. */
    if (call->tile != NULL
        && (selection == 0 || (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) != 0)
        && !may_export(call))
        return 0;
    intercept(call, 5, &passphrase, (OSSL_TILE_FN *)ask_passphrase);
    return ossl_tile_proxy_forward(call);
}

/*
 * Decoders are parsers, so they get a tile with no other key in it.  One that
 * is asked only for a public key, as for a certificate's, gets none.
 */
uintptr_t ossl_tile_key_decode(PROXY_CALL *call)
{
    int selection = (int)call->job.args[2];
    CALLBACK data, passphrase;

    if (selection == 0 || (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) != 0) {
        call->tile = ossl_tile_shared(OSSL_TILE_DECODER);
        intercept(call, 3, &data, (OSSL_TILE_FN *)pass_data);
        intercept(call, 5, &passphrase, (OSSL_TILE_FN *)ask_passphrase);
    }
    return ossl_tile_proxy_forward(call);
}

/* A decoder refers to its key by the address of a pointer. */
static OSSL_TILE *tile_of_reference(uintptr_t reference, uintptr_t size)
{
    return size == sizeof(void *) && ossl_tile_holds(*(void *const *)reference)
        ? ossl_tile_shared(OSSL_TILE_DECODER)
        : NULL;
}

/* Of the providers that manage keys, only the default one is behind proxies. */
static int imports_into_tile(const CALLBACK *callback)
{
    const struct evp_keymgmt_util_try_import_data_st *import = callback->arg;

    return callback->fn == (OSSL_TILE_FN *)evp_keymgmt_util_try_import
        && strcmp(OSSL_PROVIDER_get0_name(EVP_KEYMGMT_get0_provider(import->keymgmt)),
               "default") == 0;
}

/* Hands a key that has just been decoded to another provider. */
uintptr_t ossl_tile_key_export_object(PROXY_CALL *call)
{
    CALLBACK data;

    call->tile = tile_of_reference(call->job.args[1], call->job.args[2]);
    intercept(call, 3, &data, (OSSL_TILE_FN *)pass_data);
    if (call->tile != NULL && !imports_into_tile(&data))
        data.export = call;
    return ossl_tile_proxy_forward(call);
}

/* Moves a key from the decoders' tile to its own or, if it is public, out. */
uintptr_t ossl_tile_key_load(PROXY_CALL *call)
{
    OSSL_TILE *decoder = tile_of_reference(call->job.args[0], call->job.args[1]);
    PROXY_HANDLE *key = (PROXY_HANDLE *)ossl_tile_proxy_construct(call, decoder);
    OSSL_TILE *tile = NULL;
    uintptr_t copy;

    if (key == NULL || decoder == NULL)
        return (uintptr_t)key;

    if ((int)call_sibling(call, OSSL_FUNC_KEYMGMT_HAS, decoder, NULL, key->object,
            OSSL_KEYMGMT_SELECT_PRIVATE_KEY))
        tile = ossl_tile_acquire(OSSL_TILE_KEYS);
    ERR_set_mark();
    copy = call_sibling(call, OSSL_FUNC_KEYMGMT_DUP, tile, decoder, key->object,
        OSSL_KEYMGMT_SELECT_ALL);
    ERR_pop_to_mark();

    /* A key with an engine's methods cannot be copied, and stays where it is. */
    if (copy == 0) {
        if (tile != NULL)
            ossl_tile_log("cannot copy a private key; it stays in openssl:decoder");
        ossl_tile_release(tile);
        return (uintptr_t)key;
    }
    call_sibling(call, OSSL_FUNC_KEYMGMT_FREE, decoder, NULL, key->object, 0);
    key->object = (void *)copy;
    key->tile = tile;
    return counted((uintptr_t)key);
}

/* The key is public, but the temporaries give the shared secret away. */
uintptr_t ossl_tile_key_encapsulate(PROXY_CALL *call)
{
    if (call->self != NULL && call->tile == NULL)
        call->tile = call->self->tile = tile_for_key();
    return ossl_tile_proxy_forward(call);
}

/* In a connection's bracket, the plaintext is its premaster secret. */
uintptr_t ossl_tile_key_encrypt(PROXY_CALL *call)
{
    if (call->self != NULL && call->tile == NULL)
        call->tile = call->self->tile = ossl_tile_acquire_home();
    return ossl_tile_proxy_forward(call);
}
