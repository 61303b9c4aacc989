/* SPDX-License-Identifier: Apache-2.0 */
/* The export policy: whether a secret may leave its tile for the application. */
#include <openssl/core_dispatch.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include "crypto/evp.h"
#include "tile_local.h"

static int export_policy(void)
{
    return utile_policy_value(ossl_tile_policy, UTILE_POLICY_EXPORT);
}

int ossl_tile_may_export(const char *what)
{
    switch (export_policy()) {
    case UTILE_EXPORT_ALLOW:
        return 1;
    case UTILE_EXPORT_LOG:
        ossl_tile_log("exported %s", what);
        return 1;
    default:
        ossl_tile_log("denied the export of %s", what);
        ERR_raise_data(ERR_LIB_CRYPTO, ERR_R_OPERATION_FAIL,
            "utiles: this program's policy denies the export of %s", what);
        return 0;
    }
}

/*
 * Many callers of EVP_PKEY_get0_RSA() and its kin want only the public values,
 * and few expect NULL.  So a denial leaves them those.
 */
int ossl_tile_legacy_selection(const EVP_PKEY *pkey)
{
    int allowed;

    if (export_policy() != UTILE_EXPORT_DENY
        || ossl_tile_shared(OSSL_TILE_KEYS) == NULL
        || !evp_keymgmt_has(pkey->keymgmt, pkey->keydata,
            OSSL_KEYMGMT_SELECT_PRIVATE_KEY))
        return OSSL_KEYMGMT_SELECT_ALL;

    ERR_set_mark();
    allowed = ossl_tile_may_export("a private key to a legacy structure");
    ERR_pop_to_mark();
    return OSSL_KEYMGMT_SELECT_ALL & ~(allowed ? 0 : OSSL_KEYMGMT_SELECT_PRIVATE_KEY);
}

void ossl_tile_note_legacy_key(const EVP_KEYMGMT *keymgmt, void *keydata)
{
    static int warned;

    if (ossl_tile_shared(OSSL_TILE_KEYS) != NULL
        && !__atomic_load_n(&warned, __ATOMIC_RELAXED)
        && evp_keymgmt_has(keymgmt, keydata, OSSL_KEYMGMT_SELECT_PRIVATE_KEY)
        && !__atomic_exchange_n(&warned, 1, __ATOMIC_RELAXED))
        ossl_tile_log("a private key (%s) is in a legacy structure, which no tile protects",
            EVP_KEYMGMT_get0_name(keymgmt));
}
