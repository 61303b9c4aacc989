// SPDX-License-Identifier: MIT
/*
 * usage: hold [-2] [-s] [-r] [-n COUNT] [-k KEYLOG] HOST PORT
 *
 * Opens connections to 127.0.0.1, prints "ready", and holds them until standard
 * input ends. Then each must answer a request for HOST.
 *
 *   -2  TLS 1.2 instead of 1.3
 *   -s  hold them one byte short of the end of the handshake
 *   -r  let later connections resume the first one's session
 */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <openssl/err.h>
#include <openssl/ssl.h>

struct connection {
	SSL *ssl;
	int socket;
	char last_byte;
};

static const char *host;
static FILE *keylog;

static void require(bool ok, const char *what)
{
	if (!ok) {
		ERR_print_errors_fp(stderr);
		errx(1, "%s failed", what);
	}
}

static void log_secret(const SSL *ssl, const char *line)
{
	(void)ssl;
	require(fprintf(keylog, "%s\n", line) > 0 && !fflush(keylog), "writing the key log");
}

static void open_connection(struct connection *c, SSL_CTX *context, int port)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	int on = 1;

	c->socket = socket(AF_INET, SOCK_STREAM, 0);
	if (c->socket < 0 || setsockopt(c->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) < 0 ||
	    connect(c->socket, (struct sockaddr *)&address, sizeof(address)) < 0)
		err(1, "connect");
	c->ssl = SSL_new(context);
	require(c->ssl && SSL_set_fd(c->ssl, c->socket) && SSL_set_tlsext_host_name(c->ssl, host),
		"SSL_new");
}

/* Sends the first flight, and all but the last byte of the second. */
static void start_handshake(struct connection *c)
{
	BIO *in = BIO_new(BIO_s_mem()), *out = BIO_new(BIO_s_mem());
	char buffer[16384];
	int size;

	require(in && out, "BIO_new");
	SSL_set_bio(c->ssl, in, out);
	SSL_connect(c->ssl);
	size = BIO_read(out, buffer, sizeof(buffer));
	require(size > 0 && write(c->socket, buffer, size) == size, "the first flight");

	while (!BIO_pending(out)) {
		size = read(c->socket, buffer, sizeof(buffer));
		require(size > 0 && BIO_write(in, buffer, size) == size, "the server's flight");
		size = SSL_connect(c->ssl);
		require(size == 1 || SSL_get_error(c->ssl, size) == SSL_ERROR_WANT_READ, "SSL_connect");
	}
	size = BIO_read(out, buffer, sizeof(buffer)) - 1;
	require(size > 0 && write(c->socket, buffer, size) == size, "the second flight");
	c->last_byte = buffer[size];
}

static void finish_handshake(struct connection *c)
{
	require(write(c->socket, &c->last_byte, 1) == 1 && SSL_set_fd(c->ssl, c->socket) &&
		SSL_connect(c->ssl) == 1, "the end of the handshake");
}

static void request(struct connection *c)
{
	static const char ok[] = "HTTP/1.1 200 ";
	char text[1024];
	int size = snprintf(text, sizeof(text), "HEAD / HTTP/1.1\r\nHost: %s\r\n\r\n", host);

	require(size < (int)sizeof(text) && SSL_write(c->ssl, text, size) == size, "a request");
	size = 0;
	do {
		int more = SSL_read(c->ssl, text + size, sizeof(text) - 1 - size);

		require(more > 0, "reading a response");
		size += more;
		text[size] = '\0';
	} while (!strstr(text, "\r\n\r\n"));
	if (strncmp(text, ok, sizeof(ok) - 1) != 0)
		errx(1, "the server answered %s", text);
}

int main(int argc, char **argv)
{
	SSL_CTX *context = SSL_CTX_new(TLS_client_method());
	int option, count = 1, version = TLS1_3_VERSION;
	bool stall = false, resume = false;
	struct connection *connections;

	while ((option = getopt(argc, argv, "2srn:k:")) > 0) {
		if (option == '2')
			version = TLS1_2_VERSION;
		else if (option == 's')
			stall = true;
		else if (option == 'r')
			resume = true;
		else if (option == 'n')
			count = atoi(optarg);
		else if (option != 'k')
			return 2;
		else if (!(keylog = fopen(optarg, "a")))
			err(1, "%s", optarg);
	}
	if (argc - optind != 2 || count < 1)
		errx(2, "usage: hold [-2] [-s] [-r] [-n COUNT] [-k KEYLOG] HOST PORT");
	host = argv[optind];

	signal(SIGPIPE, SIG_IGN);
	connections = calloc(count, sizeof(*connections));
	require(connections && context && SSL_CTX_set_min_proto_version(context, version) &&
		SSL_CTX_set_max_proto_version(context, version), "setting up");
	if (keylog)
		SSL_CTX_set_keylog_callback(context, log_secret);

	for (struct connection *c = connections; c < connections + count; c++) {
		open_connection(c, context, atoi(argv[optind + 1]));
		if (resume && c > connections)
			require(SSL_set_session(c->ssl, SSL_get_session(c[-1].ssl)), "SSL_set_session");
		if (stall) {
			start_handshake(c);
		} else {
			require(SSL_connect(c->ssl) == 1, "SSL_connect");
			request(c);
		}
	}

	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		continue;

	for (struct connection *c = connections; c < connections + count; c++) {
		if (stall)
			finish_handshake(c);
		request(c);
		SSL_shutdown(c->ssl);
		SSL_free(c->ssl);
	}
	free(connections);
	return 0;
}
