/* SPDX-License-Identifier: Apache-2.0 */
/* Sealed numbers: a BIGNUM in ordinary memory, with its words in the keys' tile. */
#include <string.h>
#include <utile.h>
#include <openssl/asn1.h>
#include "crypto/bn/bn_local.h"
#include "tile_local.h"

int ossl_tile_has_legacy;

static OSSL_TILE *keys(void)
{
    return ossl_tile_shared(OSSL_TILE_KEYS);
}

void *ossl_tile_sealed_words(size_t size)
{
    return ossl_tile_zalloc(keys(), size);
}

static int move_words(BIGNUM *number, int sealed)
{
    size_t size = number->dmax * sizeof(*number->d);
    BN_ULONG *words;

    if (size == 0)
        return 1;
    OSSL_TILE_BRACKET(keys(), OSSL_TILE_STACK, move_words, number, sealed);

    if ((words = sealed ? ossl_tile_sealed_words(size) : OPENSSL_zalloc(size)) == NULL)
        return 0;
    /* Above the top there may be the remains of a secret. */
    memcpy(words, number->d, number->top * sizeof(*words));
    if ((number->flags & BN_FLG_STATIC_DATA) == 0)
        OPENSSL_secure_clear_free(number->d, size);
    number->d = words;
    number->flags &= ~BN_FLG_STATIC_DATA;
    return 1;
}

/* A number that is in a tile as a whole belongs to a provider's key, or to a bracket. */
int ossl_tile_seal(BIGNUM *number)
{
    if (number == NULL || keys() == NULL || ossl_tile_holds(number)
        || (number->flags & BN_FLG_SEALED) != 0)
        return 1;
    __atomic_store_n(&ossl_tile_has_legacy, 1, __ATOMIC_RELAXED);
    if (!move_words(number, 1))
        return 0;
    number->flags |= BN_FLG_SEALED;
    return 1;
}

int ossl_tile_seal_key(BIGNUM *number)
{
    if (!ossl_tile_seal(number))
        return 0;
    if (ossl_tile_is_sealed(number) && (number->flags & BN_FLG_COUNTED) == 0) {
        number->flags |= BN_FLG_COUNTED;
        utile_tally(UTILE_TALLY_KEYS, 1);
    }
    return 1;
}

int ossl_tile_bring_out(void *pointer_to_block, size_t size)
{
    void **block = pointer_to_block;
    void *copy;

    if (!ossl_tile_holds(*block))
        return 1;
    OSSL_TILE_BRACKET(keys(), OSSL_TILE_STACK, ossl_tile_bring_out, pointer_to_block, size);

    copy = OPENSSL_memdup(*block, size);
    OPENSSL_clear_free(*block, size);
    *block = copy;
    return copy != NULL;
}

int ossl_tile_bring_out_public(BIGNUM **number)
{
    if (!ossl_tile_bring_out(number, sizeof(**number)))
        return 0;
    if (*number == NULL || ((*number)->flags & BN_FLG_SEALED) != 0
        || !ossl_tile_holds((*number)->d) || move_words(*number, 0))
        return 1;
    /* The guards then keep it usable. */
    (*number)->flags |= BN_FLG_SEALED;
    return 0;
}

int ossl_tile_bring_out_sealed(BIGNUM **number)
{
    if (!ossl_tile_bring_out(number, sizeof(**number)))
        return 0;
    if (*number != NULL && ossl_tile_holds((*number)->d))
        (*number)->flags |= BN_FLG_SEALED;
    return ossl_tile_seal(*number);
}

int ossl_tile_may_reveal(const BIGNUM *number)
{
    return !ossl_tile_is_sealed(number) || ossl_tile_find_open(keys()->id) != NULL
        || !ossl_tile_denies_export() || ossl_tile_export_key(OSSL_TILE_LEGACY_VALUE);
}

int ossl_tile_print_sealed(BIO *out, const char *label, const BIGNUM *number,
    int indent)
{
    BIGNUM *copy = BN_new();
    int ok = copy != NULL && ossl_tile_export_key(OSSL_TILE_LEGACY_VALUE)
        && OSSL_TILE_CALL(keys(), OSSL_TILE_STACK, BN_copy, copy, number) != NULL
        && ASN1_bn_print(out, label, copy, NULL, indent);

    BN_clear_free(copy);
    return ok;
}

/*
 * A public modulus's context is made with routing suspended.  A BN_CTX that
 * grew meanwhile would go on to keep secrets in ordinary memory.
 */
int ossl_tile_mont_set(BN_MONT_CTX *mont, const BIGNUM *modulus, BN_CTX *ctx)
{
    BN_CTX *own;
    int ok;

    if (ossl_tile_holds(mont) || !ossl_tile_holds(ctx))
        return BN_MONT_CTX_set(mont, modulus, ctx);
    ok = (own = BN_CTX_new()) != NULL && BN_MONT_CTX_set(mont, modulus, own);
    BN_CTX_free(own);
    return ok;
}
