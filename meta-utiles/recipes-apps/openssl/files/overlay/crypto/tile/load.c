/* SPDX-License-Identifier: Apache-2.0 */
/* The steps in loading a key that happen outside a provider's decoders. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <stdio_ext.h>
#include <string.h>
#include <openssl/bio.h>
#include <openssl/pkcs12.h>
#include "tile_local.h"

/* glibc's _IO_USER_BUF: the application owns the buffer, or it maps the file. */
#define FOREIGN_BUFFER 0x0001
#define KEY_LABEL "PRIVATE KEY"

static int has_buffer(FILE *fp)
{
    return ossl_tile_shared(OSSL_TILE_KEYS) != NULL && __freading(fp)
        && (fp->_flags & FOREIGN_BUFFER) == 0 && fp->_IO_buf_base != NULL;
}

void ossl_tile_scrub_closing(FILE *fp)
{
    if (has_buffer(fp))
        explicit_bzero(fp->_IO_buf_base, __fbufsize(fp));
}

/* With a |label|, only if the buffer has that in it. */
static void scrub(BIO *bio, const char *label)
{
    int saved = errno;
    FILE *fp = NULL;

    if (ossl_tile_shared(OSSL_TILE_KEYS) == NULL
        || (bio = BIO_find_type(bio, BIO_TYPE_FILE)) == NULL
        || BIO_get_fp(bio, &fp) <= 0 || fp == NULL)
        return;

    flockfile(fp);
    if (has_buffer(fp)
        && (label == NULL || memmem(fp->_IO_buf_base, __fbufsize(fp), label, strlen(label)) != NULL)) {
        /* This gives back what was read ahead, unless the stream is a pipe. */
        fflush(fp);
        if (fp->_IO_read_ptr >= fp->_IO_buf_base && fp->_IO_read_end <= fp->_IO_buf_end) {
            explicit_bzero(fp->_IO_buf_base, fp->_IO_read_ptr - fp->_IO_buf_base);
            explicit_bzero(fp->_IO_read_end, fp->_IO_buf_end - fp->_IO_read_end);
        }
    }
    funlockfile(fp);
    errno = saved;
}

void ossl_tile_scrub_bio(BIO *bio)
{
    scrub(bio, NULL);
}

/* The program may read a certificate, and then close the stream itself. */
void ossl_tile_scrub_pem(BIO *bio, const char *name)
{
    scrub(bio, strstr(name, KEY_LABEL) == NULL ? KEY_LABEL : NULL);
}

void ossl_tile_free_field(ASN1_TYPE *field)
{
    if (field->type == V_ASN1_INTEGER || field->type == V_ASN1_OCTET_STRING)
        OPENSSL_cleanse(field->value.asn1_string->data, field->value.asn1_string->length);
    ASN1_TYPE_free(field);
}

EVP_PKEY *ossl_tile_decrypt_key(const X509_SIG *p8, const char *pass,
    int passlen, OSSL_LIB_CTX *libctx, const char *propq)
{
    PKCS8_PRIV_KEY_INFO *info;
    EVP_PKEY *pkey;

    OSSL_TILE_BRACKET(ossl_tile_shared(OSSL_TILE_DECODER),
        OSSL_TILE_STACK | OSSL_TILE_ROUTE_ALL,
        ossl_tile_decrypt_key, p8, pass, passlen, libctx, propq);

    if ((info = PKCS8_decrypt_ex(p8, pass, passlen, libctx, propq)) == NULL)
        return NULL;
    pkey = EVP_PKCS82PKEY_ex(info, libctx, propq);
    PKCS8_PRIV_KEY_INFO_free(info);
    return pkey;
}
