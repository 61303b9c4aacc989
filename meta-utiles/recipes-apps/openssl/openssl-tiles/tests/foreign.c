// SPDX-License-Identifier: MIT
/* Keys that reach code which is not OpenSSL's own: another provider, or an accelerator's method. */
#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/decoder.h>
#include <openssl/provider.h>
#include <openssl/rsa.h>

#include "support.h"

static int keys_received;

static void *new_key(void *provider)
{
	(void)provider;
	return &keys_received;
}

static void free_key(void *key)
{
	(void)key;
}

static int has(const void *key, int selection)
{
	return key && selection;
}

static int import(void *key, int selection, const OSSL_PARAM params[])
{
	keys_received += OSSL_PARAM_locate_const(params, OSSL_PKEY_PARAM_PRIV_KEY) != NULL;
	return has(key, selection);
}

static const OSSL_PARAM *import_types(int selection)
{
	(void)selection;
	return NULL;
}

#define FUNCTION(id, function) { OSSL_FUNC_##id, (void (*)(void))(function) }

static const OSSL_ALGORITHM *query(void *provider, int operation, int *no_cache)
{
	static const OSSL_DISPATCH functions[] = {
		FUNCTION(KEYMGMT_NEW, new_key),
		FUNCTION(KEYMGMT_FREE, free_key),
		FUNCTION(KEYMGMT_HAS, has),
		FUNCTION(KEYMGMT_IMPORT, import),
		FUNCTION(KEYMGMT_IMPORT_TYPES, import_types),
		{ 0 },
	};
	static const OSSL_ALGORITHM algorithms[] = {
		{ "X25519:1.3.101.110", "provider=foreign", functions, NULL },
		{ 0 },
	};

	(void)provider;
	*no_cache = 0;
	return operation == OSSL_OP_KEYMGMT ? algorithms : NULL;
}

static int start_provider(const OSSL_CORE_HANDLE *core, const OSSL_DISPATCH *in,
			  const OSSL_DISPATCH **out, void **provider)
{
	static const OSSL_DISPATCH functions[] = { FUNCTION(PROVIDER_QUERY_OPERATION, query), { 0 } };

	(void)in;
	*out = functions;
	*provider = (void *)core;
	return 1;
}

/* As with FIPS, the base provider decodes, and another manages the key. */
static EVP_PKEY *decode_for(const char *manager)
{
	/* PKCS#8 for the X25519 key whose 32 bytes are zeroes */
	static const unsigned char der[48] = {
		0x30, 46, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 101, 110, 4, 34, 4, 32,
	};
	OSSL_LIB_CTX *library = OSSL_LIB_CTX_new();
	EVP_PKEY *key = NULL;

	CHECK_SSL(OSSL_PROVIDER_add_builtin(library, "foreign", start_provider));
	CHECK_MADE(OSSL_PROVIDER_load(library, "base"));
	CHECK_MADE(OSSL_PROVIDER_load(library, manager));
	OSSL_DECODER_from_bio(OSSL_DECODER_CTX_new_for_pkey(&key, "DER", NULL, "X25519",
							    EVP_PKEY_KEYPAIR, library, "?provider=base"),
			      BIO_new_mem_buf(der, sizeof(der)));
	return key;
}

SCENARIO(decoding_for_another_provider_is_an_export)
{
	const bool denied = policy_is("deny");

	CHECK_MADE(decode_for("default"));
	CHECK_EQ(tally("exports"), 0);
	if (denied)
		CHECK(!decode_for("foreign"));
	else
		CHECK_MADE(decode_for("foreign"));
	CHECK_EQ(keys_received, !denied);
	CHECK_EQ(tally("exports"), !denied);
}
UNDER(shared, decoding_for_another_provider_is_an_export)
UNDER(deny, decoding_for_another_provider_is_an_export)

static BIGNUM *kept;

static int accelerate(BIGNUM *result, const BIGNUM *input, RSA *key, BN_CTX *context)
{
	if (!kept)
		kept = BN_dup(RSA_get0_n(key));
	return RSA_meth_get_mod_exp(RSA_PKCS1_OpenSSL())(result, input, key, context);
}

SCENARIO(an_accelerator_keeps_a_number)
{
	RSA *key = EVP_PKEY_get1_RSA(generate("RSA"));
	RSA_METHOD *method = RSA_meth_dup(RSA_PKCS1_OpenSSL());
	unsigned char digest[32] = { 1 }, signature[512];
	unsigned int size;

	CHECK_SSL(RSA_meth_set_mod_exp(method, accelerate));
	CHECK_SSL(RSA_set_method(key, method));
	CHECK_SSL(RSA_sign(NID_sha256, digest, sizeof(digest), signature, &size, key));
	CHECK_SSL(RSA_verify(NID_sha256, digest, sizeof(digest), signature, size, key));
	CHECK_EQ(BN_cmp(kept, RSA_get0_n(key)), 0);
	BN_free(kept);
}
UNDER(none, an_accelerator_keeps_a_number)
UNDER(shared, an_accelerator_keeps_a_number)
