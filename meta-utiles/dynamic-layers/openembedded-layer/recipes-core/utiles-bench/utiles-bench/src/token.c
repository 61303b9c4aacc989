// SPDX-License-Identifier: MIT
#include "token.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <openssl/core_names.h>

#define SETTINGS	"softhsm2.conf"
#define TOKENS		"tokens"
#define PIN		((CK_UTF8CHAR *)"1234")
#define PIN_SIZE	4
#define ATTRIBUTES_MAX	16

struct template {
	CK_ULONG count;
	CK_ATTRIBUTE attributes[ATTRIBUTES_MAX];
	unsigned char numbers[ATTRIBUTES_MAX][RSA_BITS / 8];
};

CK_FUNCTION_LIST *p11;
static CK_SLOT_ID slot;

void check_p11(CK_RV result, const char *what)
{
	if (result != CKR_OK)
		errx(1, "%s: PKCS#11 error %#lx", what, result);
}

/* SoftHSM lists an initialised token before its spare one. */
static void load_module(const char *path)
{
	CK_C_INITIALIZE_ARGS arguments = { .flags = CKF_OS_LOCKING_OK };
	void *module = dlopen(path, RTLD_NOW);
	CK_C_GetFunctionList get_functions = module ? dlsym(module, "C_GetFunctionList") : NULL;
	CK_SLOT_ID slots[2];
	CK_ULONG count;

	if (!get_functions)
		errx(1, "%s", dlerror());
	MUST(setenv("SOFTHSM2_CONF", SETTINGS, 1) == 0);
	MUST_P11(get_functions(&p11));
	MUST_P11(p11->C_Initialize(&arguments));
	count = ARRAY_SIZE(slots);
	MUST_P11(p11->C_GetSlotList(CK_TRUE, slots, &count));
	slot = slots[0];
}

CK_SESSION_HANDLE token_session(void)
{
	CK_SESSION_HANDLE session;

	MUST_P11(p11->C_OpenSession(slot, CKF_SERIAL_SESSION | CKF_RW_SESSION, NULL, NULL,
				    &session));
	return session;
}

CK_SESSION_HANDLE token_connect(void)
{
	CK_SESSION_HANDLE session;

	MUST(setenv("P11_KIT_SERVER_ADDRESS", "|" P11_KIT_REMOTE " " SOFTHSM_MODULE, 1) == 0);
	load_module(P11_KIT_CLIENT);
	session = token_session();
	MUST_P11(p11->C_Login(session, CKU_USER, PIN, PIN_SIZE));
	return session;
}

static void add(struct template *template, CK_ATTRIBUTE_TYPE type, const void *value, size_t size)
{
	template->attributes[template->count++] = (CK_ATTRIBUTE){ type, (void *)value, size };
}

static void add_number(struct template *template, CK_ATTRIBUTE_TYPE type, const EVP_PKEY *key,
		       const char *name)
{
	unsigned char *bytes = template->numbers[template->count];
	BIGNUM *number = NULL;

	MUST_SSL(EVP_PKEY_get_bn_param(key, name, &number));
	add(template, type, bytes, BN_bn2bin(number, bytes));
	BN_clear_free(number);
}

static void import(CK_SESSION_HANDLE session, enum key_type type)
{
	/* The object identifier of P-256, in DER. */
	static const unsigned char curve[] = { 6, 8, 0x2a, 0x86, 0x48, 0xce, 0x3d, 3, 1, 7 };
	const CK_KEY_TYPE key_type = type == KEY_RSA ? CKK_RSA : CKK_EC;
	const CK_OBJECT_CLASS class = CKO_PRIVATE_KEY;
	const CK_BBOOL yes = CK_TRUE, no = CK_FALSE;
	EVP_PKEY *key = read_private_key(type);
	struct template template = { 0 };
	CK_OBJECT_HANDLE object;

	add(&template, CKA_CLASS, &class, sizeof(class));
	add(&template, CKA_KEY_TYPE, &key_type, sizeof(key_type));
	add(&template, CKA_LABEL, key_names[type], strlen(key_names[type]));
	add(&template, CKA_TOKEN, &yes, sizeof(yes));
	add(&template, CKA_SIGN, &yes, sizeof(yes));
	add(&template, CKA_SENSITIVE, &yes, sizeof(yes));
	add(&template, CKA_EXTRACTABLE, &no, sizeof(no));
	if (type == KEY_RSA) {
		add_number(&template, CKA_MODULUS, key, OSSL_PKEY_PARAM_RSA_N);
		add_number(&template, CKA_PUBLIC_EXPONENT, key, OSSL_PKEY_PARAM_RSA_E);
		add_number(&template, CKA_PRIVATE_EXPONENT, key, OSSL_PKEY_PARAM_RSA_D);
		add_number(&template, CKA_PRIME_1, key, OSSL_PKEY_PARAM_RSA_FACTOR1);
		add_number(&template, CKA_PRIME_2, key, OSSL_PKEY_PARAM_RSA_FACTOR2);
		add_number(&template, CKA_EXPONENT_1, key, OSSL_PKEY_PARAM_RSA_EXPONENT1);
		add_number(&template, CKA_EXPONENT_2, key, OSSL_PKEY_PARAM_RSA_EXPONENT2);
		add_number(&template, CKA_COEFFICIENT, key, OSSL_PKEY_PARAM_RSA_COEFFICIENT1);
	} else {
		add(&template, CKA_EC_PARAMS, curve, sizeof(curve));
		add_number(&template, CKA_VALUE, key, OSSL_PKEY_PARAM_PRIV_KEY);
	}
	MUST_P11(p11->C_CreateObject(session, template.attributes, template.count, &object));
	EVP_PKEY_free(key);
}

void token_create(void)
{
	FILE *settings = fopen(SETTINGS, "we");
	CK_SESSION_HANDLE session;
	CK_UTF8CHAR label[32];

	MUST(settings && mkdir(TOKENS, 0700) == 0);
	MUST(fputs("directories.tokendir = " TOKENS "\nlog.level = ERROR\n", settings) >= 0);
	MUST(fclose(settings) == 0);

	load_module(SOFTHSM_MODULE);
	memset(label, ' ', sizeof(label));
	MUST_P11(p11->C_InitToken(slot, PIN, PIN_SIZE, label));
	session = token_session();
	MUST_P11(p11->C_Login(session, CKU_SO, PIN, PIN_SIZE));
	MUST_P11(p11->C_InitPIN(session, PIN, PIN_SIZE));
	MUST_P11(p11->C_Logout(session));
	MUST_P11(p11->C_Login(session, CKU_USER, PIN, PIN_SIZE));
	import(session, KEY_ECDSA);
	import(session, KEY_RSA);
	MUST_P11(p11->C_Finalize(NULL));
}
