// SPDX-License-Identifier: MIT
/* Keys that libsodium signs with, all behind one gate. A key's handle is its index. */
#include <errno.h>
#include <stdint.h>

#include <utile.h>

#include "keeper.h"

struct store {
	unsigned int count;
	struct ed25519_key keys[];
};

struct request {
	unsigned int index;
	bool signs;
	struct signature signature;
};

static struct store *store;
static bool is_shared;
static int gate;

static int serve(void *data, void *buf, size_t len)
{
	const struct store *inside = data;
	struct request *request = buf;
	unsigned int index;

	if (len != sizeof(*request))
		return -EINVAL;
	index = *(volatile unsigned int *)&request->index;
	if (index >= inside->count)
		return -ENOENT;

	if (request->signs) {
		/* Ed25519 reads part of its output back, so that must not be the caller's. */
		struct signature signature = { 0 };

		sign_ed25519(&inside->keys[index], &signature);
		request->signature = signature;
	} else {
		touch_ed25519(&inside->keys[index]);
	}
	return 0;
}

static void gate_start(unsigned int count, bool shared)
{
	is_shared = shared;
	gate = utile_create();
	MUST(gate > 0);
	store = utile_mmap(gate, NULL, sizeof(*store) + count * sizeof(*store->keys),
			   PROT_READ | PROT_WRITE);
	MUST(store != MAP_FAILED);
}

static void *gate_load(enum key_type type)
{
	(void)type;
	read_ed25519(&store->keys[store->count]);
	return (void *)(uintptr_t)store->count++;
}

static void gate_finish(void)
{
	const struct utile_cap cap = { gate, UTILE_CALL };

	MUST(utile_gate_seal(gate, serve, store, 0, 0) == 0);
	if (is_shared)
		MUST(utile_view_add(UTILE_PROCESS, &cap, 1) == 0);
}

static void call(struct request *request, void *key, bool signs)
{
	request->index = (uintptr_t)key;
	request->signs = signs;
	MUST(utile_gate_call(gate, request, sizeof(*request)) == 0);
}

static void gate_touch(void *key)
{
	struct request request;

	call(&request, key, false);
}

static void gate_sign(void *key, struct signature *signature)
{
	struct request request = { 0 };

	call(&request, key, true);
	*signature = request.signature;
}

static void gate_release(void *key)
{
	(void)key;
	MUST(utile_kill(gate) == 0);
}

const struct keeper gate_keeper = {
	.name = "gate",
	.types = 1 << KEY_ED25519,
	.start = gate_start,
	.load = gate_load,
	.finish = gate_finish,
	.touch = gate_touch,
	.sign = gate_sign,
	.release = gate_release,
};
