// SPDX-License-Identifier: MIT
/* A legacy key's private number, in the hands of a program that computes with it. */
#include <openssl/ec.h>

#include "support.h"

static BIGNUM *result, *modulus;
static BN_CTX *context;

#define ANSWER(name, expression)                                                                   \
	static int name(const BIGNUM *n)                                                           \
	{                                                                                          \
		return (expression);                                                               \
	}

static int to_text(char *(*format)(const BIGNUM *), int (*parse)(BIGNUM **, const char *),
		   const BIGNUM *number)
{
	const char *text = format(number);

	return text && parse(&result, text);
}

static int to_bytes(const BIGNUM *number)
{
	unsigned char bytes[32];

	return BN_bn2binpad(number, bytes, sizeof(bytes)) > 0 &&
	       BN_bin2bn(bytes, sizeof(bytes), result);
}

static int to_integer(const BIGNUM *number)
{
	const ASN1_INTEGER *integer = BN_to_ASN1_INTEGER(number, NULL);

	return integer && ASN1_INTEGER_to_BN(integer, result);
}

static int changes_duplicate(const BIGNUM *number)
{
	BIGNUM *copy = BN_dup(number);
	const int grew = BN_set_bit(copy, 5000) && BN_add_word(copy, 1) && BN_cmp(copy, number) > 0;

	BN_free(copy);
	return grew;
}

ANSWER(bits, BN_set_word(result, BN_num_bits(n)))
ANSWER(compares, BN_set_word(result, BN_ucmp(n, modulus) + 1))
ANSWER(parity, BN_set_word(result, BN_is_odd(n) + 2 * BN_is_one(n)))
ANSWER(copies, BN_copy(result, n) != NULL)
ANSWER(hexadecimal, to_text(BN_bn2hex, BN_hex2bn, n))
ANSWER(decimal, to_text(BN_bn2dec, BN_dec2bn, n))
ANSWER(prints, ASN1_bn_print(BIO_new(BIO_s_mem()), "", n, NULL, 0))
ANSWER(adds, BN_add(result, modulus, n))
ANSWER(divides, BN_div(NULL, result, modulus, n, context))
ANSWER(inverts, BN_mod_inverse(result, n, modulus, context) != NULL)
/* These have arguments on the stack. */
ANSWER(multiplies, BN_mod_mul(result, n, n, modulus, context))
ANSWER(raises, BN_mod_exp_mont_consttime_x2(BN_new(), n, n, modulus, NULL, result, n, n, modulus,
					    NULL, context))

#define USE(function, exports) { #function, function, exports }

static const struct {
	const char *name;
	int (*succeeds)(const BIGNUM *number);
	bool exports;
} uses[] = {
	USE(bits, false),      USE(compares, false),   USE(parity, false),
	USE(copies, true),     USE(to_bytes, true),    USE(changes_duplicate, false),
	USE(to_integer, true), USE(hexadecimal, true), USE(decimal, true),
	USE(prints, true),     USE(adds, true),	       USE(divides, true),
	USE(inverts, true),    USE(multiplies, true),  USE(raises, true),
};

SCENARIO(same_as_a_plain_number)
{
	EC_KEY *key = EC_KEY_new_by_curve_name(NID_X9_62_prime256v1);
	BIGNUM *plain = BN_new(), *expected = BN_new();

	result = BN_new();
	context = BN_CTX_new();
	modulus = BN_dup(EC_GROUP_get0_order(EC_KEY_get0_group(key)));
	CHECK_SSL(BN_rand(plain, 250, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ODD));
	CHECK_SSL(EC_KEY_set_private_key(key, plain));

	for (size_t i = 0; i < ARRAY_SIZE(uses); i++) {
		const bool denied = uses[i].exports && policy_is("deny");
		const int before = tally("exports");

		test_context("%s", uses[i].name);
		CHECK_SSL(uses[i].succeeds(plain));
		CHECK_MADE(BN_copy(expected, result));
		CHECK_EQ(uses[i].succeeds(EC_KEY_get0_private_key(key)), !denied);
		CHECK_EQ(BN_cmp(result, expected), 0);
		CHECK_EQ(tally("exports") > before, uses[i].exports && !denied);
		CHECK_EQ(ERR_get_error() != 0, denied);
		ERR_clear_error();
	}
	CHECK_EQ(tally("keys"), 1);
	EC_KEY_free(key);
	CHECK_EQ(tally("keys"), 0);
}
UNDER(shared, same_as_a_plain_number)
UNDER(deny, same_as_a_plain_number)
