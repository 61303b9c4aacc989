/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Every function in <openssl/bn.h> that touches a number's words, and the
 * internal ones that meet a sealed number outside a bracket.
 *
 * In a file that includes this, each NAME links as ossl_unguarded_NAME.  So
 * crypto/bn defines and calls those, at no cost, and the rest of the world
 * reaches them through the guards of crypto/tile/number_guard.c.
 *
 * A row has the name, a letter for each argument, and the result for a failure.
 *   v  a number whose value reaches the result, which is an export
 *   c  the same, unless the first argument is sealed too
 *   i  a number that is only measured or compared
 *   w  a number that is written
 *   p  the address of a pointer to one
 *   d  a number to duplicate
 *   f  a number to free
 *   t  an object that may itself be in the tile
 *   .  anything else
 */
#ifndef OSSL_INTERNAL_TILE_NUMBERS_H
#define OSSL_INTERNAL_TILE_NUMBERS_H
#pragma once

#include "crypto/bn.h"
#include "internal/tile_legacy.h"

#ifndef FIPS_MODULE

#define OSSL_TILE_BN_CURRENT(X) \
    X(BN_abs_is_word, "i.", 0) \
    X(BN_add, "wvv", 0) \
    X(BN_add_word, "w.", 0) \
    X(BN_are_coprime, "vv.", 0) \
    X(BN_asc2bn, "p.", 0) \
    X(BN_bin2bn, "..w", 0) \
    X(BN_BLINDING_convert, "w..", 0) \
    X(BN_BLINDING_convert_ex, "ww..", 0) \
    X(BN_BLINDING_create_param, ".vv...", 0) \
    X(BN_BLINDING_free, "t", 0) \
    X(BN_BLINDING_invert, "w..", 0) \
    X(BN_BLINDING_invert_ex, "wv..", 0) \
    X(BN_BLINDING_new, "vvv", 0) \
    X(BN_bn2bin, "v.", 0) \
    X(BN_bn2binpad, "v..", -1) \
    X(BN_bn2dec, "v", 0) \
    X(BN_bn2hex, "v", 0) \
    X(BN_bn2lebinpad, "v..", -1) \
    X(BN_bn2mpi, "v.", 0) \
    X(BN_bn2nativepad, "v..", -1) \
    X(BN_bntest_rand, "w...", 0) \
    X(BN_check_prime, "v..", -1) \
    X(BN_clear, "w", 0) \
    X(BN_clear_bit, "w.", 0) \
    X(BN_clear_free, "f", 0) \
    X(BN_cmp, "ii", -1) \
    X(BN_consttime_swap, ".vv.", 0) \
    X(BN_copy, "wc", 0) \
    X(BN_dec2bn, "p.", 0) \
    X(BN_div, "wwvv.", 0) \
    X(BN_div_recp, "wwv..", 0) \
    X(BN_div_word, "v.", -1) \
    X(BN_dup, "d", 0) \
    X(BN_exp, "wvv.", 0) \
    X(BN_free, "f", 0) \
    X(BN_from_montgomery, "wv..", 0) \
    X(BN_gcd, "wvv.", 0) \
    X(BN_generate_dsa_nonce, "wvv...", 0) \
    X(BN_generate_prime_ex, "w..vv.", 0) \
    X(BN_generate_prime_ex2, "w..vv..", 0) \
    X(BN_get_word, "i", -1) \
    X(BN_hex2bn, "p.", 0) \
    X(BN_is_bit_set, "i.", 0) \
    X(BN_is_odd, "i", 0) \
    X(BN_is_one, "i", 0) \
    X(BN_is_word, "i.", 0) \
    X(BN_kronecker, "vv.", -2) \
    X(BN_lebin2bn, "..w", 0) \
    X(BN_lshift, "wv.", 0) \
    X(BN_lshift1, "wv", 0) \
    X(BN_mask_bits, "w.", 0) \
    X(BN_mod_add, "wvvv.", 0) \
    X(BN_mod_add_quick, "wvvv", 0) \
    X(BN_mod_exp, "wvvv.", 0) \
    X(BN_mod_exp2_mont, "wvvvvv..", 0) \
    X(BN_mod_exp_mont, "wvvv..", 0) \
    X(BN_mod_exp_mont_consttime, "wvvv..", 0) \
    X(BN_mod_exp_mont_consttime_x2, "wvvv.wvvv..", 0) \
    X(BN_mod_exp_mont_word, "w.vv..", 0) \
    X(BN_mod_exp_recp, "wvvv.", 0) \
    X(BN_mod_exp_simple, "wvvv.", 0) \
    X(BN_mod_inverse, "wvv.", 0) \
    X(BN_mod_lshift, "wv.v.", 0) \
    X(BN_mod_lshift1, "wvv.", 0) \
    X(BN_mod_lshift1_quick, "wvv", 0) \
    X(BN_mod_lshift_quick, "wv.v", 0) \
    X(BN_mod_mul, "wvvv.", 0) \
    X(BN_mod_mul_montgomery, "wvv..", 0) \
    X(BN_mod_mul_reciprocal, "wvv..", 0) \
    X(BN_mod_sqr, "wvv.", 0) \
    X(BN_mod_sqrt, "wvv.", 0) \
    X(BN_mod_sub, "wvvv.", 0) \
    X(BN_mod_sub_quick, "wvvv", 0) \
    X(BN_mod_word, "v.", -1) \
    X(BN_MONT_CTX_free, "t", 0) \
    X(BN_MONT_CTX_set, ".v.", 0) \
    X(BN_MONT_CTX_set_locked, "..v.", 0) \
    X(BN_mpi2bn, "..w", 0) \
    X(BN_mul, "wvv.", 0) \
    X(BN_mul_word, "w.", 0) \
    X(BN_native2bn, "..w", 0) \
    X(BN_nist_mod_192, "wvv.", 0) \
    X(BN_nist_mod_224, "wvv.", 0) \
    X(BN_nist_mod_256, "wvv.", 0) \
    X(BN_nist_mod_384, "wvv.", 0) \
    X(BN_nist_mod_521, "wvv.", 0) \
    X(BN_nnmod, "wvv.", 0) \
    X(BN_num_bits, "i", 0) \
    X(BN_print, ".v", 0) \
    X(BN_print_fp, ".v", 0) \
    X(BN_priv_rand, "w...", 0) \
    X(BN_priv_rand_ex, "w.....", 0) \
    X(BN_priv_rand_range, "wv", 0) \
    X(BN_priv_rand_range_ex, "wv..", 0) \
    X(BN_rand, "w...", 0) \
    X(BN_rand_ex, "w.....", 0) \
    X(BN_rand_range, "wv", 0) \
    X(BN_rand_range_ex, "wv..", 0) \
    X(BN_reciprocal, "wv..", -1) \
    X(BN_RECP_CTX_set, ".v.", 0) \
    X(BN_rshift, "wv.", 0) \
    X(BN_rshift1, "wv", 0) \
    X(BN_set_bit, "w.", 0) \
    X(BN_set_word, "w.", 0) \
    X(BN_signed_bin2bn, "..w", 0) \
    X(BN_signed_bn2bin, "v..", -1) \
    X(BN_signed_bn2lebin, "v..", -1) \
    X(BN_signed_bn2native, "v..", -1) \
    X(BN_signed_lebin2bn, "..w", 0) \
    X(BN_signed_native2bn, "..w", 0) \
    X(BN_sqr, "wv.", 0) \
    X(BN_sub, "wvv", 0) \
    X(BN_sub_word, "w.", 0) \
    X(BN_to_montgomery, "wv..", 0) \
    X(BN_uadd, "wvv", 0) \
    X(BN_ucmp, "ii", -1) \
    X(BN_usub, "wvv", 0) \
    X(bn_wexpand, "w.", 0)

#ifdef OPENSSL_NO_DEPRECATED_0_9_8
#error "Tiles need the deprecated functions"
#endif
#define OSSL_TILE_BN_DEPRECATED(X) \
    X(BN_generate_prime, "w..vv..", 0) \
    X(BN_is_prime, "v....", -1) \
    X(BN_is_prime_ex, "v...", -1) \
    X(BN_is_prime_fasttest, "v.....", -1) \
    X(BN_is_prime_fasttest_ex, "v....", -1) \
    X(BN_pseudo_rand, "w...", 0) \
    X(BN_pseudo_rand_range, "wv", 0) \
    X(BN_X931_derive_prime_ex, "wwwvvvv..", 0) \
    X(BN_X931_generate_prime_ex, "wwwwwvv..", 0) \
    X(BN_X931_generate_Xpq, "ww..", 0)

#ifdef OPENSSL_NO_EC2M
#define OSSL_TILE_BN_BINARY(X)
#else
#define OSSL_TILE_BN_BINARY(X) \
    X(BN_GF2m_add, "wvv", 0) \
    X(BN_GF2m_arr2poly, ".w", 0) \
    X(BN_GF2m_mod, "wvv", 0) \
    X(BN_GF2m_mod_arr, "wv.", 0) \
    X(BN_GF2m_mod_div, "wvvv.", 0) \
    X(BN_GF2m_mod_div_arr, "wvv..", 0) \
    X(BN_GF2m_mod_exp, "wvvv.", 0) \
    X(BN_GF2m_mod_exp_arr, "wvv..", 0) \
    X(BN_GF2m_mod_inv, "wvv.", 0) \
    X(BN_GF2m_mod_inv_arr, "wv..", 0) \
    X(BN_GF2m_mod_mul, "wvvv.", 0) \
    X(BN_GF2m_mod_mul_arr, "wvv..", 0) \
    X(BN_GF2m_mod_solve_quad, "wvv.", 0) \
    X(BN_GF2m_mod_solve_quad_arr, "wv..", 0) \
    X(BN_GF2m_mod_sqr, "wvv.", 0) \
    X(BN_GF2m_mod_sqr_arr, "wv..", 0) \
    X(BN_GF2m_mod_sqrt, "wvv.", 0) \
    X(BN_GF2m_mod_sqrt_arr, "wv..", 0) \
    X(BN_GF2m_poly2arr, "v..", 0)
#endif

#define OSSL_TILE_BN_FUNCTIONS(X) \
    OSSL_TILE_BN_CURRENT(X) OSSL_TILE_BN_DEPRECATED(X) OSSL_TILE_BN_BINARY(X)

#define OSSL_TILE_PRAGMA(text) _Pragma(#text)
#define OSSL_TILE_UNGUARD(name, args, failure) \
    OSSL_TILE_PRAGMA(redefine_extname name ossl_unguarded_##name)
OSSL_TILE_BN_FUNCTIONS(OSSL_TILE_UNGUARD)

#endif /* FIPS_MODULE */
#endif
