/* SPDX-License-Identifier: Apache-2.0 */
/* The export policy: whether a secret may leave its tile for the application. */
#include <string.h>
#include <utile.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include "internal/common.h"
#include "tile_local.h"

static int export_policy(void)
{
    return utile_policy_value(ossl_tile_policy, UTILE_POLICY_EXPORT);
}

int ossl_tile_denies_export(void)
{
    return export_policy() == UTILE_EXPORT_DENY;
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

int ossl_tile_export_key(const char *names)
{
    char what[80];

    snprintf(what, sizeof(what), "a private key (%.*s)", (int)strcspn(names, ":"), names);
    if (!ossl_tile_may_export(what))
        return 0;
    utile_tally(UTILE_TALLY_EXPORTS, 1);
    return 1;
}

int ossl_tile_may_stay_outside(const char *type)
{
    if (export_policy() != UTILE_EXPORT_ALLOW)
        ossl_tile_log("no tile can hold a private key (%s)", type);
    if (ossl_tile_denies_export()) {
        ERR_raise_data(ERR_LIB_CRYPTO, ERR_R_OPERATION_FAIL,
            "utiles: this program's policy denies a private key (%s) that no tile can hold", type);
        return 0;
    }
    utile_tally(UTILE_TALLY_KEYS_OUTSIDE, 1);
    return 1;
}

int ossl_tile_is_private_name(const char *name)
{
    return strcmp(name, OSSL_PKEY_PARAM_PRIV_KEY) == 0
        || strcmp(name, OSSL_PKEY_PARAM_RSA_D) == 0
        || HAS_PREFIX(name, OSSL_PKEY_PARAM_RSA_FACTOR)
        || HAS_PREFIX(name, OSSL_PKEY_PARAM_RSA_EXPONENT)
        || HAS_PREFIX(name, OSSL_PKEY_PARAM_RSA_COEFFICIENT);
}
