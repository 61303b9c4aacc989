/* SPDX-License-Identifier: MIT */
/* What is known of each call in the code that has been on the way to the allocator. */
#ifndef HARDEN_SITE_H
#define HARDEN_SITE_H

#include "base.h"
#include "frames.h"

#define SITE_BUCKETS	512

enum site_owner {
	SITE_PROGRAM,
	/* libstdc++, and its templates in any file. These allocate for their callers. */
	SITE_CXX_RUNTIME,
	/* The C library and the thread runtime. */
	SITE_SYSTEM,
};

/* Never freed, so it is read without a lock. */
struct site {
	/* The return address, or NULL once that code is unloaded. */
	const void *_Atomic addr;
	struct site *next;
	/* Its blocks stay in the ordinary heap. */
	bool shared;
	/* The rest is known only in audit mode, or if the policy shares any allocations. */
	bool has_rule;
	struct arch_frame_rule rule;
	enum site_owner owner;
	uint32_t id;
	/* What a tile's name shows of it. */
	char label[UTILE_NAME_MAX];
};

/* NULL if memory is short. */
const struct site *site_at(const void *return_address);

/* Return addresses whose blocks are private whatever led to them, as many as find a place. */
extern const void *_Atomic private_sites[SITE_BUCKETS] __attribute__((visibility("hidden")));

static inline size_t site_bucket(const void *return_address)
{
	return (uintptr_t)return_address / 2 % SITE_BUCKETS;
}

static inline bool site_is_private(const void *return_address)
{
	return atomic_load_explicit(&private_sites[site_bucket(return_address)],
				    memory_order_relaxed) == return_address;
}

/* The first keeps its place, so that two sites do not take turns writing there. */
static inline void site_note_private(const struct site *site)
{
	const void *addr = atomic_load_explicit(&site->addr, memory_order_relaxed);
	const void *_Atomic *place = &private_sites[site_bucket(addr)];

	if (!atomic_load_explicit(place, memory_order_relaxed))
		atomic_store_explicit(place, addr, memory_order_relaxed);
}

#endif /* HARDEN_SITE_H */
