/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Keeps libssl's secrets in tiles.  Brackets go round the key schedule, each
 * record's cipher and the sealing of tickets, and never round a message.
 */
#ifndef OSSL_SSL_TILE_H
#define OSSL_SSL_TILE_H
#pragma once

#include <openssl/ssl.h>
#include "internal/tile_api.h"

#ifndef OPENSSL_NO_SSL3_METHOD
#error "The key schedule of SSLv3 has no brackets"
#endif

struct ssl_connection_st;
struct ossl_record_layer_st;

#define SSL_TILE_RECORD (OSSL_TILE_STACK | OSSL_TILE_ROUTE_SYMMETRIC)
#define SSL_TILE_SCHEDULE (SSL_TILE_RECORD | OSSL_TILE_WITH_SESSIONS)
/* Keys made here join the connection's tile.  Their provider does the rest. */
#define SSL_TILE_EXCHANGE OSSL_TILE_STACK

#define SSL_TILE_BRACKET(s, fn, ...) \
    OSSL_TILE_BRACKET((s)->tile, SSL_TILE_SCHEDULE, fn, __VA_ARGS__)
#define SSL_TILE_SESSIONS (ssl_tile_api()->shared(OSSL_TILE_SESSIONS))
#define SSL_TILE_TICKETS (ssl_tile_api()->shared(OSSL_TILE_TICKETS))
/* Anyone can work out the keys of QUIC's first packets. */
#define SSL_TILE_QUIC(level) ((level) == QUIC_ENC_LEVEL_INITIAL ? NULL : SSL_TILE_SESSIONS)
/* Opening a ticket ends in a parser, so only these steps get the private stack. */
#define SSL_TILE_TICKET_CALL(fn, ...) \
    OSSL_TILE_CALL(SSL_TILE_TICKETS, SSL_TILE_RECORD, fn, __VA_ARGS__)

/* Declarations, which last to the end of their block.  See internal/tile.h. */
#define SSL_TILE_SUSPEND SSL_TILE_SCOPE_(suspend)
#define SSL_TILE_STEP_OUTSIDE SSL_TILE_SCOPE_(step_outside)
#define SSL_TILE_SCOPE_(how)                                \
    const OSSL_TILE_STATE tile_state_                       \
        __attribute__((cleanup(ssl_tile_resume), unused))   \
        = ssl_tile_api()->how()

const OSSL_TILE_API *ssl_tile_api(void);
void ssl_tile_resume(const OSSL_TILE_STATE *state);

/* In ordinary memory if |tile| is NULL.  OPENSSL_free() frees either. */
void *ssl_tile_zalloc(OSSL_TILE *tile, size_t size);
/* Either side may be in |tile|, or be a session's master key. */
int ssl_tile_copy(OSSL_TILE *tile, void *to, const void *from, size_t size);
/* Always true if sessions are not protected. */
int ssl_tile_may_export(const char *what);
/* The same for the key log, where a denial is no error. */
int ssl_tile_may_log_secret(void);

int ssl_tile_connection_init(struct ssl_connection_st *s);
void ssl_tile_connection_cleanup(struct ssl_connection_st *s);
void ssl_tile_record_layer_cleanup(struct ossl_record_layer_st *rl);
void ssl_tile_free_cipher(OSSL_TILE *tile, EVP_CIPHER_CTX *cipher);

/* Gives |session| room for its secrets, and those of |from| unless it is NULL. */
int ssl_tile_session_init(SSL_SESSION *session, const SSL_SESSION *from);
void ssl_tile_session_cleanup(SSL_SESSION *session);
/* Prints the master key in hex, if the export policy allows that. */
int ssl_tile_print_master_key(BIO *bio, const SSL_SESSION *session);

typedef SSL_SESSION *SSL_TILE_DECODER(SSL_SESSION **a, const unsigned char **pp,
    long length, OSSL_LIB_CTX *libctx, const char *propq);
/*
 * A session has the peer's certificate in it.  So |decode| runs with every
 * tile locked, on a copy whose master key is zeroes.
 */
SSL_SESSION *ssl_tile_decode_session(SSL_TILE_DECODER *decode, SSL_SESSION **a,
    const unsigned char **pp, long length, OSSL_LIB_CTX *libctx,
    const char *propq);

int ssl_tile_new_ticket_keys(SSL_CTX *ctx);
/* |keys| is the HMAC key and then the AES key. */
int ssl_tile_set_ticket_keys(SSL_CTX *ctx, const unsigned char *keys);
int ssl_tile_get_ticket_keys(const SSL_CTX *ctx, unsigned char *keys);

#endif
