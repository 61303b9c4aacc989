// SPDX-License-Identifier: MIT
/* The census of TLS secrets. The peer is another process, which tells us what to look for. */
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>

#include <openssl/core_names.h>
#include <openssl/kdf.h>

#include "connection.h"

#define WORKERS 3
#define CENSUSES 4

static const struct suite {
	int version;
	const char *cipher, *group;
	/* TLS 1.2: the sizes of each MAC key and each cipher key in the key block */
	size_t mac_size, key_size;
} suites[] = {
	{ TLS1_3_VERSION, "TLS_AES_128_GCM_SHA256", "X25519", 0, 0 },
	{ TLS1_3_VERSION, "TLS_CHACHA20_POLY1305_SHA256", "X25519MLKEM768", 0, 0 },
	{ TLS1_3_VERSION, "TLS_AES_256_GCM_SHA384", "P-256", 0, 0 },
	{ TLS1_2_VERSION, "ECDHE-RSA-AES128-GCM-SHA256", "X25519", 0, 16 },
	{ TLS1_2_VERSION, "DHE-RSA-AES256-GCM-SHA384", "X25519", 0, 32 },
	{ TLS1_2_VERSION, "AES128-SHA256", "X25519", 32, 16 },
};

static const struct suite *suite;
static struct file identity;
static int sockets[2];
/* Which end is under test */
static bool we_serve;

static SSL_CTX *context_for_suite(bool server)
{
	SSL_CTX *context = new_context(server ? &identity : NULL);

	CHECK_SSL(SSL_CTX_set_max_proto_version(context, suite->version));
	CHECK_SSL(suite->version == TLS1_3_VERSION ?
			  SSL_CTX_set_ciphersuites(context, suite->cipher) :
			  SSL_CTX_set_cipher_list(context, suite->cipher));
	CHECK_SSL(SSL_CTX_set1_groups_list(context, suite->group));
	CHECK_SSL(SSL_CTX_set_dh_auto(context, 1));
	return context;
}

static void add_keylog(const SSL *ssl, const char *line)
{
	(void)ssl;
	needles_add_keylog(needles(), line);
}

static void add_key_block(SSL *ssl, unsigned char *master, size_t master_size)
{
	char *digest = strstr(suite->cipher, "SHA384") ? "SHA384" : "SHA256";
	unsigned char seed[13 + 64] = "key expansion", block[128];
	const OSSL_PARAM params[] = {
		OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, digest, 0),
		OSSL_PARAM_octet_string(OSSL_KDF_PARAM_SECRET, master, master_size),
		OSSL_PARAM_octet_string(OSSL_KDF_PARAM_SEED, seed, sizeof(seed)),
		OSSL_PARAM_END
	};
	const unsigned char *keys = block + 2 * suite->mac_size;

	SSL_get_server_random(ssl, seed + 13, 32);
	SSL_get_client_random(ssl, seed + 13 + 32, 32);
	CHECK_SSL(EVP_KDF_derive(EVP_KDF_CTX_new(EVP_KDF_fetch(NULL, "TLS1-PRF", NULL)), block,
				 sizeof(block), params));
	for (size_t side = 0; side < 2; side++) {
		if (suite->mac_size)
			needles_add(needles(), "MAC key", block + side * suite->mac_size,
				    suite->mac_size);
		needles_add(needles(), "record key", keys + side * suite->key_size,
			    suite->key_size);
	}
}

static void add_premaster(SSL *ssl)
{
	EVP_PKEY *ours = NULL, *theirs = NULL;
	unsigned char secret[256];
	size_t size = sizeof(secret);
	EVP_PKEY_CTX *context;

	if (!SSL_get_tmp_key(ssl, &ours) || !SSL_get_peer_tmp_key(ssl, &theirs) ||
	    strstr(suite->group, "MLKEM"))
		return;
	context = EVP_PKEY_CTX_new_from_pkey(NULL, ours, NULL);
	CHECK_SSL(EVP_PKEY_derive_init(context));
	CHECK_SSL(EVP_PKEY_derive_set_peer(context, theirs));
	CHECK_SSL(EVP_PKEY_derive(context, secret, &size));
	needles_add(needles(), "premaster", secret, size);
}

static void add_connection(SSL *ssl)
{
	unsigned char master[64];
	const size_t size = SSL_SESSION_get_master_key(SSL_get_session(ssl), master, sizeof(master));

	needles_add(needles(), "master key", master, size);
	add_premaster(ssl);
	if (suite->version == TLS1_2_VERSION)
		add_key_block(ssl, master, size);
}

/* What only the end under test knows. */
static void add_own_secrets(void *arg)
{
	SSL *ssl = arg;
	unsigned char tickets[80];
	EVP_PKEY *share;

	CHECK_SSL(SSL_CTX_get_tlsext_ticket_keys(SSL_get_SSL_CTX(ssl), tickets, sizeof(tickets)));
	needles_add(needles(), "ticket HMAC key", tickets + 16, 32);
	needles_add(needles(), "ticket AES key", tickets + 48, 32);
	if (SSL_get_tmp_key(ssl, &share) && !strstr(suite->group, "MLKEM"))
		needles_add_key(needles(), "key share", share);
}

static void talk(SSL *ssl, bool first)
{
	char byte;

	if (first)
		CHECK_SSL(SSL_write(ssl, "x", 1));
	CHECK_SSL(SSL_read(ssl, &byte, 1));
	if (!first)
		CHECK_SSL(SSL_write(ssl, "x", 1));
}

/* The way of a session through an external cache. */
static SSL_SESSION *through_der(SSL_SESSION *session)
{
	static unsigned char der[4096];
	unsigned char *end = der;
	const unsigned char *next = der;
	SSL_SESSION *copy;

	CHECK_LT(i2d_SSL_SESSION(session, NULL), sizeof(der));
	CHECK_SSL(i2d_SSL_SESSION(session, &end));
	CHECK_MADE(copy = d2i_SSL_SESSION(NULL, &next, end - der));
	CHECK(next == end);
	explicit_bzero(der, sizeof(der));
	return copy;
}

static void check_connection(SSL *ssl)
{
	static const char *const tls13[] = {
		"CLIENT_TRAFFIC_SECRET_N key", "SERVER_TRAFFIC_SECRET_N", "EXPORTER_SECRET",
		"master key", "ticket HMAC key", "ticket AES key",
	};
	static const char *const tls12[] = { "CLIENT_RANDOM", "record key", "ticket AES key" };

	in_child(add_own_secrets, ssl);
	if (suite->version == TLS1_3_VERSION)
		check_census(tls13, ARRAY_SIZE(tls13));
	else
		check_census(tls12, ARRAY_SIZE(tls12));
}

/* A full handshake and a resumed one, each with data, an exporter and a key update. */
static void run_end(bool tested)
{
	const bool server = tested == we_serve;
	SSL_CTX *context = context_for_suite(server);
	SSL_SESSION *session = NULL;

	if (!tested)
		SSL_CTX_set_keylog_callback(context, add_keylog);
	for (int resumed = 0; resumed < 2; resumed++) {
		SSL *ssl = SSL_new(context);
		unsigned char material[32];

		CHECK_SSL(SSL_set_fd(ssl, sockets[tested]));
		CHECK_SSL(SSL_set_session(ssl, session));
		CHECK_SSL(server ? SSL_accept(ssl) : SSL_connect(ssl));
		CHECK_EQ(SSL_session_reused(ssl), resumed);
		CHECK_SSL(SSL_export_keying_material(ssl, material, sizeof(material), "test", 4,
						     NULL, 0, 0));
		talk(ssl, tested);
		if (tested && suite->version == TLS1_3_VERSION)
			CHECK_SSL(SSL_key_update(ssl, SSL_KEY_UPDATE_REQUESTED));
		talk(ssl, tested);
		if (!tested)
			add_connection(ssl);
		talk(ssl, tested);

		SSL_SESSION_free(session);
		session = server ? NULL : through_der(SSL_get_session(ssl));
		if (tested)
			check_connection(ssl);
		talk(ssl, tested);
		SSL_set_shutdown(ssl, SSL_SENT_SHUTDOWN);
		SSL_free(ssl);
	}
	SSL_SESSION_free(session);
	SSL_CTX_free(context);
}

static void run_peer(void *unused)
{
	(void)unused;
	close(sockets[true]);
	run_end(false);
}

/* Otherwise it is chance whether a secret that was freed unwiped lasts until the census. */
static void never_free(void *block, const char *file, int line)
{
	(void)block, (void)file, (void)line;
}

static void *always_move(void *block, size_t size, const char *file, int line)
{
	const size_t old_size = malloc_usable_size(block);
	void *moved = CRYPTO_malloc(size, file, line);

	return moved && block ? memcpy(moved, block, size < old_size ? size : old_size) : moved;
}

static void run_suites(void)
{
	CHECK_SSL(CRYPTO_set_mem_functions(NULL, always_move, never_free));
	identity = key_file("identity", "RSA");
	/* This policy protects no key from a file. */
	if (policy_is("sessions"))
		memset(needles(), 0, sizeof(*needles()));

	for (suite = suites; suite < suites + ARRAY_SIZE(suites); suite++) {
		pid_t peer;

		test_context("%s with %s", suite->cipher, suite->group);
		CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
		peer = start_child(run_peer, NULL);
		close(sockets[false]);
		run_end(true);
		wait_for_child(peer);
		close(sockets[true]);
	}
	if (is_protected())
		check_no_copy();
}

SCENARIO(server)
{
	we_serve = true;
	run_suites();
}
UNDER(none, server)
UNDER_ANY_USER(shared, server)
UNDER(separate, server)
UNDER(sessions, server)

SCENARIO(client)
{
	run_suites();
}
UNDER(none, client)
UNDER(separate, client)

static void census_at_message(int sent, int version, int type, const void *message, size_t size,
			      SSL *ssl, void *count)
{
	(void)version, (void)message, (void)size, (void)ssl;
	if (sent || type != SSL3_RT_HANDSHAKE)
		return;
	++*(int *)count;
	check_no_copy();
}

static void census_at_certificate(void *parent, void *ptr, CRYPTO_EX_DATA *data, int index,
				  long argl, void *count)
{
	(void)parent, (void)ptr, (void)data, (void)index, (void)argl;
	++*(int *)count;
	check_no_copy();
}

static int accept_any(int verified, X509_STORE_CTX *store)
{
	(void)verified, (void)store;
	return 1;
}

/* The last certificate to be parsed is the client's, inside its ticket. */
SCENARIO(parsers)
{
	const struct file file = key_file("identity", "EC");
	SSL_CTX *server = new_context(&file), *client = new_context(NULL);
	int messages = 0, certificates = 0;
	struct pair first, second;

	SSL_CTX_set_verify(server, SSL_VERIFY_PEER, accept_any);
	CHECK_SSL(SSL_CTX_set_session_id_context(server, (const unsigned char *)"test", 4));
	CHECK_SSL(SSL_CTX_use_certificate(client, SSL_CTX_get0_certificate(server)));
	CHECK_SSL(SSL_CTX_use_PrivateKey(client, SSL_CTX_get0_privatekey(server)));
	SSL_CTX_set_msg_callback(server, census_at_message);
	SSL_CTX_set_msg_callback_arg(server, &messages);
	CHECK_OK(X509_get_ex_new_index(0, &certificates, census_at_certificate, NULL, NULL));

	first = new_pair(server, client);
	shake_hands(&first);
	exchange(&first);
	CHECK_EQ(messages, 4);
	CHECK_GE(certificates, 2);
	certificates = 0;

	second = new_pair(server, client);
	CHECK_SSL(SSL_set_session(second.client, SSL_get_session(first.client)));
	shake_hands(&second);
	CHECK(SSL_session_reused(second.server));
	CHECK_GE(certificates, 1);
}
UNDER(shared, parsers)

static struct {
	SSL_CTX *server, *client;
	struct pair pairs[WORKERS];
	atomic_int handshakes;
	atomic_bool stop;
} busy;

static void add_busy_secrets(void *unused)
{
	unsigned char bytes[80];

	(void)unused;
	CHECK_SSL(SSL_CTX_get_tlsext_ticket_keys(busy.server, bytes, sizeof(bytes)));
	needles_add(needles(), "ticket keys", bytes + 16, 64);
	suite = &suites[3];
	for (size_t i = 0; i < WORKERS; i++)
		add_connection(busy.pairs[i].client);
}

static void *keep_busy(void *established)
{
	while (!busy.stop) {
		const struct pair pair = new_pair(busy.server, busy.client);

		shake_hands(&pair);
		free_pair(&pair);
		busy.handshakes++;
		for (int i = 0; i < 20; i++)
			exchange(established);
	}
	return NULL;
}

SCENARIO(other_threads_in_handshakes)
{
	static const char *const labels[] = { "identity", "ticket", "master key", "record key" };
	pthread_t workers[WORKERS];

	identity = key_file("identity", "RSA");
	suite = &suites[3];
	busy.server = new_context(&identity);
	busy.client = context_for_suite(false);
	for (size_t i = 0; i < WORKERS; i++) {
		busy.pairs[i] = new_pair(busy.server, busy.client);
		shake_hands(&busy.pairs[i]);
	}
	in_child(add_busy_secrets, NULL);
	CHECK_SSL(SSL_CTX_set_max_proto_version(busy.client, TLS1_3_VERSION));

	for (size_t i = 0; i < WORKERS; i++)
		CHECK_EQ(pthread_create(&workers[i], NULL, keep_busy, &busy.pairs[i]), 0);
	for (int i = 0; i < CENSUSES || busy.handshakes < 2 * WORKERS; i++)
		check_census(labels, ARRAY_SIZE(labels));
	busy.stop = true;
	for (size_t i = 0; i < WORKERS; i++)
		CHECK_EQ(pthread_join(workers[i], NULL), 0);
}
UNDER(none, other_threads_in_handshakes)
UNDER(shared, other_threads_in_handshakes)
UNDER(separate, other_threads_in_handshakes)
