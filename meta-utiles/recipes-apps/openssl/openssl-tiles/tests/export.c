// SPDX-License-Identifier: MIT
/* The export policy, on each way out of a tile. */
#include <syslog.h>

#include <openssl/core_names.h>
#include <openssl/rsa.h>

#include "connection.h"

static struct file log_file;
static EVP_PKEY *rsa, *ed25519, *legacy;
static struct pair pair;
static bool logged_secret;

/* Whether syslog() has been given @text since the last call. */
static bool was_logged(const char *text)
{
	static off_t seen;
	char lines[4096];
	const ssize_t size = pread(log_file.fd, lines, sizeof(lines) - 1, seen);

	CHECK_OK(size);
	seen += size;
	lines[size] = '\0';
	return strstr(lines, text);
}

static void capture_log(void)
{
	log_file = new_file();
	CHECK_OK(dup2(log_file.fd, STDERR_FILENO));
	openlog("test", LOG_PERROR, LOG_USER);
}

static bool as_pem(void)
{
	return PEM_write_bio_PrivateKey(BIO_new(BIO_s_mem()), rsa, NULL, NULL, 0, NULL, NULL);
}

static bool as_traditional_pem(void)
{
	return PEM_write_bio_PrivateKey_traditional(BIO_new(BIO_s_mem()), rsa, NULL, NULL, 0, NULL,
						    NULL);
}

static bool as_encrypted_pem(void)
{
	return PEM_write_bio_PrivateKey(BIO_new(BIO_s_mem()), ed25519, EVP_aes_128_cbc(), NULL, 0,
					NULL, "passphrase");
}

static bool as_der(void)
{
	unsigned char *der = NULL;

	return i2d_PrivateKey(rsa, &der) > 0;
}

static bool as_pkcs8(void)
{
	return EVP_PKEY2PKCS8(rsa);
}

static bool as_text(void)
{
	BIO *out = BIO_new(BIO_s_mem());
	char *text;

	EVP_PKEY_print_private(out, rsa, 0, NULL);
	CHECK_SSL(BIO_write(out, "", 1));
	BIO_get_mem_data(out, &text);
	return strstr(text, "prime1");
}

static bool as_parameters(void)
{
	OSSL_PARAM *params;

	return EVP_PKEY_todata(rsa, EVP_PKEY_KEYPAIR, &params);
}

static bool as_one_parameter(void)
{
	BIGNUM *factor = NULL;

	return EVP_PKEY_get_bn_param(rsa, OSSL_PKEY_PARAM_RSA_FACTOR1, &factor);
}

static bool as_raw_bytes(void)
{
	unsigned char bytes[32];
	size_t size = sizeof(bytes);

	return EVP_PKEY_get_raw_private_key(ed25519, bytes, &size);
}

static bool as_legacy_number(void)
{
	unsigned char bytes[128];

	return BN_bn2bin(RSA_get0_d(EVP_PKEY_get0_RSA(rsa)), bytes);
}

static bool as_legacy_der(void)
{
	unsigned char *der = NULL;

	return i2d_RSAPrivateKey(EVP_PKEY_get0_RSA(rsa), &der) > 0;
}

static bool as_legacy_text(void)
{
	return RSA_print(BIO_new(BIO_s_mem()), EVP_PKEY_get0_RSA(rsa), 0);
}

static bool as_legacy_blob(void)
{
	return i2b_PrivateKey_bio(BIO_new(BIO_s_mem()), rsa) > 0;
}

static bool as_legacy_parameters(void)
{
	OSSL_PARAM *params;

	return EVP_PKEY_todata(legacy, EVP_PKEY_KEYPAIR, &params);
}

static bool master_key(void)
{
	unsigned char bytes[64];

	return SSL_SESSION_get_master_key(SSL_get_session(pair.server), bytes, sizeof(bytes));
}

static bool printed_session(void)
{
	BIO *out = BIO_new(BIO_s_mem());
	char *text;

	CHECK_SSL(SSL_SESSION_print(out, SSL_get_session(pair.server)));
	CHECK_SSL(BIO_write(out, "", 1));
	BIO_get_mem_data(out, &text);
	return !strstr(text, "(withheld)");
}

static bool ticket_keys(void)
{
	unsigned char bytes[80];

	return SSL_CTX_get_tlsext_ticket_keys(SSL_get_SSL_CTX(pair.server), bytes, sizeof(bytes));
}

static void log_secret(const SSL *ssl, const char *line)
{
	(void)ssl;
	logged_secret = strchr(line, ' ');
}

static bool key_log(void)
{
	SSL_CTX_set_keylog_callback(SSL_get_SSL_CTX(pair.server), log_secret);
	CHECK_SSL(SSL_key_update(pair.client, SSL_KEY_UPDATE_NOT_REQUESTED));
	exchange(&pair);
	return logged_secret;
}

#define WAY(function) { #function, function }

static const struct {
	const char *name;
	bool (*succeeds)(void);
} ways[] = {
	WAY(as_pem),
	WAY(as_traditional_pem),
	WAY(as_encrypted_pem),
	WAY(as_der),
	WAY(as_pkcs8),
	WAY(as_text),
	WAY(as_parameters),
	WAY(as_one_parameter),
	WAY(as_raw_bytes),
	WAY(as_legacy_number),
	WAY(as_legacy_der),
	WAY(as_legacy_text),
	WAY(as_legacy_blob),
	WAY(as_legacy_parameters),
	WAY(master_key),
	WAY(printed_session),
	WAY(ticket_keys),
	WAY(key_log),
};

/* Under "deny" even a child cannot write a key, so these are made here. */
static void connect_with_new_key(void)
{
	SSL_CTX *server = SSL_CTX_new(TLS_server_method());

	rsa = generate("RSA");
	ed25519 = generate("ED25519");
	SSL_CTX_set_security_level(server, 0);
	CHECK_SSL(SSL_CTX_use_certificate(server, self_signed(rsa)));
	CHECK_SSL(SSL_CTX_use_PrivateKey(server, rsa));
	CHECK_SSL(SSL_CTX_check_private_key(server));
	pair = new_pair(server, new_context(NULL));
	shake_hands(&pair);
	exchange(&pair);
}

SCENARIO(ways_out)
{
	OSSL_PARAM *params;

	capture_log();
	connect_with_new_key();
	use_key(rsa);
	use_key(ed25519);
	CHECK_SSL(EVP_PKEY_print_public(BIO_new(BIO_s_mem()), rsa, 0, NULL));
	CHECK_SSL(EVP_PKEY_assign_RSA(legacy = EVP_PKEY_new(), EVP_PKEY_get1_RSA(rsa)));
	use_key(legacy);
	CHECK_SSL(EVP_PKEY_todata(legacy, EVP_PKEY_PUBLIC_KEY, &params));
	CHECK(!is_protected() || !OSSL_PARAM_locate(params, OSSL_PKEY_PARAM_RSA_D));
	/* None of that was an export. */
	CHECK(!was_logged("utiles"));

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		test_context("%s", ways[i].name);
		CHECK_EQ(ways[i].succeeds(), !policy_is("deny"));
		if (policy_is("deny"))
			CHECK(was_logged("utiles: openssl: denied the export of "));
		else if (policy_is("log"))
			CHECK(was_logged("utiles: openssl: exported "));
		else
			CHECK(!was_logged("utiles"));
		ERR_clear_error();
	}
}
UNDER(none, ways_out)
UNDER(shared, ways_out)
UNDER(log, ways_out)
UNDER_ANY_USER(deny, ways_out)

SCENARIO(error_names_the_cause)
{
	const char *data = "";

	rsa = generate("RSA");
	CHECK(!as_pem());
	ERR_peek_error_data(&data, NULL);
	CHECK(strstr(data, "policy denies the export of a private key (RSA)"));
}
UNDER(deny, error_names_the_cause)
