// SPDX-License-Identifier: MIT
/* The census of QUIC's packet keys. The client is another process, which says what to look for. */
#include <arpa/inet.h>
#include <sys/socket.h>

#include "connection.h"

static const unsigned char protocol[] = "\4test";
static struct sockaddr_in address = { .sin_family = AF_INET };

static void add_keylog(const SSL *ssl, const char *line)
{
	(void)ssl;
	needles_add_quic_keylog(needles(), line);
}

static void run_client(void *unused)
{
	SSL_CTX *context = SSL_CTX_new(OSSL_QUIC_client_method());
	const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	char byte;
	SSL *ssl;

	(void)unused;
	SSL_CTX_set_keylog_callback(context, add_keylog);
	CHECK_OK(connect(fd, (struct sockaddr *)&address, sizeof(address)));
	CHECK_MADE(ssl = SSL_new(context));
	CHECK_SSL(SSL_set_fd(ssl, fd));
	CHECK_EQ(SSL_set_alpn_protos(ssl, protocol, sizeof(protocol) - 1), 0);
	CHECK_SSL(SSL_connect(ssl));
	do
		CHECK_SSL(SSL_write(ssl, "x", 1));
	while (SSL_read(ssl, &byte, 1) == 1 && byte == 'x');
	CHECK_EQ(byte, '.');
}

static int choose(SSL *ssl, const unsigned char **chosen, unsigned char *size,
		  const unsigned char *offered, unsigned int offered_size, void *unused)
{
	(void)ssl, (void)offered_size, (void)unused;
	*chosen = offered + 1;
	*size = offered[0];
	return SSL_TLSEXT_ERR_OK;
}

static void answer(SSL *ssl, const char *reply)
{
	char byte;

	CHECK_SSL(SSL_read(ssl, &byte, 1));
	CHECK_SSL(SSL_write(ssl, reply, 1));
}

SCENARIO(server)
{
	static const char *const labels[] = { "SERVER_TRAFFIC_SECRET_0 quic key",
					      "CLIENT_TRAFFIC_SECRET_0 quic key",
					      "SERVER_TRAFFIC_SECRET_0 quic ku" };
	const struct file identity = key_file("key", "EC");
	const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	socklen_t size = sizeof(address);
	SSL *listener, *ssl;
	SSL_CTX *context;
	pid_t client;

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	CHECK_OK(bind(fd, (struct sockaddr *)&address, size));
	CHECK_OK(getsockname(fd, (struct sockaddr *)&address, &size));
	client = start_child(run_client, NULL);

	CHECK_MADE(context = SSL_CTX_new(OSSL_QUIC_server_method()));
	CHECK_SSL(SSL_CTX_use_certificate_chain_file(context, identity.path));
	CHECK_SSL(SSL_CTX_use_PrivateKey_file(context, identity.path, SSL_FILETYPE_PEM));
	SSL_CTX_set_alpn_select_cb(context, choose, NULL);
	CHECK_MADE(listener = SSL_new_listener(context, 0));
	CHECK_SSL(SSL_set_fd(listener, fd));
	CHECK_MADE(ssl = SSL_accept_connection(listener, 0));

	answer(ssl, "x");
	answer(ssl, "x");
	check_census(labels, ARRAY_SIZE(labels));
	CHECK_SSL(SSL_key_update(ssl, SSL_KEY_UPDATE_REQUESTED));
	answer(ssl, "x");
	answer(ssl, ".");
	wait_for_child(client);
	SSL_free(ssl);
	SSL_free(listener);
	if (is_protected())
		check_no_copy();
}
UNDER(none, server)
UNDER(separate, server)
