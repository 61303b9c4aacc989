// SPDX-License-Identifier: MIT
/* Random operations by several threads, one at a time, against a model of who may do what. */
#include <stdlib.h>

#include "support/tile.h"

#define NR_THREADS 3
#define NR_TILES (NR_DOMAINS + 4)
#define NR_PAGES 2
#define STEPS 1500

/* The calling thread owns every tile and keeps it unlocked. The peers come and go. */
struct model {
	int id;
	int cap;
	struct {
		unsigned char *mem;
		int prot;
		unsigned char value;
	} pages[NR_PAGES];
	struct {
		unsigned int rights;
		bool unlocked;
	} holds[NR_THREADS];
};

static struct model models[NR_TILES];
static struct peer *peers[NR_THREADS];
static unsigned int seed = 1;
static int allowed, denied;

static unsigned int below(unsigned int limit)
{
	return (unsigned int)rand_r(&seed) % limit;
}

/* As a protection or as rights. */
static int some_access(void)
{
	static const int choices[] = { PROT_READ, PROT_RW, PROT_RX, PROT_RWX, PROT_RWX };

	return choices[below(ARRAY_SIZE(choices))];
}

static void map_page(struct model *model, int page)
{
	model->pages[page].prot = below(8) ? some_access() : PROT_NONE;
	model->pages[page].value = 0;
	model->pages[page].mem = tile_map(model->id, NULL, PAGE, model->pages[page].prot);
	CHECK_OK(model->pages[page].mem);
}

static void create(struct model *model)
{
	*model = (struct model){ .id = TILE_OP(CREATE), .cap = PROT_RWX };
	for (int page = 0; page < NR_PAGES; page++)
		map_page(model, page);
}

static void protect(struct model *model)
{
	model->cap = below(5) ? some_access() : PROT_NONE;
	CHECK_OK(TILE_OP(PROTECT, model->id, model->cap));
	for (int page = 0; page < NR_PAGES; page++)
		model->pages[page].prot = model->cap;
}

static void revoke_right(struct model *model, int thread)
{
	const unsigned int right = 1U << below(3);

	CHECK_OK(tile_revoke(model->id, right, peers[thread]->tid));
	model->holds[thread].rights &= right == UTILE_READ ? 0 : ~right;
	if (!model->holds[thread].rights)
		model->holds[thread].unlocked = false;
}

static void share(struct model *model, int thread)
{
	const unsigned int rights = some_access();

	tile_share((struct tile){ .id = model->id }, rights, peers[thread]);
	model->holds[thread].rights |= rights;
	model->holds[thread].unlocked = true;
}

static void lock(struct model *model, int thread)
{
	CHECK_EQ(AS(peers[thread], TILE_OP(LOCK, model->id)), model->holds[thread].rights ? 0 : -1);
	model->holds[thread].unlocked = false;
}

static void change(struct model *model, int thread, int page)
{
	switch (below(10)) {
	case 0:
		CHECK_OK(TILE_OP(KILL, model->id));
		create(model);
		break;
	case 1:
		CHECK_OK(TILE_OP(UNMAP, model->id, model->pages[page].mem, PAGE));
		map_page(model, page);
		break;
	case 2:
	case 3:
		protect(model);
		break;
	case 4:
		revoke_right(model, thread);
		break;
	case 5:
		lock(model, thread);
		break;
	default:
		share(model, thread);
		break;
	}
}

static void check_access(struct model *model, int thread, int page)
{
	const unsigned int rights = model->holds[thread].unlocked ? model->holds[thread].rights : 0;
	const unsigned int may = rights & model->cap & model->pages[page].prot;
	const unsigned char value = below(256);
	unsigned char *mem = model->pages[page].mem;
	struct probe probe;

	if (below(2)) {
		probe = peer_write(peers[thread], mem, value);
		CHECK_EQ(probe.signal, may & PROT_WRITE ? 0 : SIGSEGV);
		if (!probe.signal)
			model->pages[page].value = value;
	} else {
		probe = peer_read(peers[thread], mem);
		CHECK_EQ(probe.signal, may & PROT_READ ? 0 : SIGSEGV);
		if (!probe.signal)
			CHECK_EQ(probe.value, model->pages[page].value);
	}
	*(probe.signal ? &denied : &allowed) += 1;
}

TEST(kernel_agrees)
{
	/* Only one thread runs at a time, so more CPUs would only add waiting. */
	pin_to_cpu(0);
	for (int thread = 0; thread < NR_THREADS; thread++)
		peers[thread] = peer_start();
	for (int i = 0; i < NR_TILES; i++)
		create(&models[i]);

	for (int step = 0; step < STEPS; step++) {
		struct model *model = &models[below(NR_TILES)];

		test_context("step %d", step);
		change(model, (int)below(NR_THREADS), (int)below(NR_PAGES));
		for (int thread = 0; thread < NR_THREADS; thread++)
			check_access(model, thread, (int)below(NR_PAGES));
	}
	CHECK(allowed > STEPS / 2 && denied > STEPS / 2);
	CHECK(tile_stats().evictions && tile_stats().mode_switches);
}
