// SPDX-License-Identifier: MIT
#include "keys.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include <openssl/err.h>
#include <openssl/pem.h>

#define ED25519_FILE	"ed25519.raw"

const char *const key_names[KEY_TYPES] = { "ed25519", "ecdsa", "rsa" };
const unsigned char message[MESSAGE_SIZE] = "A message to sign";

void openssl_failed(const char *what)
{
	ERR_print_errors_fp(stderr);
	errx(1, "%s failed", what);
}

static BIO *open_key_file(enum key_type type, const char *suffix, const char *mode)
{
	char path[32];
	BIO *file;

	snprintf(path, sizeof(path), "%s.%s", key_names[type], suffix);
	file = BIO_new_file(path, mode);
	if (!file)
		err(1, "%s", path);
	return file;
}

static void save(enum key_type type, EVP_PKEY *key)
{
	BIO *private = open_key_file(type, "key", "w"), *public = open_key_file(type, "pub", "w");

	MUST_SSL(key && PEM_write_bio_PrivateKey(private, key, NULL, NULL, 0, NULL, NULL));
	MUST_SSL(PEM_write_bio_PUBKEY(public, key));
	MUST_SSL(BIO_flush(private) == 1 && BIO_flush(public) == 1);
	BIO_free(private);
	BIO_free(public);
	EVP_PKEY_free(key);
}

void keys_generate(void)
{
	int fd = open(ED25519_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	unsigned char public[crypto_sign_PUBLICKEYBYTES];
	struct ed25519_key key;

	if (fd < 0)
		err(1, ED25519_FILE);
	crypto_sign_keypair(public, (unsigned char *)&key);
	MUST(write(fd, &key, sizeof(key)) == sizeof(key) && close(fd) == 0);

	save(KEY_ED25519,
	     EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, key.seed, sizeof(key.seed)));
	save(KEY_ECDSA, EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256"));
	save(KEY_RSA, EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)RSA_BITS));
}

void read_ed25519(struct ed25519_key *key)
{
	static int fd = -1;

	if (fd < 0)
		fd = open(ED25519_FILE, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		err(1, ED25519_FILE);
	MUST(pread(fd, key, sizeof(*key), 0) == sizeof(*key));
}

EVP_PKEY *read_private_key(enum key_type type)
{
	BIO *file = open_key_file(type, "key", "r");
	EVP_PKEY *key = PEM_read_bio_PrivateKey(file, NULL, NULL, NULL);

	MUST_SSL(key);
	BIO_free(file);
	return key;
}

const char *digest_for(const EVP_PKEY *key)
{
	return EVP_PKEY_get_id(key) == EVP_PKEY_ED25519 ? NULL : "SHA256";
}

void sign_ed25519(const struct ed25519_key *key, struct signature *signature)
{
	crypto_sign_detached(signature->bytes, NULL, message, sizeof(message),
			     (const unsigned char *)key);
	signature->size = crypto_sign_BYTES;
}

void verify(enum key_type type, const struct signature *signature)
{
	BIO *file = open_key_file(type, "pub", "r");
	EVP_PKEY *key = PEM_read_bio_PUBKEY(file, NULL, NULL, NULL);
	EVP_MD_CTX *context = EVP_MD_CTX_new();

	MUST_SSL(key && context);
	MUST_SSL(EVP_DigestVerifyInit_ex(context, NULL, digest_for(key), NULL, NULL, key, NULL));
	MUST_SSL(EVP_DigestVerify(context, signature->bytes, signature->size, message,
				  sizeof(message)) == 1);
	EVP_MD_CTX_free(context);
	EVP_PKEY_free(key);
	BIO_free(file);
}
