// SPDX-License-Identifier: MIT
/* OpenSSL's keys: as they come, in its secure heap, and in tiles by a policy. */
#include <openssl/core_names.h>
#include <utile.h>

#include "keeper.h"

#define ALL_TYPES	((1 << KEY_TYPES) - 1)
/* Leaves room for an RSA signature's temporaries and each thread's random generators. */
#define SECURE_BASE	(64 * KB)
#define SECURE_MIN	16

static void plain_start(unsigned int count, bool shared)
{
	(void)count;
	(void)shared;
}

static void secure_start(unsigned int count, bool shared)
{
	size_t size = SECURE_BASE;

	(void)shared;
	while (size < SECURE_BASE + (count - 1) * crypto_sign_SEEDBYTES)
		size *= 2;
	/* 2 would mean that it has no guard pages, or is not locked in memory. */
	MUST_SSL(CRYPTO_secure_malloc_init(size, SECURE_MIN) == 1);
}

/* Not through a decoder: upstream's leave copies on the heap, secure heap or no. */
static EVP_PKEY *load_ed25519(void)
{
	EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "ED25519", NULL);
	struct ed25519_key *bytes = OPENSSL_secure_malloc(sizeof(*bytes));
	EVP_PKEY *key = NULL;
	OSSL_PARAM params[3];

	MUST_SSL(context && bytes);
	read_ed25519(bytes);
	params[0] = OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PRIV_KEY, bytes->seed,
						      sizeof(bytes->seed));
	params[1] = OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, bytes->public,
						      sizeof(bytes->public));
	params[2] = OSSL_PARAM_construct_end();
	MUST_SSL(EVP_PKEY_fromdata_init(context) == 1);
	MUST_SSL(EVP_PKEY_fromdata(context, &key, EVP_PKEY_KEYPAIR, params) == 1);
	OPENSSL_secure_clear_free(bytes, sizeof(*bytes));
	EVP_PKEY_CTX_free(context);
	return key;
}

static void *openssl_load(enum key_type type)
{
	return type == KEY_ED25519 ? load_ed25519() : read_private_key(type);
}

static bool has_tiles(void)
{
	struct utile_stats stats;

	MUST(utile_get_stats(&stats, sizeof(stats)) == 0);
	return stats.tiles > 0;
}

static void expect_no_tiles(void)
{
	if (has_tiles())
		errx(1, "a policy has put the keys of a baseline in tiles");
}

static void expect_tiles(void)
{
	if (!has_tiles())
		errx(1, "the keys are not in tiles: that needs the layer's OpenSSL, and a policy");
}

static void openssl_touch(void *key)
{
	unsigned char seed[crypto_sign_SEEDBYTES];
	size_t size = sizeof(seed);

	MUST_SSL(EVP_PKEY_get_raw_private_key(key, seed, &size) == 1);
}

/* With a new context each time, as in a TLS handshake. */
static void openssl_sign(void *key, struct signature *signature)
{
	EVP_MD_CTX *context = EVP_MD_CTX_new();

	signature->size = sizeof(signature->bytes);
	MUST_SSL(context);
	MUST_SSL(EVP_DigestSignInit_ex(context, NULL, digest_for(key), NULL, NULL, key, NULL) == 1);
	MUST_SSL(EVP_DigestSign(context, signature->bytes, &signature->size, message,
				sizeof(message)) == 1);
	EVP_MD_CTX_free(context);
}

static void openssl_release(void *key)
{
	EVP_PKEY_free(key);
}

#define OPENSSL_KEEPER(name_, start_, finish_) {					\
	.name = (name_), .types = ALL_TYPES, .start = (start_), .load = openssl_load,	\
	.finish = (finish_), .touch = openssl_touch, .sign = openssl_sign,		\
	.release = openssl_release,							\
}

const struct keeper openssl_keeper = OPENSSL_KEEPER("openssl", plain_start, expect_no_tiles);
const struct keeper secure_heap_keeper =
	OPENSSL_KEEPER("secure-heap", secure_start, expect_no_tiles);
const struct keeper openssl_tiles_keeper =
	OPENSSL_KEEPER("openssl-tiles", plain_start, expect_tiles);
