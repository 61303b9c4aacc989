// SPDX-License-Identifier: MIT
#include "connection.h"

SSL_CTX *new_context(const struct file *identity)
{
	SSL_CTX *context = SSL_CTX_new(identity ? TLS_server_method() : TLS_client_method());

	CHECK_MADE(context);
	/* For the tests' short RSA keys */
	SSL_CTX_set_security_level(context, 0);
	if (identity) {
		CHECK_SSL(SSL_CTX_use_certificate_chain_file(context, identity->path));
		CHECK_SSL(SSL_CTX_use_PrivateKey_file(context, identity->path, SSL_FILETYPE_PEM));
		CHECK_SSL(SSL_CTX_check_private_key(context));
	}
	return context;
}

struct pair new_pair(SSL_CTX *server, SSL_CTX *client)
{
	const struct pair pair = { SSL_new(server), SSL_new(client) };
	BIO *server_end, *client_end;

	CHECK_MADE(pair.server && pair.client);
	CHECK_SSL(BIO_new_bio_pair(&server_end, 4096, &client_end, 4096));
	SSL_set_bio(pair.server, server_end, server_end);
	SSL_set_bio(pair.client, client_end, client_end);
	SSL_set_accept_state(pair.server);
	SSL_set_connect_state(pair.client);
	return pair;
}

static bool step(SSL *end)
{
	const int result = SSL_do_handshake(end);
	const int error = SSL_get_error(end, result);

	if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE)
		CHECK_SSL(result);
	return result == 1;
}

void shake_hands(const struct pair *pair)
{
	for (bool done = false; !done;) {
		done = step(pair->client);
		done &= step(pair->server);
	}
}

static void send_byte(SSL *from, SSL *to)
{
	char byte = 0;

	CHECK_SSL(SSL_write(from, "x", 1));
	CHECK_SSL(SSL_read(to, &byte, 1));
	CHECK_EQ(byte, 'x');
}

void exchange(const struct pair *pair)
{
	send_byte(pair->client, pair->server);
	send_byte(pair->server, pair->client);
}

void free_pair(const struct pair *pair)
{
	SSL_free(pair->server);
	SSL_free(pair->client);
}
