// SPDX-License-Identifier: MIT
/*
 * A module with bugs on purpose, for tests and the demo. It gives away the
 * server's memory: never load it on a device in use.
 *
 *   overread-echo      echoes a buffer, to whatever length the query says
 *   overread-key       reads at the address of the virtual host's private key
 *   overread-all       sends all that the serving thread can read
 *
 * With FIXED, overread-key gives only the key's size. That is the demo's update.
 */
#include <unistd.h>
#include <utile.h>

#include "httpd.h"
#include "http_config.h"
#include "http_protocol.h"
#include "http_request.h"
#include "mod_ssl_openssl.h"

#include "readable.h"

#define MESSAGE "hello"

#ifndef FIXED
#define FIXED 0
#endif

extern module overread_module;

/* The beginnings of OpenSSL 3.5's private structures, which an attacker would know too. */
struct number {
	const unsigned char *words;
	int count;
};

struct rsa_key {
	void *other[8];
	const struct number *prime;
};

struct ec_key {
	void *other[5];
	const struct number *scalar;
};

struct any_key {
	int types[2];
	void *legacy[5];
	int references;
	void *lock, *attributes;
	int flags[2];
	void *ex_data[2], *keymgmt;
	const void *const *data;
};

/* Allocated at the first load, and so before OpenSSL has put anything on the heap. */
static char *message(void)
{
	static const char name[] = "mod_overread";
	char **retained = ap_retained_data_get(name);

	if (!retained) {
		retained = ap_retained_data_create(name, sizeof(*retained));
		*retained = memcpy(ap_malloc(sizeof(MESSAGE)), MESSAGE, sizeof(MESSAGE));
	}
	return *retained;
}

/* Heartbleed's bug. Only the end of the heap is checked, which spares a client finding it. */
static void overread_echo(request_rec *r)
{
	size_t length = r->args ? strtoul(r->args, NULL, 10) : sizeof(MESSAGE) - 1;
	size_t mapped = (char *)sbrk(0) - message();

	/* Copied first, since answering changes the heap. */
	length = length < mapped ? length : mapped;
	ap_rwrite(memmove(apr_palloc(r->pool, length), message(), length), (int)length, r);
}

/* Not static, nor a call to memcpy(), so that the violation names this function. */
__attribute__((noinline)) void overread_private_key(request_rec *r, const EVP_PKEY *pkey);

void overread_private_key(request_rec *r, const EVP_PKEY *pkey)
{
	const void *const *handle = ((const struct any_key *)pkey)->data;
	/* A key in a tile is behind one more pointer. */
	const void *key = utile_find(*handle) ? *handle : (const void *)handle;
	const struct number *secret = EVP_PKEY_is_a(pkey, "RSA") ?
		((const struct rsa_key *)key)->prime : ((const struct ec_key *)key)->scalar;
	const volatile unsigned char *bytes = secret->words;

	for (size_t i = secret->count * sizeof(BN_ULONG); i > 0; i--)
		ap_rprintf(r, "%02x", bytes[i - 1]);
	ap_rputs("\n", r);
}

static void send_piece(const struct readable_piece *piece, void *file)
{
	apr_file_write_full(file, piece->bytes + piece->repeated, piece->size - piece->repeated, NULL);
}

/* By way of a file, since sending during the walk would add to what there is to walk. */
static int overread_all(request_rec *r)
{
	char name[] = "/tmp/overread-XXXXXX";
	apr_off_t size = 0;
	apr_size_t sent;
	apr_file_t *file;

	if (apr_file_mktemp(&file, name, 0, r->pool) || readable_walk(send_piece, file) < 0 ||
	    apr_file_seek(file, APR_CUR, &size) || ap_send_fd(file, r, 0, size, &sent))
		return HTTP_INTERNAL_SERVER_ERROR;
	return OK;
}

static int handle(request_rec *r)
{
	SSL_CTX *context = ap_get_module_config(r->server->module_config, &overread_module);
	const EVP_PKEY *pkey = context ? SSL_CTX_get0_privatekey(context) : NULL;

	if (!strcmp(r->handler, "overread-all"))
		return overread_all(r);
	if (!strcmp(r->handler, "overread-echo"))
		overread_echo(r);
	else if (strcmp(r->handler, "overread-key") != 0)
		return DECLINED;
	else if (pkey && FIXED)
		ap_rprintf(r, "%d bits\n", EVP_PKEY_get_bits(pkey));
	else if (pkey && (EVP_PKEY_is_a(pkey, "RSA") || EVP_PKEY_is_a(pkey, "EC")))
		overread_private_key(r, pkey);
	else
		return HTTP_NOT_FOUND;
	return OK;
}

static int remember_context(server_rec *s, apr_pool_t *pool, int is_proxy, SSL_CTX *context)
{
	(void)pool;
	if (!is_proxy)
		ap_set_module_config(s->module_config, &overread_module, context);
	return OK;
}

static void register_hooks(apr_pool_t *pool)
{
	(void)pool;
	message();
	ap_hook_handler(handle, NULL, NULL, APR_HOOK_MIDDLE);
	APR_OPTIONAL_HOOK(ssl, init_server, remember_context, NULL, NULL, APR_HOOK_MIDDLE);
}

AP_DECLARE_MODULE(overread) = {
	STANDARD20_MODULE_STUFF,
	.register_hooks = register_hooks,
};
