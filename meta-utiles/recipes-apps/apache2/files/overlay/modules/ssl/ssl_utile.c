/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The parent makes one tile for each configuration. It holds the keys from
 * ticket key files and the key of the session cache. Children get a copy, which
 * each of their threads may read, and unlocks only on a private stack.
 */
#include "ssl_private.h"

#include <openssl/aes.h>
#include <openssl/modes.h>

#include <utile-policy.h>
#include <utile.h>

#define TILE_NAME "httpd-resumption-keys"

/* RFC 5649 pads to 8 bytes, and adds 8. */
#define WRAP_OVERHEAD 15

struct settings {
    int keys;
    int sessions;
};

/* The layout of a ticket key file */
struct modssl_utile_ticket_key {
    unsigned char name[16];
    unsigned char hmac[16];
    unsigned char aes[16];
};

struct cache_key {
    AES_KEY seal;
    AES_KEY open;
};

struct kept_key {
    ssl_asn1_t asn1; /* first, and without data */
    EVP_PKEY *pkey;
};

static struct settings settings;
static int tile;
static struct cache_key *cache_key;

/* A process has one policy for life, whereas this module is loaded anew at each restart. */
static struct settings read_settings(void)
{
    static const char name[] = "mod_ssl-utile";
    struct settings *retained = ap_retained_data_get(name);

    if (!retained) {
        const struct utile_policy *policy = utile_policy_apply();

        retained = ap_retained_data_create(name, sizeof(*retained));
        retained->keys = utile_policy_value(policy, UTILE_POLICY_KEYS) != UTILE_KEYS_OFF;
        retained->sessions =
            utile_policy_value(policy, UTILE_POLICY_SESSIONS) != UTILE_SESSIONS_OFF;
    }
    return *retained;
}

int modssl_utile_protects_keys(void)
{
    return settings.keys;
}

int modssl_utile_protects_sessions(void)
{
    return settings.sessions;
}

/* Runs fn on a private stack. If there is none to be had, logs that and returns NULL. */
static void *call_privately(server_rec *s, void *(*fn)(void *), void *arg)
{
    void *result;

    if (utile_call(fn, arg, 0, &result) < 0) {
        ap_log_error(APLOG_MARK, APLOG_ERR, errno, s, "Cannot get a private stack");
        return NULL;
    }
    return result;
}

static int enter_tile(server_rec *s)
{
    int entered = utile_enter(tile);

    if (entered < 0) {
        ap_log_error(APLOG_MARK, APLOG_ERR, errno, s, "Cannot unlock the tile " TILE_NAME);
    }
    return entered;
}

static void *make_cache_key(void *arg)
{
    struct cache_key *key = arg;
    unsigned char bytes[32];
    int ok = RAND_priv_bytes(bytes, sizeof(bytes)) == 1
             && AES_set_encrypt_key(bytes, 8 * sizeof(bytes), &key->seal) == 0
             && AES_set_decrypt_key(bytes, 8 * sizeof(bytes), &key->open) == 0;

    OPENSSL_cleanse(bytes, sizeof(bytes));
    return ok ? key : NULL;
}

static apr_status_t kill_tile(void *unused)
{
    (void)unused;
    utile_kill(tile);
    tile = 0;
    cache_key = NULL;
    return APR_SUCCESS;
}

static apr_status_t tile_failed(server_rec *s)
{
    ap_log_error(APLOG_MARK, APLOG_EMERG, errno, s, "Init: Cannot set up the tile " TILE_NAME);
    return ssl_die(s);
}

apr_status_t modssl_utile_init(server_rec *s, apr_pool_t *pconf)
{
    struct utile_cap everyone = { .rights = UTILE_READ };

    settings = read_settings();
    if (!settings.sessions) {
        return APR_SUCCESS;
    }

    everyone.id = tile = utile_create_named(TILE_NAME);
    if (tile < 0) {
        return tile_failed(s);
    }
    apr_pool_cleanup_register(pconf, NULL, kill_tile, apr_pool_cleanup_null);

    cache_key = utile_malloc(tile, sizeof(*cache_key));
    if (!cache_key || utile_set_fork_mode(tile, UTILE_FORK_COPY) < 0
        || utile_view_add(UTILE_PROCESS, &everyone, 1) < 0) {
        return tile_failed(s);
    }
    if (!call_privately(s, make_cache_key, cache_key)) {
        ap_log_error(APLOG_MARK, APLOG_EMERG, 0, s, "Init: Cannot make the session cache's key");
        ssl_log_ssl_error(SSLLOG_MARK, APLOG_EMERG, s);
        return ssl_die(s);
    }
    return utile_lock(tile) < 0 ? tile_failed(s) : APR_SUCCESS;
}

/*
 * Decrypted private keys. Encoding one would take it out of its tile, so the
 * object itself is kept. It stays valid because libcrypto is never unloaded.
 */

ssl_asn1_t *modssl_utile_key_set(apr_hash_t *table, const char *id, EVP_PKEY *pkey)
{
    struct kept_key *kept = (struct kept_key *)ssl_asn1_table_get(table, id);

    if (!kept) {
        kept = ap_calloc(1, sizeof(*kept));
        apr_hash_set(table, id, APR_HASH_KEY_STRING, kept);
    }
    EVP_PKEY_free(kept->pkey);
    kept->pkey = EVP_PKEY_up_ref(pkey) ? pkey : NULL;
    return &kept->asn1;
}

int modssl_utile_key_use(SSL_CTX *ctx, const ssl_asn1_t *asn1)
{
    return asn1 && SSL_CTX_use_PrivateKey(ctx, ((const struct kept_key *)asn1)->pkey) == 1;
}

/*
 * Ticket key files
 */

apr_status_t modssl_utile_ticket_key_read(modssl_ticket_key_t *key, apr_file_t *file)
{
    struct modssl_utile_ticket_key *secret = utile_malloc(tile, sizeof(*secret));
    int entered = secret ? utile_enter(tile) : -1;
    apr_status_t rv;

    if (entered < 0) {
        return errno;
    }
    /* The file is not buffered, so the kernel writes straight into the tile. */
    rv = apr_file_read_full(file, secret, sizeof(*secret), NULL);
    memcpy(key->key_name, secret->name, sizeof(key->key_name));
    utile_leave(tile, entered);

    key->in_tile = secret;
    return rv;
}

/* OpenSSL makes the callback on a private stack, and keeps both contexts in a tile. */
int modssl_utile_ticket_key_use(const modssl_ticket_key_t *key, const unsigned char *iv,
                                EVP_CIPHER_CTX *cipher, EVP_MAC_CTX *mac, int encrypt)
{
    struct modssl_utile_ticket_key *secret = key->in_tile;
    const OSSL_PARAM params[] = {
        OSSL_PARAM_octet_string(OSSL_MAC_PARAM_KEY, secret->hmac, sizeof(secret->hmac)),
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, "sha256", 0),
        OSSL_PARAM_END
    };
    int entered = enter_tile(ap_server_conf);
    int ok = entered >= 0
             && EVP_CipherInit_ex(cipher, EVP_aes_128_cbc(), NULL, secret->aes, iv, encrypt)
             && EVP_MAC_CTX_set_params(mac, params);

    utile_leave(tile, entered);
    return ok ? 1 : -1;
}

/*
 * The session cache. An entry is the encoded session under AES key wrap with
 * padding (RFC 5649). That authenticates, needs no nonce that forked processes
 * could repeat, and keeps all of its state on the stack.
 */

int modssl_utile_session_is_stateless(const SSL *ssl)
{
    /* OpenSSL offers these sessions to the cache, but resumes them from the ticket alone. */
    return SSL_version(ssl) == TLS1_3_VERSION && !(SSL_get_options(ssl) & SSL_OP_NO_TICKET)
           && SSL_get_max_early_data(ssl) == 0;
}

static void encrypt_block(const unsigned char in[16], unsigned char out[16], const void *key)
{
    AES_encrypt(in, out, key);
}

static void decrypt_block(const unsigned char in[16], unsigned char out[16], const void *key)
{
    AES_decrypt(in, out, key);
}

struct seal_request {
    server_rec *s;
    SSL_SESSION *session;
    unsigned char *entry;
    size_t length;
};

static void *seal_session(void *arg)
{
    struct seal_request *request = arg;
    unsigned char buffer[MODSSL_SESSION_MAX_DER], *end = buffer;
    int entered, length = i2d_SSL_SESSION(request->session, NULL);

    if (length > (int)sizeof(buffer) - WRAP_OVERHEAD) {
        ap_log_error(APLOG_MARK, APLOG_ERR, 0, request->s,
                     "session is too big (%d bytes)", length);
        return NULL;
    }
    if (length <= 0) {
        return NULL;
    }

    /* Wrapping starts by copying the session to its output, so that has to be here too. */
    if (i2d_SSL_SESSION(request->session, &end) == length
        && (entered = enter_tile(request->s)) >= 0) {
        request->length = CRYPTO_128_wrap_pad(&cache_key->seal, NULL, buffer, buffer, length,
                                              encrypt_block);
        utile_leave(tile, entered);
        memcpy(request->entry, buffer, request->length);
    }
    OPENSSL_cleanse(buffer, length);
    return NULL;
}

unsigned int modssl_utile_session_seal(server_rec *s, SSL_SESSION *session,
                                       unsigned char entry[MODSSL_SESSION_MAX_DER])
{
    struct seal_request request = { s, session, entry, 0 };

    call_privately(s, seal_session, &request);
    return request.length;
}

struct open_request {
    server_rec *s;
    const unsigned char *entry;
    size_t length;
};

static void *open_session(void *arg)
{
    const struct open_request *request = arg;
    unsigned char buffer[MODSSL_SESSION_MAX_DER];
    const unsigned char *start = buffer;
    SSL_SESSION *session;
    size_t length;
    int entered = enter_tile(request->s);

    if (entered < 0) {
        return NULL;
    }
    length = CRYPTO_128_unwrap_pad(&cache_key->open, NULL, buffer, request->entry,
                                   request->length, decrypt_block);
    utile_leave(tile, entered);
    if (!length) {
        ap_log_error(APLOG_MARK, APLOG_DEBUG, 0, request->s,
                     "Ignoring a session cache entry that this configuration did not seal");
        return NULL;
    }

    session = d2i_SSL_SESSION(NULL, &start, (long)length);
    OPENSSL_cleanse(buffer, length);
    return session;
}

SSL_SESSION *modssl_utile_session_open(server_rec *s, const unsigned char *id, int id_length,
                                       const unsigned char *entry, unsigned int length)
{
    struct open_request request = { s, entry, length };
    SSL_SESSION *session;
    const unsigned char *own_id;
    unsigned int own_length;

    if (length > MODSSL_SESSION_MAX_DER
        || !(session = call_privately(s, open_session, &request))) {
        return NULL;
    }

    /* Whoever can write to the cache could have moved an entry to another id. */
    own_id = SSL_SESSION_get_id(session, &own_length);
    if (own_length != (unsigned int)id_length || memcmp(own_id, id, own_length) != 0) {
        SSL_SESSION_free(session);
        return NULL;
    }
    return session;
}
