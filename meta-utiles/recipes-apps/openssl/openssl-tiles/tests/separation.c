// SPDX-License-Identifier: MIT
/* A tile for each key and each connection: what one's bracket can see of another. */
#include <openssl/rand.h>
#include <utile.h>

#include "connection.h"

#define CONNECTIONS 1000
/* Of tiles that libcrypto keeps idle */
#define POOL 64

static int census_in_export(const OSSL_PARAM params[], void *unused)
{
	(void)params, (void)unused;
	CHECK_GT(census("first"), 0);
	CHECK_EQ(census("second") > 0, policy_is("shared"));
	return 1;
}

SCENARIO(keys)
{
	const struct file first = key_file("first", "EC"), second = key_file("second", "EC");
	EVP_PKEY *key = read_key(&first);

	use_key(read_key(&second));
	CHECK_SSL(EVP_PKEY_export(key, EVP_PKEY_KEYPAIR, census_in_export, NULL));
}
UNDER(shared, keys)
UNDER(separate, keys)

static size_t most_found;

/* Key generation calls this inside the connection's bracket. */
static int census_for_random_bytes(unsigned char *bytes, int size)
{
	const size_t found = census("key share");

	if (found > most_found)
		most_found = found;
	return RAND_OpenSSL()->bytes(bytes, size);
}

SCENARIO(connections)
{
	static const RAND_METHOD watcher = { .bytes = census_for_random_bytes };
	const struct file file = key_file("identity", "EC");
	SSL_CTX *server = new_context(&file), *client = new_context(NULL);
	struct pair first, second;
	EVP_PKEY *share;

	CHECK_SSL(SSL_CTX_set1_groups_list(client, "X25519"));
	first = new_pair(server, client);
	shake_hands(&first);
	CHECK_SSL(SSL_get_tmp_key(first.client, &share));
	look_for_key("key share", share);

	second = new_pair(server, client);
	CHECK_SSL(RAND_set_rand_method(&watcher));
	CHECK_EQ(SSL_do_handshake(second.client), -1);
	CHECK_EQ(most_found > 0, policy_is("shared"));
}
UNDER(shared, connections)
UNDER(separate, connections)

/* Resumption without a key exchange keeps this quick. Each pair is two connections. */
SCENARIO(thousand_connections)
{
	const struct file file = key_file("identity", "EC");
	SSL_CTX *server = new_context(&file), *client = new_context(NULL);
	static struct pair pairs[CONNECTIONS / 2];
	int before;

	CHECK_SSL(SSL_CTX_set_max_proto_version(client, TLS1_2_VERSION));
	pairs[0] = new_pair(server, client);
	shake_hands(&pairs[0]);
	before = count_tiles() - 2;
	for (size_t i = 1; i < ARRAY_SIZE(pairs); i++) {
		pairs[i] = new_pair(server, client);
		CHECK_SSL(SSL_set_session(pairs[i].client, SSL_get_session(pairs[0].client)));
		shake_hands(&pairs[i]);
	}
	CHECK_EQ(count_tiles() - before, CONNECTIONS);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		exchange(&pairs[i]);
		free_pair(&pairs[i]);
	}
	CHECK_EQ(count_tiles() - before, POOL);
}
UNDER(separate, thousand_connections)

SCENARIO(out_of_tiles)
{
	const struct file file = key_file("identity", "EC");
	SSL_CTX *server, *client = new_context(NULL);
	struct pair pair;
	int before;

	while (utile_create() > 0)
		;
	CHECK_EQ(errno, ENOSPC);
	before = count_tiles();
	server = new_context(&file);
	pair = new_pair(server, client);
	shake_hands(&pair);
	exchange(&pair);
	CHECK_EQ(count_tiles(), before);
	check_no_copy();
}

TEST_ROOT(out_of_tiles_separate)
{
	test_set_knob("/proc/sys/kernel/utile/max_tiles", 16);
	run_scenario("separate", "out_of_tiles");
}
