// SPDX-License-Identifier: MIT
/* An Ed25519 key behind a gate: the rest of the program can sign with it, and never read it. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <sodium.h>
#include <utile.h>

#define MESSAGE_MAX	1024
#define USAGE		"usage: utiles-signer [--steal | --steal-unsealed] SEED-FILE MESSAGE"

struct key {
	unsigned char seed[crypto_sign_SEEDBYTES];
	unsigned char public[crypto_sign_PUBLICKEYBYTES];
	unsigned char secret[crypto_sign_SECRETKEYBYTES];
	bool expanded;
};

/* It has no pointers: the kernel vouches for the buffer, and not for what that points to. */
struct request {
	size_t length;
	unsigned char message[MESSAGE_MAX];
	unsigned char public[crypto_sign_PUBLICKEYBYTES];
	unsigned char signature[crypto_sign_BYTES];
};

static int sign(void *data, void *buf, size_t len)
{
	struct key *key = data;
	struct request request;

	if (len != sizeof(request))
		return -EINVAL;

	/*
	 * Another thread can change the buffer at any moment. Ed25519 reads its message twice, and
	 * two messages under one nonce give the key away. So work on a copy.
	 */
	memcpy(&request, buf, sizeof(request));
	if (request.length > sizeof(request.message))
		return -EMSGSIZE;

	/* Here, so that what this leaves on the stack stays in the tile. */
	if (!key->expanded) {
		crypto_sign_seed_keypair(key->public, key->secret, key->seed);
		key->expanded = true;
	}

	crypto_sign_detached(request.signature, NULL, request.message, request.length, key->secret);
	memcpy(request.public, key->public, sizeof(request.public));
	memcpy(buf, &request, sizeof(request));
	return 0;
}

static struct key *load_key(int tile, const char *path)
{
	struct key *key = utile_malloc(tile, sizeof(*key));
	int fd;
	char more;

	if (!key)
		err(1, "utile_malloc");
	key->expanded = false;

	/* Straight into the tile: stdio would keep a copy in its buffer. */
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		err(1, "%s", path);
	if (read(fd, key->seed, sizeof(key->seed)) != sizeof(key->seed) || read(fd, &more, 1) != 0)
		errx(1, "%s: a seed is exactly %zu bytes", path, sizeof(key->seed));
	close(fd);
	return key;
}

static void show(const char *what, const unsigned char *bytes, size_t size)
{
	printf("%s: ", what);
	for (size_t i = 0; i < size; i++)
		printf("%02x", bytes[i]);
	printf("\n");
}

/* What code that had taken over this thread would do. */
static void steal(int tile, const struct key *key)
{
	unsigned char loot[sizeof(key->seed)];

	printf("utile_unlock: %s\n", utile_unlock(tile) < 0 ? strerror(errno) : "done");
	(void)fflush(stdout);
	memcpy(loot, key->seed, sizeof(loot));
	show("stolen seed", loot, sizeof(loot));
}

int main(int argc, char **argv)
{
	bool unsealed = argc == 4 && strcmp(argv[1], "--steal-unsealed") == 0;
	bool steals = unsealed || (argc == 4 && strcmp(argv[1], "--steal") == 0);
	struct request request = { 0 };
	struct key *key;
	int tile;

	if (argc != 3 + steals)
		errx(2, USAGE);
	request.length = strlen(argv[argc - 1]);
	if (request.length > sizeof(request.message))
		errx(2, "a message is at most %d bytes", MESSAGE_MAX);
	memcpy(request.message, argv[argc - 1], request.length);

	if (sodium_init() < 0)
		errx(1, "libsodium does not start");
	tile = utile_create_named("signing-key");
	if (tile < 0)
		err(1, "utile_create_named");
	key = load_key(tile, argv[argc - 2]);

	if (unsealed) {
		if (sign(key, &request, sizeof(request)) < 0 || utile_lock(tile) < 0)
			errx(1, "cannot sign");
	} else {
		/* With one stack, calls take turns, and the function needs no mutex. */
		if (utile_gate_seal(tile, sign, key, 0, 1) < 0)
			err(1, "utile_gate_seal");
		if (utile_gate_call(tile, &request, sizeof(request)) < 0)
			err(1, "utile_gate_call");
	}

	show("public key", request.public, sizeof(request.public));
	show("signature", request.signature, sizeof(request.signature));
	if (steals)
		steal(tile, key);
	return 0;
}
