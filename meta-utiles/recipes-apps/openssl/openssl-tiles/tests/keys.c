// SPDX-License-Identifier: MIT
/* The census of private keys: each type, from each source. */
#include <openssl/pkcs12.h>
#include <openssl/rand.h>
#include <openssl/store.h>

#include "support.h"

#define PASSPHRASE "open sesame"
/* Of the function that turns a passphrase into a key */
#define ITERATIONS 2

static const char *const types[] = {
	"RSA", "EC", "ED25519", "X25519", "DH", "ML-DSA-44", "ML-KEM-768",
};

#define TYPES ARRAY_SIZE(types)

struct format {
	const char *name;
	int (*write)(BIO *out, EVP_PKEY *key);
	EVP_PKEY *(*read)(const char *path);
};

static int write_pem(BIO *out, EVP_PKEY *key)
{
	return PEM_write_bio_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL);
}

static X509_SIG *encrypt_key(EVP_PKEY *key)
{
	return PKCS8_encrypt(-1, EVP_aes_256_cbc(), PASSPHRASE, -1, NULL, 0, ITERATIONS,
			     EVP_PKEY2PKCS8(key));
}

static int write_encrypted_pem(BIO *out, EVP_PKEY *key)
{
	return PEM_write_bio_PKCS8(out, encrypt_key(key));
}

static int write_traditional(BIO *out, EVP_PKEY *key)
{
	if (!EVP_PKEY_is_a(key, "RSA") && !EVP_PKEY_is_a(key, "EC"))
		return write_pem(out, key);
	return PEM_write_bio_PrivateKey_traditional(out, key, EVP_aes_128_cbc(), NULL, 0, NULL,
						    PASSPHRASE);
}

static int write_der(BIO *out, EVP_PKEY *key)
{
	return i2d_PrivateKey_bio(out, key);
}

static int write_encrypted_der(BIO *out, EVP_PKEY *key)
{
	return i2d_PKCS8_bio(out, encrypt_key(key));
}

static int write_pkcs12(BIO *out, EVP_PKEY *key)
{
	return i2d_PKCS12_bio(out, PKCS12_create(PASSPHRASE, "key", key, NULL, NULL, 0, 0,
						 ITERATIONS, ITERATIONS, 0));
}

static EVP_PKEY *read_and_free(BIO *in, EVP_PKEY *(*read)(BIO *, EVP_PKEY **, pem_password_cb *,
							  void *))
{
	EVP_PKEY *key = read(in, NULL, NULL, PASSPHRASE);

	BIO_free(in);
	return key;
}

static EVP_PKEY *read_pem(const char *path)
{
	return read_and_free(BIO_new_file(path, "r"), PEM_read_bio_PrivateKey);
}

static EVP_PKEY *read_stream(const char *path)
{
	FILE *stream = fopen(path, "r");
	EVP_PKEY *key;

	CHECK(stream);
	key = PEM_read_PrivateKey(stream, NULL, NULL, PASSPHRASE);
	fclose(stream);
	return key;
}

static EVP_PKEY *read_pipe(const char *path)
{
	char command[64];
	FILE *stream;
	EVP_PKEY *key;

	snprintf(command, sizeof(command), "cat %s", path);
	CHECK((stream = popen(command, "r")));
	key = PEM_read_PrivateKey(stream, NULL, NULL, PASSPHRASE);
	/* BusyBox's cat asks for more after the end, and would get SIGPIPE if we had gone. */
	CHECK_EQ(getc(stream), EOF);
	CHECK_EQ(pclose(stream), 0);
	return key;
}

static EVP_PKEY *read_der(const char *path)
{
	BIO *in = BIO_new_file(path, "r");
	EVP_PKEY *key = d2i_PrivateKey_bio(in, NULL);

	BIO_free(in);
	return key;
}

static EVP_PKEY *read_encrypted_der(const char *path)
{
	return read_and_free(BIO_new_file(path, "r"), d2i_PKCS8PrivateKey_bio);
}

static EVP_PKEY *read_pkcs12(const char *path)
{
	BIO *in = BIO_new_file(path, "r");
	PKCS12 *bundle = d2i_PKCS12_bio(in, NULL);
	EVP_PKEY *key = NULL;

	CHECK_SSL(PKCS12_parse(bundle, PASSPHRASE, &key, NULL, NULL));
	PKCS12_free(bundle);
	BIO_free(in);
	return key;
}

/* As the openssl command does. */
static EVP_PKEY *read_store(const char *path)
{
	OSSL_STORE_CTX *store = OSSL_STORE_open(path, NULL, NULL, NULL, NULL);
	OSSL_STORE_INFO *info;
	EVP_PKEY *key;

	CHECK_MADE(store);
	CHECK_MADE(info = OSSL_STORE_load(store));
	key = OSSL_STORE_INFO_get1_PKEY(info);
	OSSL_STORE_INFO_free(info);
	OSSL_STORE_close(store);
	return key;
}

static const struct format formats[] = {
	{ "PEM", write_pem, read_pem },
	{ "PEM in a FILE", write_pem, read_stream },
	{ "PEM in a pipe", write_pem, read_pipe },
	{ "PEM in a store", write_pem, read_store },
	{ "traditional PEM", write_traditional, read_pem },
	{ "encrypted PKCS#8 as PEM", write_encrypted_pem, read_pem },
	{ "DER", write_der, read_der },
	{ "DER in a store", write_der, read_store },
	{ "encrypted PKCS#8 as DER", write_encrypted_der, read_encrypted_der },
	{ "PKCS#12", write_pkcs12, read_pkcs12 },
};

static struct file files[ARRAY_SIZE(formats)][TYPES];

static void write_files(void *unused)
{
	(void)unused;
	for (size_t type = 0; type < TYPES; type++) {
		EVP_PKEY *key = generate(types[type]);

		needles_add_key(needles(), types[type], key);
		for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
			BIO *out = BIO_new_file(files[i][type].path, "w");

			test_context("writing %s as %s", types[type], formats[i].name);
			CHECK_SSL(formats[i].write(out, key));
			BIO_free(out);
		}
	}
}

static void use_and_check(EVP_PKEY *keys[TYPES])
{
	for (size_t type = 0; type < TYPES; type++)
		use_key(keys[type]);
	check_census(types, TYPES);
	for (size_t type = 0; type < TYPES; type++)
		EVP_PKEY_free(keys[type]);
}

SCENARIO(loaded)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		for (size_t type = 0; type < TYPES; type++)
			files[i][type] = new_file();
	}
	in_child(write_files, NULL);
	CHECK_EQ(census(""), 0);

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		EVP_PKEY *keys[TYPES];

		for (size_t type = 0; type < TYPES; type++) {
			test_context("%s from %s", types[type], formats[i].name);
			CHECK_MADE(keys[type] = formats[i].read(files[i][type].path));
			/* Before other work can overwrite what the reader has freed */
			if (is_protected() && type == i % TYPES)
				check_no_copy();
		}
		test_context("%s", formats[i].name);
		if (i == 0 || i == ARRAY_SIZE(formats) - 1) {
			use_and_check(keys);
			continue;
		}
		check_census(types, TYPES);
		for (size_t type = 0; type < TYPES; type++)
			EVP_PKEY_free(keys[type]);
	}
	if (is_protected())
		check_no_copy();
}
UNDER(none, loaded)
UNDER(shared, loaded)
UNDER(separate, loaded)

SCENARIO(generated)
{
	EVP_PKEY *keys[TYPES];

	for (size_t type = 0; type < TYPES; type++) {
		EVP_PKEY *original = generate(types[type]);

		look_for_key(types[type], original);
		CHECK_MADE(keys[type] = EVP_PKEY_dup(original));
		CHECK_EQ(EVP_PKEY_eq(original, keys[type]), 1);
		EVP_PKEY_free(original);
	}
	use_and_check(keys);
}
UNDER(none, generated)
UNDER_ANY_USER(shared, generated)
UNDER_ANY_USER(separate, generated)

/* The caller's own buffer is the caller's to wipe. */
SCENARIO(imported)
{
	static const char *const labels[] = { "imported" };
	unsigned char bytes[32];
	EVP_PKEY *key;

	CHECK_SSL(RAND_priv_bytes(bytes, sizeof(bytes)));
	key = EVP_PKEY_new_raw_private_key_ex(NULL, "ED25519", NULL, bytes, sizeof(bytes));
	CHECK_MADE(key);
	explicit_bzero(bytes, sizeof(bytes));
	look_for_key(labels[0], key);
	use_key(key);
	check_census(labels, 1);
}
UNDER(none, imported)
UNDER(shared, imported)

static void write_bundle(void *path)
{
	EVP_PKEY *key = generate("EC");
	BIO *out = BIO_new_file(path, "w");

	needles_add_key(needles(), "EC", key);
	CHECK_SSL(PEM_write_bio_X509(out, self_signed(key)));
	CHECK_SSL(write_pem(out, key));
	BIO_free(out);
}

/* Nothing asks for the key, but stdio reads ahead, and it is the program that closes the stream. */
SCENARIO(behind_a_certificate)
{
	static const char *const labels[] = { "EC" };
	struct file file = new_file();
	FILE *stream;

	in_child(write_bundle, file.path);
	CHECK((stream = fopen(file.path, "r")));
	CHECK_MADE(PEM_read_X509(stream, NULL, NULL, NULL));
	check_census(labels, 1);
	use_key(PEM_read_PrivateKey(stream, NULL, NULL, NULL));
	fclose(stream);
}
UNDER(none, behind_a_certificate)
UNDER(shared, behind_a_certificate)

SCENARIO(bad_input)
{
	const struct file file = new_file();
	BIO *out = BIO_new_file(file.path, "w");
	BIO *in = BIO_new_file(file.path, "r");

	CHECK_SSL(write_encrypted_pem(out, generate("EC")));
	BIO_free(out);
	CHECK(!PEM_read_bio_PrivateKey(in, NULL, NULL, "wrong passphrase"));
	CHECK_MADE(ERR_peek_error());
	ERR_clear_error();

	CHECK_OK(BIO_seek(in, 0));
	use_key(read_and_free(in, PEM_read_bio_PrivateKey));
	CHECK_OK(ftruncate(file.fd, 100));
	CHECK(!read_pem(file.path));
	CHECK_MADE(ERR_peek_error());
}
UNDER(none, bad_input)
UNDER(separate, bad_input)
