/* SPDX-License-Identifier: MIT */
/* A policy in memory. Every global name has a prefix, since programs link the static library. */
#ifndef POLICY_POLICY_H
#define POLICY_POLICY_H

#include <stdint.h>

#pragma GCC visibility push(default)
#include <utile-policy.h>
#pragma GCC visibility pop

#include "sys.h"

#define FIRST_LIST	UTILE_POLICY_THREADS
#define KEY_COUNT	(UTILE_POLICY_SHARED_ALLOCATIONS + 1)
#define KEY_NAME_MAX	20

/* From the weakest. */
enum layer { LAYER_VENDOR, LAYER_ADMIN, LAYER_OVERRIDE, LAYER_COUNT };

/*
 * All zeros is the policy of defaults. A program may hand the policy of its static copy of this
 * library to the shared one, so the released fields never move.
 */
struct utile_policy {
	struct setting {
		uint16_t value;		/* for a list, where it starts in @items */
		uint16_t line;		/* 0 if no file sets it */
		uint8_t layer;
	} settings[24];
	uint16_t used;
	const char *program;
	/* The file of each layer, for tools. */
	char **files;
	/* Strings, with an empty one after each list. */
	char items[UTILE_POLICY_TEXT_MAX];
};

_Static_assert(KEY_COUNT <= 24, "struct utile_policy has room for 24 keys");

static inline bool key_is_list(unsigned int key)
{
	return key >= FIRST_LIST && key < KEY_COUNT;
}

void utile_policy_clear(struct utile_policy *policy);

/* Returns false if the text was cut. */
bool utile_policy_write_text(const struct utile_policy *policy, char text[UTILE_POLICY_TEXT_MAX]);
void utile_policy_hash_text(const char *text, char id[UTILE_POLICY_ID_MAX]);

#endif /* POLICY_POLICY_H */
