// SPDX-License-Identifier: MIT
#include <dlfcn.h>

#include "cxx.h"
#include "ledger.h"
#include "next.h"
#include "runtimes.h"
#include "settings.h"
#include "site.h"
#include "thread.h"

static struct site *_Atomic buckets[SITE_BUCKETS];
const void *_Atomic private_sites[SITE_BUCKETS];

static void classify(struct site *site)
{
	/* Within the call, which may be the last instruction of its function. */
	const char *addr = (const char *)arch_code_address((uintptr_t)site->addr) - 1;
	const struct settings *wanted = settings();
	struct code code;

	site->shared = runtimes_keep_state(addr);
	if (!wanted->audit && !utile_policy_item(wanted->policy, UTILE_POLICY_SHARED_ALLOCATIONS, 0))
		return;

	site->has_rule = arch_frame_rule(addr, &site->rule);
	if (site->shared || code_same_file(addr, buckets)) {
		site->owner = SITE_SYSTEM;
		return;
	}

	code_identify(addr, NULL, &code);
	site->shared = settings_except(UTILE_POLICY_SHARED_ALLOCATIONS, &code);
	site->id = code.id;
	code_label(&code, site->label);
	if (cxx_is_runtime(&code)) {
		site->owner = SITE_CXX_RUNTIME;
		/* Or learning might share every string. */
		code.function_id = 0;
	}
	ledger_add_place(code.id, &code);
}

/* Two threads may add the same site, and then one copy is never used. */
static __attribute__((noinline)) const struct site *add_site(struct site *_Atomic *bucket,
							     const void *return_address)
{
	struct site *site = next()->calloc(1, sizeof(*site));

	if (!site)
		return NULL;
	site->addr = return_address;
	classify(site);
	site->next = *bucket;
	while (!atomic_compare_exchange_weak(bucket, &site->next, site))
		;
	return site;
}

const struct site *site_at(const void *return_address)
{
	struct site *_Atomic *bucket = &buckets[site_bucket(return_address)];

	for (const struct site *site = *bucket; site; site = site->next) {
		if (atomic_load_explicit(&site->addr, memory_order_relaxed) == return_address)
			return site;
	}
	return add_site(bucket, return_address);
}

/* Other code may be loaded at the same addresses. */
INTERPOSE int dlclose(void *handle)
{
	const int result = next()->dlclose(handle);

	thread_forget_plans();
	for (size_t i = 0; settings()->heaps && i < SITE_BUCKETS; i++) {
		private_sites[i] = NULL;
		for (struct site *site = buckets[i]; site; site = site->next) {
			if (site->addr && !code_is_loaded(site->addr))
				site->addr = NULL;
		}
	}
	return result;
}
