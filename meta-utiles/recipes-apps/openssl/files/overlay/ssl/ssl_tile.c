/* SPDX-License-Identifier: Apache-2.0 */
#include <openssl/rand.h>
#include "internal/cryptlib.h"
#include "internal/nelem.h"
#include "ssl_local.h"
#include "record/methods/recmethod_local.h"

#define SESSION_SECRETS_SIZE (EVP_MAX_MD_SIZE + TLS13_MAX_RESUMPTION_PSK_LENGTH)
#define CONNECTION_SECRETS 10

/* Two versions, the cipher and the session's id come before its master key. */
#define FIELDS_BEFORE_MASTER_KEY 4

const OSSL_TILE_API *ssl_tile_api(void)
{
    static const OSSL_TILE_API *cached;
    const OSSL_TILE_API *api = __atomic_load_n(&cached, __ATOMIC_RELAXED);

    if (api == NULL) {
        api = OSSL_LIB_CTX_get_data(NULL, OSSL_LIB_CTX_TILE_API_INDEX);
        if (api == NULL)
            OPENSSL_die("this libssl needs a libcrypto that has tiles",
                OPENSSL_FILE, OPENSSL_LINE);
        __atomic_store_n(&cached, api, __ATOMIC_RELAXED);
    }
    return api;
}

void ssl_tile_resume(const OSSL_TILE_STATE *state)
{
    ssl_tile_api()->resume(state);
}

void *ssl_tile_zalloc(OSSL_TILE *tile, size_t size)
{
    return tile != NULL ? tile->api->zalloc(tile, size) : OPENSSL_zalloc(size);
}

/* memcpy() would leave the secret in NEON registers, for a signal to spill. */
static int copy_bytes(volatile unsigned char *to, const unsigned char *from,
    size_t size)
{
    while (size-- > 0)
        *to++ = *from++;
    return 1;
}

int ssl_tile_copy(OSSL_TILE *tile, void *to, const void *from, size_t size)
{
    return OSSL_TILE_CALL(tile, OSSL_TILE_WITH_SESSIONS, copy_bytes, to, from, size);
}

int ssl_tile_may_export(const char *what)
{
    return SSL_TILE_SESSIONS == NULL || ssl_tile_api()->may_export(what);
}

int ssl_tile_may_log_secret(void)
{
    int allowed;

    ERR_set_mark();
    allowed = ssl_tile_may_export("a secret to the key log");
    ERR_pop_to_mark();
    return allowed;
}

int ssl_tile_connection_init(SSL_CONNECTION *s)
{
    unsigned char **const secrets[CONNECTION_SECRETS] = {
        &s->early_secret, &s->handshake_secret, &s->master_secret,
        &s->resumption_master_secret, &s->client_finished_secret,
        &s->server_finished_secret, &s->client_app_traffic_secret,
        &s->server_app_traffic_secret, &s->exporter_master_secret,
        &s->early_exporter_master_secret
    };
    unsigned char *block;

    s->tile = ssl_tile_api()->acquire(OSSL_TILE_SESSIONS);
    block = ssl_tile_zalloc(s->tile, CONNECTION_SECRETS * EVP_MAX_MD_SIZE);
    if (block == NULL)
        return 0;
    for (size_t i = 0; i < OSSL_NELEM(secrets); i++)
        *secrets[i] = block + i * EVP_MAX_MD_SIZE;
    return 1;
}

void ssl_tile_connection_cleanup(SSL_CONNECTION *s)
{
    OPENSSL_clear_free(s->early_secret, CONNECTION_SECRETS * EVP_MAX_MD_SIZE);
    ssl_tile_api()->release(s->tile);
}

static int free_record_keys(OSSL_RECORD_LAYER *rl)
{
    EVP_CIPHER_CTX_free(rl->enc_ctx);
    EVP_MAC_CTX_free(rl->mac_ctx);
    EVP_MD_CTX_free(rl->md_ctx);
    OPENSSL_free(rl->iv);
    OPENSSL_free(rl->nonce);
    return 1;
}

void ssl_tile_record_layer_cleanup(OSSL_RECORD_LAYER *rl)
{
    if (rl->tile == NULL)
        return;
    (void)OSSL_TILE_CALL(rl->tile, 0, free_record_keys, rl);
    rl->enc_ctx = NULL;
    rl->mac_ctx = NULL;
    rl->md_ctx = NULL;
    rl->iv = rl->nonce = NULL;
    ssl_tile_api()->release(rl->tile);
}

static int free_cipher(EVP_CIPHER_CTX *cipher)
{
    EVP_CIPHER_CTX_free(cipher);
    return 1;
}

void ssl_tile_free_cipher(OSSL_TILE *tile, EVP_CIPHER_CTX *cipher)
{
    (void)OSSL_TILE_CALL(tile, 0, free_cipher, cipher);
}

/* A session outlives its connection, so it cannot use that one's tile. */
int ssl_tile_session_init(SSL_SESSION *session, const SSL_SESSION *from)
{
    OSSL_TILE *tile = SSL_TILE_SESSIONS;

    session->early_secret = session->master_key = NULL;
    OSSL_TILE_BRACKET(tile, 0, ssl_tile_session_init, session, from);

    if ((session->early_secret = ssl_tile_zalloc(tile, SESSION_SECRETS_SIZE)) == NULL)
        return 0;
    session->master_key = session->early_secret + EVP_MAX_MD_SIZE;
    return from == NULL
        || copy_bytes(session->early_secret, from->early_secret,
            EVP_MAX_MD_SIZE + from->master_key_length);
}

void ssl_tile_session_cleanup(SSL_SESSION *session)
{
    OPENSSL_clear_free(session->early_secret, SESSION_SECRETS_SIZE);
}

int ssl_tile_print_master_key(BIO *bio, const SSL_SESSION *session)
{
    unsigned char key[TLS13_MAX_RESUMPTION_PSK_LENGTH];
    size_t length;
    int ok = 1;

    ERR_set_mark();
    length = SSL_SESSION_get_master_key(session, key, sizeof(key));
    ERR_pop_to_mark();
    if (length != session->master_key_length)
        return BIO_puts(bio, "(withheld)") > 0;
    for (size_t i = 0; ok && i < length; i++)
        ok = BIO_printf(bio, "%02X", key[i]) > 0;
    OPENSSL_cleanse(key, length);
    return ok;
}

/* Takes the next DER element from |der|.  Nothing longer than 16 MB fits. */
static int next_element(PACKET *der, PACKET *content)
{
    unsigned int tag, first;
    unsigned long length = 0;

    if (!PACKET_get_1(der, &tag) || !PACKET_get_1(der, &first))
        return 0;
    if (first < 0x80)
        return PACKET_get_sub_packet(der, content, first);
    if (first == 0x80 || first > 0x83)
        return 0;
    for (unsigned int byte; first > 0x80; first--) {
        if (!PACKET_get_1(der, &byte))
            return 0;
        length = length << 8 | byte;
    }
    return PACKET_get_sub_packet(der, content, length);
}

static int find_master_key(const unsigned char *der, long length, size_t *size,
    PACKET *key)
{
    PACKET rest, fields;

    if (length < 0 || !PACKET_buf_init(&rest, der, (size_t)length)
        || !next_element(&rest, &fields))
        return 0;
    *size = (size_t)(PACKET_data(&rest) - der);
    for (int i = 0; i <= FIELDS_BEFORE_MASTER_KEY; i++)
        if (!next_element(&fields, key))
            return 0;
    return 1;
}

SSL_SESSION *ssl_tile_decode_session(SSL_TILE_DECODER *decode, SSL_SESSION **a,
    const unsigned char **pp, long length, OSSL_LIB_CTX *libctx,
    const char *propq)
{
    OSSL_TILE *tile = SSL_TILE_SESSIONS;
    SSL_SESSION *given = a != NULL ? *a : NULL, *session = given;
    unsigned char *blanked;
    const unsigned char *p;
    size_t size, before, after;
    PACKET key;

    if (tile == NULL)
        return decode(a, pp, length, libctx, propq);

    if (!find_master_key(*pp, length, &size, &key)) {
        ERR_raise_data(ERR_LIB_SSL, ERR_R_ASN1_LIB, "the session is not in DER");
        return NULL;
    }
    if ((blanked = OPENSSL_zalloc(size)) == NULL)
        return NULL;
    before = (size_t)(PACKET_data(&key) - *pp);
    after = before + PACKET_remaining(&key);
    memcpy(blanked, *pp, before);
    memcpy(blanked + after, *pp + after, size - after);
    p = blanked;
    {
        SSL_TILE_STEP_OUTSIDE;

        session = decode(&session, &p, (long)size, libctx, propq);
    }
    OPENSSL_free(blanked);

    if (session == NULL)
        return NULL;
    if (session->master_key_length != PACKET_remaining(&key)
        || !ssl_tile_copy(tile, session->master_key, PACKET_data(&key),
            session->master_key_length)) {
        if (session != given)
            SSL_SESSION_free(session);
        return NULL;
    }
    if (a != NULL)
        *a = session;
    *pp += size;
    return session;
}

int ssl_tile_new_ticket_keys(SSL_CTX *ctx)
{
    SSL_CTX_EXT_SECURE *keys = ctx->ext.secure;

    OSSL_TILE_BRACKET(SSL_TILE_TICKETS, OSSL_TILE_STACK, ssl_tile_new_ticket_keys, ctx);

    return RAND_priv_bytes_ex(ctx->libctx, keys->tick_hmac_key,
               sizeof(keys->tick_hmac_key), 0)
        > 0
        && RAND_priv_bytes_ex(ctx->libctx, keys->tick_aes_key,
               sizeof(keys->tick_aes_key), 0)
        > 0;
}

int ssl_tile_set_ticket_keys(SSL_CTX *ctx, const unsigned char *keys)
{
    return ssl_tile_copy(SSL_TILE_TICKETS, ctx->ext.secure, keys,
        sizeof(*ctx->ext.secure));
}

int ssl_tile_get_ticket_keys(const SSL_CTX *ctx, unsigned char *keys)
{
    return ssl_tile_may_export("the ticket keys")
        && ssl_tile_copy(SSL_TILE_TICKETS, keys, ctx->ext.secure,
            sizeof(*ctx->ext.secure));
}
