/* SPDX-License-Identifier: Apache-2.0 */
/* The steps in loading a key that happen outside a provider's decoders. */
#include <errno.h>
#include <stdio_ext.h>
#include <string.h>
#include <openssl/bio.h>
#include <openssl/pkcs12.h>
#include "tile_local.h"

/* glibc's _IO_USER_BUF: the application owns the buffer, or it maps the file. */
#define FOREIGN_BUFFER 0x0001

void ossl_tile_scrub_file(FILE *fp)
{
    int saved = errno;

    if (ossl_tile_shared(OSSL_TILE_KEYS) == NULL || !__freading(fp))
        return;

    flockfile(fp);
    /* This gives back what was read ahead, unless the stream is a pipe. */
    fflush(fp);
    if ((fp->_flags & FOREIGN_BUFFER) == 0 && fp->_IO_buf_base != NULL
        && fp->_IO_read_ptr >= fp->_IO_buf_base
        && fp->_IO_read_end <= fp->_IO_buf_end) {
        explicit_bzero(fp->_IO_buf_base, fp->_IO_read_ptr - fp->_IO_buf_base);
        explicit_bzero(fp->_IO_read_end, fp->_IO_buf_end - fp->_IO_read_end);
    }
    funlockfile(fp);
    errno = saved;
}

void ossl_tile_scrub_bio(BIO *bio)
{
    FILE *fp = NULL;

    if (ossl_tile_shared(OSSL_TILE_KEYS) != NULL
        && (bio = BIO_find_type(bio, BIO_TYPE_FILE)) != NULL
        && BIO_get_fp(bio, &fp) > 0 && fp != NULL)
        ossl_tile_scrub_file(fp);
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
