// SPDX-License-Identifier: MIT
/* Keys in another process: SoftHSM behind p11-kit, whose protocol does not carry Ed25519. */
#include <stdlib.h>
#include <string.h>

#include <openssl/ec.h>
#include <openssl/sha.h>

#include "keeper.h"
#include "token.h"

#define P256_SIZE	32

struct remote {
	CK_OBJECT_HANDLE object;
	enum key_type type;
};

/* PKCS#11 wants a session for each thread. */
static CK_SESSION_HANDLE session(void)
{
	static __thread CK_SESSION_HANDLE own;

	if (!own)
		own = p11 ? token_session() : token_connect();
	return own;
}

static void remote_start(unsigned int count, bool shared)
{
	(void)count;
	(void)shared;
	session();
}

static CK_OBJECT_HANDLE find(enum key_type type)
{
	CK_ATTRIBUTE label = { CKA_LABEL, (void *)key_names[type], strlen(key_names[type]) };
	static CK_OBJECT_HANDLE objects[KEY_TYPES];
	CK_ULONG count;

	if (!objects[type]) {
		MUST_P11(p11->C_FindObjectsInit(session(), &label, 1));
		MUST_P11(p11->C_FindObjects(session(), &objects[type], 1, &count));
		MUST_P11(p11->C_FindObjectsFinal(session()));
		if (!count)
			errx(1, "the token has no %s key", key_names[type]);
	}
	return objects[type];
}

/* A copy in SoftHSM's memory, which spares it a look at the token's files at each use. */
static void *remote_load(enum key_type type)
{
	struct remote *key = malloc(sizeof(*key));
	CK_BBOOL no = CK_FALSE;
	CK_ATTRIBUTE in_memory = ATTRIBUTE(CKA_TOKEN, no);

	MUST(key);
	key->type = type;
	MUST_P11(p11->C_CopyObject(session(), find(type), &in_memory, 1, &key->object));
	return key;
}

/* One round trip that names the key. Any real use takes two. */
static void remote_touch(void *handle)
{
	const struct remote *key = handle;
	CK_KEY_TYPE type;
	CK_ATTRIBUTE attribute = ATTRIBUTE(CKA_KEY_TYPE, type);

	MUST_P11(p11->C_GetAttributeValue(session(), key->object, &attribute, 1));
}

/* PKCS#11 gives the two numbers side by side, and everything else wants DER. */
static void encode_ecdsa(struct signature *signature)
{
	unsigned char *bytes = signature->bytes;
	ECDSA_SIG *numbers = ECDSA_SIG_new();

	MUST_SSL(numbers && ECDSA_SIG_set0(numbers, BN_bin2bn(bytes, P256_SIZE, NULL),
					   BN_bin2bn(bytes + P256_SIZE, P256_SIZE, NULL)));
	signature->size = i2d_ECDSA_SIG(numbers, &bytes);
	ECDSA_SIG_free(numbers);
}

static void remote_sign(void *handle, struct signature *signature)
{
	const struct remote *key = handle;
	const bool rsa = key->type == KEY_RSA;
	CK_MECHANISM mechanism = { .mechanism = rsa ? CKM_SHA256_RSA_PKCS : CKM_ECDSA };
	unsigned char digest[SHA256_DIGEST_LENGTH];
	CK_BYTE *input = rsa ? (CK_BYTE *)message : SHA256(message, sizeof(message), digest);
	CK_ULONG size = sizeof(signature->bytes);

	MUST_P11(p11->C_SignInit(session(), &mechanism, key->object));
	MUST_P11(p11->C_Sign(session(), input, rsa ? sizeof(message) : sizeof(digest),
			     signature->bytes, &size));
	signature->size = size;
	if (!rsa)
		encode_ecdsa(signature);
}

/* If the token answers, the key is in this buffer for the test to find. */
static void remote_pry(void *handle)
{
	static unsigned char value[P256_SIZE];
	const struct remote *key = handle;
	CK_ATTRIBUTE attribute = ATTRIBUTE(CKA_VALUE, value);

	p11->C_GetAttributeValue(session(), key->object, &attribute, 1);
}

static void remote_release(void *handle)
{
	struct remote *key = handle;

	MUST_P11(p11->C_DestroyObject(session(), key->object));
	free(key);
}

const struct keeper softhsm_keeper = {
	.name = "softhsm",
	.types = 1 << KEY_ECDSA | 1 << KEY_RSA,
	.start = remote_start,
	.load = remote_load,
	.touch = remote_touch,
	.sign = remote_sign,
	.pry = remote_pry,
	.release = remote_release,
};
