/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Keeps mod_ssl's own secrets in tiles, as far as httpd's policy asks.
 * Those that OpenSSL holds are protected by OpenSSL.
 */
#ifndef SSL_UTILE_H
#define SSL_UTILE_H

/* Once for each configuration, before any other call. What it makes ends with pconf. */
apr_status_t modssl_utile_init(server_rec *s, apr_pool_t *pconf);

/* Whether the policy puts private keys, or the secrets of sessions, in tiles. */
int modssl_utile_protects_keys(void);
int modssl_utile_protects_sessions(void);

/*
 * Decrypted private keys, which outlast restarts. These take the place of
 * ssl_asn1_table_set() and of decoding its result.
 */
ssl_asn1_t *modssl_utile_key_set(apr_hash_t *table, const char *id, EVP_PKEY *pkey);
int modssl_utile_key_use(SSL_CTX *ctx, const ssl_asn1_t *asn1);

/* Ticket key files. The second does the work of ssl_callback_SessionTicket(). */
apr_status_t modssl_utile_ticket_key_read(modssl_ticket_key_t *key, apr_file_t *file);
int modssl_utile_ticket_key_use(const modssl_ticket_key_t *key, const unsigned char *iv,
                                EVP_CIPHER_CTX *cipher, EVP_MAC_CTX *mac, int encrypt);

/* Whether a cache entry for this connection could never be asked for. */
int modssl_utile_session_is_stateless(const SSL *ssl);

/* Entries of the session cache. Sealing returns the length, or 0 on failure. */
unsigned int modssl_utile_session_seal(server_rec *s, SSL_SESSION *session,
                                       unsigned char entry[MODSSL_SESSION_MAX_DER]);
SSL_SESSION *modssl_utile_session_open(server_rec *s, const unsigned char *id, int id_length,
                                       const unsigned char *entry, unsigned int length);

#endif /* SSL_UTILE_H */
