/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Every function in <openssl/core_dispatch.h> that takes or returns a key, or
 * a context that may hold one.  proxy.h explains the columns.
 */
#include "proxy.h"

#define FULL(id, args) { OSSL_FUNC_##id, args, PROXY_FULL, NULL }
#define LIGHT(id, args) { OSSL_FUNC_##id, args, PROXY_LIGHT, NULL }
#define PREPARES(id, args) { OSSL_FUNC_##id, args, PROXY_PREPARES, NULL }
#define FULL_BY(id, args, handler) \
    { OSSL_FUNC_##id, args, PROXY_FULL, ossl_tile_##handler }
#define LIGHT_BY(id, args, handler) \
    { OSSL_FUNC_##id, args, PROXY_LIGHT, ossl_tile_##handler }
#define END { 0, NULL, 0, NULL }

/* What the contexts of all operations on keys have in common */
#define CONTEXT(op, dup_mode)                                            \
    LIGHT_BY(op##_NEWCTX, "", proxy_new),                                \
        { OSSL_FUNC_##op##_DUPCTX, "s", dup_mode, ossl_tile_proxy_dup }, \
        LIGHT_BY(op##_FREECTX, "s", proxy_free),                         \
        FULL(op##_SET_CTX_PARAMS, "s"),                                  \
        LIGHT(op##_GET_CTX_PARAMS, "s"),                                 \
        LIGHT(op##_SETTABLE_CTX_PARAMS, "s"),                            \
        LIGHT(op##_GETTABLE_CTX_PARAMS, "s")

static const PROXY_RULE keymgmt[] = {
    LIGHT_BY(KEYMGMT_NEW, "", key_new),
    FULL_BY(KEYMGMT_LOAD, "", key_load),
    FULL_BY(KEYMGMT_DUP, "s", key_dup),
    LIGHT_BY(KEYMGMT_FREE, "s", proxy_free),
    FULL_BY(KEYMGMT_GEN_INIT, "", key_gen_init),
    FULL(KEYMGMT_GEN_SET_TEMPLATE, "so"),
    FULL(KEYMGMT_GEN_SET_PARAMS, "s"),
    LIGHT(KEYMGMT_GEN_GET_PARAMS, "s"),
    LIGHT(KEYMGMT_GEN_SETTABLE_PARAMS, "s"),
    LIGHT(KEYMGMT_GEN_GETTABLE_PARAMS, "s"),
    FULL_BY(KEYMGMT_GEN, "s", key_gen),
    LIGHT_BY(KEYMGMT_GEN_CLEANUP, "s", proxy_free),
    LIGHT_BY(KEYMGMT_GET_PARAMS, "s", key_get_params),
    FULL_BY(KEYMGMT_SET_PARAMS, "s", key_import),
    FULL_BY(KEYMGMT_IMPORT, "s", key_import),
    FULL_BY(KEYMGMT_EXPORT, "s", key_export),
    LIGHT(KEYMGMT_HAS, "s"),
    FULL(KEYMGMT_VALIDATE, "s"),
    FULL(KEYMGMT_MATCH, "rs"),
    END
};

static const PROXY_RULE keyexch[] = {
    CONTEXT(KEYEXCH, PROXY_FULL),
    FULL(KEYEXCH_INIT, "sk"),
    FULL(KEYEXCH_SET_PEER, "so"),
    FULL(KEYEXCH_DERIVE, "s"),
    END
};

static const PROXY_RULE signature[] = {
    CONTEXT(SIGNATURE, PROXY_PREPARES),
    PREPARES(SIGNATURE_SIGN_INIT, "sk"),
    FULL(SIGNATURE_SIGN, "s"),
    FULL(SIGNATURE_SIGN_MESSAGE_INIT, "sk"),
    FULL(SIGNATURE_SIGN_MESSAGE_UPDATE, "s"),
    FULL(SIGNATURE_SIGN_MESSAGE_FINAL, "s"),
    FULL(SIGNATURE_VERIFY_INIT, "sk"),
    FULL(SIGNATURE_VERIFY, "s"),
    FULL(SIGNATURE_VERIFY_MESSAGE_INIT, "sk"),
    FULL(SIGNATURE_VERIFY_MESSAGE_UPDATE, "s"),
    FULL(SIGNATURE_VERIFY_MESSAGE_FINAL, "s"),
    FULL(SIGNATURE_VERIFY_RECOVER_INIT, "sk"),
    FULL(SIGNATURE_VERIFY_RECOVER, "s"),
    PREPARES(SIGNATURE_DIGEST_SIGN_INIT, "s.k"),
    PREPARES(SIGNATURE_DIGEST_SIGN_UPDATE, "s"),
    FULL(SIGNATURE_DIGEST_SIGN_FINAL, "s"),
    FULL(SIGNATURE_DIGEST_SIGN, "s"),
    FULL(SIGNATURE_DIGEST_VERIFY_INIT, "s.k"),
    FULL(SIGNATURE_DIGEST_VERIFY_UPDATE, "s"),
    FULL(SIGNATURE_DIGEST_VERIFY_FINAL, "s"),
    FULL(SIGNATURE_DIGEST_VERIFY, "s"),
    LIGHT(SIGNATURE_GET_CTX_MD_PARAMS, "s"),
    FULL(SIGNATURE_SET_CTX_MD_PARAMS, "s"),
    LIGHT(SIGNATURE_GETTABLE_CTX_MD_PARAMS, "s"),
    LIGHT(SIGNATURE_SETTABLE_CTX_MD_PARAMS, "s"),
    END
};

static const PROXY_RULE asym_cipher[] = {
    CONTEXT(ASYM_CIPHER, PROXY_FULL),
    FULL(ASYM_CIPHER_ENCRYPT_INIT, "sk"),
    FULL_BY(ASYM_CIPHER_ENCRYPT, "s", key_encrypt),
    FULL(ASYM_CIPHER_DECRYPT_INIT, "sk"),
    FULL(ASYM_CIPHER_DECRYPT, "s"),
    END
};

static const PROXY_RULE kem[] = {
    CONTEXT(KEM, PROXY_FULL),
    FULL(KEM_ENCAPSULATE_INIT, "sk"),
    FULL(KEM_AUTH_ENCAPSULATE_INIT, "skk"),
    FULL_BY(KEM_ENCAPSULATE, "s", key_encapsulate),
    FULL(KEM_DECAPSULATE_INIT, "sk"),
    FULL(KEM_AUTH_DECAPSULATE_INIT, "sko"),
    FULL(KEM_DECAPSULATE, "s"),
    END
};

static const PROXY_RULE encoder[] = {
    FULL_BY(ENCODER_ENCODE, "..s", key_encode),
    FULL_BY(ENCODER_IMPORT_OBJECT, "", key_import_object),
    LIGHT_BY(ENCODER_FREE_OBJECT, "s", proxy_free),
    END
};

static const PROXY_RULE decoder[] = {
    FULL_BY(DECODER_DECODE, "", key_decode),
    FULL_BY(DECODER_EXPORT_OBJECT, "", key_export_object),
    END
};

/* The other functions touch nothing in the tile, or only free a block of it. */
static const PROXY_RULE generator[] = {
    FULL_BY(RAND_NEWCTX, "", proxy_random),
    LIGHT_BY(RAND_FREECTX, "", proxy_random),
    FULL_BY(RAND_INSTANTIATE, "", proxy_random),
    FULL_BY(RAND_UNINSTANTIATE, "", proxy_random),
    FULL_BY(RAND_GENERATE, "", proxy_random),
    FULL_BY(RAND_RESEED, "", proxy_random),
    FULL_BY(RAND_NONCE, "", proxy_random),
    FULL_BY(RAND_GET_SEED, "", proxy_random),
    FULL_BY(RAND_SET_CTX_PARAMS, "", proxy_random),
    FULL_BY(RAND_VERIFY_ZEROIZATION, "", proxy_random),
    LIGHT_BY(RAND_GET_CTX_PARAMS, "", proxy_random_get_params),
    END
};

const PROXY_RULE *ossl_tile_proxy_rules(int operation_id)
{
    switch (operation_id) {
    case OSSL_OP_KEYMGMT:
        return keymgmt;
    case OSSL_OP_KEYEXCH:
        return keyexch;
    case OSSL_OP_SIGNATURE:
        return signature;
    case OSSL_OP_ASYM_CIPHER:
        return asym_cipher;
    case OSSL_OP_KEM:
        return kem;
    case OSSL_OP_ENCODER:
        return encoder;
    case OSSL_OP_DECODER:
        return decoder;
    case OSSL_OP_RAND:
        return generator;
    default:
        return NULL;
    }
}
