/* SPDX-License-Identifier: MIT */
/* TLS for the tests. */
#ifndef CONNECTION_H
#define CONNECTION_H

#include <openssl/ssl.h>

#include "support.h"

/* With the key and certificate of a key_file(), or for a client if that is NULL. */
SSL_CTX *new_context(const struct file *identity);

/* Both ends in this thread, joined by memory. */
struct pair {
	SSL *server, *client;
};

struct pair new_pair(SSL_CTX *server, SSL_CTX *client);
void shake_hands(const struct pair *pair);
/* Sends a record each way. */
void exchange(const struct pair *pair);
void free_pair(const struct pair *pair);

#endif /* CONNECTION_H */
