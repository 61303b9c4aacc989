// SPDX-License-Identifier: MIT
/*
 * What every hardened program gets: it applies the policy, and takes no function's place.
 * This is static, because one more shared library costs several times as much to load.
 */
#include <elf.h>
#include <utile-policy.h>

#include "../src/presence.h"

#pragma weak utile_harden_is_loaded

#define NOTE_TYPE	1
#define NOTE_VERSION	1

/* Tells the QA check and utilectl that a program has this code. The specs file names it. */
const struct {
	Elf32_Nhdr header;
	char owner[8];
	Elf32_Word version;
} utile_start_note __attribute__((section(".note.utile"), aligned(4), visibility("hidden"))) = {
	.header = { .n_namesz = sizeof("utile"), .n_descsz = 4, .n_type = NOTE_TYPE },
	.owner = "utile",
	.version = NOTE_VERSION,
};

static const char *check(const struct utile_policy *policy)
{
	if (!policy_needs_threads(policy))
		return NULL;
	return "the policy asks for private stacks, private heaps or lockdown, but the program "
	       "lacks the thread runtime: build it with UTILES_THREAD_RUNTIME = \"1\", or start "
	       "it with LD_PRELOAD=libutile-harden.so.0";
}

#ifndef __GLIBC__
#error "only glibc passes arguments to constructors"
#endif

/* Before the program's own constructors. */
static void __attribute__((constructor(101))) start(int argc, char **argv, char **envp)
{
	if (!utile_harden_is_loaded)
		utile_policy_start(argc, argv, envp, check);
}
