// SPDX-License-Identifier: MIT
/*
 * usage: speed RSA.pem EC.pem
 *
 * Each file has a key and its certificate. Prints "name<TAB>value" for each figure: nanoseconds,
 * or kilobytes for the last. In a connection only the server's calls count.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>

#include "measure.h"

#define ROUNDS 9
#define RECORD_MAX 16384
#define NEED(call) ((call) ? (void)0 : fail(#call))

static long long spent;

static void __attribute__((noreturn)) fail(const char *what)
{
	ERR_print_errors_fp(stderr);
	errx(1, "%s failed", what);
}

#define TIMED(statement)                                                                           \
	do {                                                                                       \
		spent -= now_ns();                                                                 \
		statement;                                                                         \
		spent += now_ns();                                                                 \
	} while (0)

struct round {
	void (*run)(void *arg);
	void *arg;
};

static long long time_round(void *arg)
{
	const struct round *round = arg;

	spent = 0;
	round->run(round->arg);
	return spent;
}

static void print_cost(const char *name, void (*run)(void *), void *arg)
{
	printf("%s\t%lld\n", name, fastest(ROUNDS, time_round, &(struct round){ run, arg }));
}

static void sign_once(EVP_PKEY *key)
{
	static const unsigned char message[128];
	EVP_MD_CTX *context = EVP_MD_CTX_new();
	unsigned char signature[512];
	size_t size = sizeof(signature);

	NEED(EVP_DigestSignInit_ex(context, NULL, "SHA256", NULL, NULL, key, NULL) == 1);
	NEED(EVP_DigestSign(context, signature, &size, message, sizeof(message)) == 1);
	EVP_MD_CTX_free(context);
}

static void sign(void *key)
{
	TIMED(sign_once(key));
}

static void draw_random(void *unused)
{
	unsigned char bytes[32];

	(void)unused;
	TIMED(NEED(RAND_bytes(bytes, sizeof(bytes)) == 1));
}

struct link {
	SSL_CTX *server_context, *client_context;
	SSL *server, *client;
	int reply_size;
};

static void open_link(struct link *link)
{
	BIO *server_end, *client_end;
	int done = 0;

	NEED(BIO_new_bio_pair(&server_end, 2 * RECORD_MAX, &client_end, 2 * RECORD_MAX));
	TIMED(NEED(link->server = SSL_new(link->server_context)));
	NEED(link->client = SSL_new(link->client_context));
	SSL_set_bio(link->server, server_end, server_end);
	SSL_set_bio(link->client, client_end, client_end);
	while (done != 1) {
		SSL_connect(link->client);
		TIMED(done = SSL_accept(link->server));
		NEED(!ERR_peek_error());
	}
	NEED(SSL_connect(link->client) == 1);
}

static void close_link(const struct link *link)
{
	TIMED(SSL_shutdown(link->server); SSL_free(link->server));
	SSL_free(link->client);
}

static void handshake(void *link)
{
	open_link(link);
	close_link(link);
}

static void request(void *arg)
{
	static char bytes[RECORD_MAX];
	const struct link *link = arg;

	NEED(SSL_write(link->client, bytes, 100) == 100);
	TIMED(NEED(SSL_read(link->server, bytes, sizeof(bytes)) == 100));
	TIMED(NEED(SSL_write(link->server, bytes, link->reply_size) == link->reply_size));
	NEED(SSL_read(link->client, bytes, sizeof(bytes)) == link->reply_size);
}

static struct link new_link(const char *identity, int version)
{
	const struct link link = {
		.server_context = SSL_CTX_new(TLS_server_method()),
		.client_context = SSL_CTX_new(TLS_client_method()),
	};

	NEED(SSL_CTX_use_certificate_chain_file(link.server_context, identity));
	NEED(SSL_CTX_use_PrivateKey_file(link.server_context, identity, SSL_FILETYPE_PEM));
	NEED(SSL_CTX_set_dh_auto(link.server_context, 1));
	NEED(SSL_CTX_set_max_proto_version(link.client_context, version));
	NEED(SSL_CTX_set_cipher_list(link.client_context, "DHE-RSA-AES256-GCM-SHA384"));
	NEED(SSL_CTX_set1_groups_list(link.client_context, "X25519"));
	return link;
}

/* The kernel counts the pages of tiles in this too. */
static void print_resident(void)
{
	FILE *status = fopen("/proc/self/status", "re");
	char line[128];

	NEED(status);
	while (fgets(line, sizeof(line), status)) {
		if (!strncmp(line, "VmRSS:", 6))
			printf("resident_kb\t%ld\n", strtol(line + 6, NULL, 10));
	}
	fclose(status);
}

int main(int argc, char **argv)
{
	struct link rsa, ec;

	if (argc != 3)
		errx(2, "usage: speed RSA.pem EC.pem");
	rsa = new_link(argv[1], TLS1_2_VERSION);
	ec = new_link(argv[2], TLS1_3_VERSION);

	print_cost("sign_rsa", sign, SSL_CTX_get0_privatekey(rsa.server_context));
	print_cost("sign_ecdsa", sign, SSL_CTX_get0_privatekey(ec.server_context));
	print_cost("random", draw_random, NULL);
	print_cost("handshake_tls12", handshake, &rsa);
	print_cost("handshake_tls13", handshake, &ec);

	open_link(&ec);
	ec.reply_size = 16;
	print_cost("request_16", request, &ec);
	ec.reply_size = 1024;
	print_cost("request_1k", request, &ec);
	ec.reply_size = RECORD_MAX;
	print_cost("request_16k", request, &ec);
	print_resident();
	return 0;
}
