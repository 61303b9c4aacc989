// SPDX-License-Identifier: MIT
#include "chain.h"
#include "ledger.h"

/* Twice as many as fit in a policy. */
#define ID_SLOTS	512
/* Bounds the work for one block, however deep the C++ runtime has recursed. */
#define STEPS_MAX	24

struct chain {
	/* The innermost of its calls. */
	const struct site *first;
	uint32_t calls[CHAIN_MAX];
	int length;
	uint32_t id;
};

static uint32_t shared_ids[ID_SLOTS];
static bool has_ids;

/* Where @id is, or would go. */
static uint32_t *slot_of(uint32_t id)
{
	size_t i = id % ID_SLOTS;

	while (shared_ids[i] && shared_ids[i] != id)
		i = (i + 1) % ID_SLOTS;
	return &shared_ids[i];
}

void chain_set_up(const struct utile_policy *policy)
{
	const char *item;

	for (size_t i = 0; (item = utile_policy_item(policy, UTILE_POLICY_SHARED_ALLOCATIONS, i)); i++) {
		const uint32_t id = id_parse(item);

		if (id) {
			*slot_of(id) = id;
			has_ids = true;
		}
	}
}

/* Returns whether the policy shares the chain that results. */
static bool extend(struct chain *chain, const struct site *site)
{
	if (!chain->length)
		chain->first = site;
	chain->calls[chain->length++] = site->id;
	chain->id = chain_extend(chain->id, site->id);
	return *slot_of(chain->id);
}

/* Moves @frame from @site to its caller, and returns that. NULL if there is no telling. */
static const struct site *step(struct arch_frame *frame, const struct site *site)
{
	if (!site->has_rule)
		return NULL;
	arch_frame_step(frame, &site->rule);
	return frame->return_address ? site_at(frame->return_address) : NULL;
}

/* Adds the callers of @inner until the chain has @length calls. Returns whether it is shared. */
static bool add_callers(struct chain *chain, const struct site *inner, int length)
{
	struct arch_frame frame = { 0 };
	const struct site *site;
	int steps = STEPS_MAX;

	arch_frame_here(&frame);
	site = site_at(frame.return_address);
	/* By address, since a site may have two copies. */
	while (site && site->addr != inner->addr)
		site = --steps ? step(&frame, site) : NULL;

	for (steps = STEPS_MAX; site && steps && chain->length < length; steps--) {
		site = step(&frame, site);
		if (!site || site->owner == SITE_SYSTEM)
			break;
		/* A name in the policy reaches through the C++ runtime, but no further. */
		if (!chain->length && site->shared)
			return true;
		if (site->owner == SITE_PROGRAM && extend(chain, site))
			return true;
	}
	return false;
}

static bool follow(struct chain *chain, const struct site *site, int length)
{
	if (site->shared || (site->owner == SITE_PROGRAM && extend(chain, site)))
		return true;
	if (site->has_rule && chain->length < length && add_callers(chain, site, length))
		return true;
	/* No code of the program's is to be seen behind this block. */
	return !chain->length && extend(chain, site);
}

bool chain_is_shared(const struct site *site)
{
	struct chain chain;

	if (!has_ids && site->owner == SITE_PROGRAM) {
		if (!site->shared)
			site_note_private(site);
		return site->shared;
	}
	chain.length = 0;
	chain.id = 0;
	return follow(&chain, site, has_ids ? CHAIN_MAX : 1);
}

bool chain_audit(const struct site *site, uint32_t thread, size_t size, char name[UTILE_NAME_MAX])
{
	struct chain chain = { 0 };

	if (follow(&chain, site, CHAIN_MAX)) {
		ledger_count(LEDGER_SHARED_BLOCKS, thread, NULL, size);
		return true;
	}
	ledger_count(LEDGER_PRIVATE_BLOCKS, thread, chain.calls, size);
	code_name_by_id("alloc:", chain.first->label, chain.id, name);
	return false;
}
