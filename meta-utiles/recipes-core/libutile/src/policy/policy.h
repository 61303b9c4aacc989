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
#define KEY_COUNT	(UTILE_POLICY_IOCTL + 1)
#define KEY_NAME_MAX	20
#define VALUE_NAME_MAX	14

/* From the weakest. */
enum layer { LAYER_VENDOR, LAYER_ADMIN, LAYER_OVERRIDE, LAYER_COUNT };

struct utile_policy {
	struct setting {
		uint16_t value;		/* for a list, where it starts in @items */
		uint16_t line;		/* 0 if no file sets it */
		uint8_t layer;
	} settings[KEY_COUNT];
	/* No file has a section for the program, which is hardened and so gets the defaults. */
	bool missing;
	/* An installed file has a section for another path of the same basename. */
	bool has_namesake;
	const char *program;
	/* The file of each layer, for tools. */
	char **files;
	/* Strings, with an empty one after each list. */
	char *items;
	uint16_t used, room;
};

static inline bool key_is_list(unsigned int key)
{
	return key >= FIRST_LIST && key < KEY_COUNT;
}

/* Such a list says what is chosen or allowed, so it may not be empty. */
static inline bool key_defaults_to_all(unsigned int key)
{
	return key == UTILE_POLICY_THREADS || key == UTILE_POLICY_CONNECT || key == UTILE_POLICY_IOCTL;
}

/* Enough for the policy's text, in which each item has two bytes after it instead of one. */
static inline size_t text_bound(const struct utile_policy *policy)
{
	return KEY_COUNT * (KEY_NAME_MAX + sizeof("; = ")) + FIRST_LIST * VALUE_NAME_MAX +
	       policy->used + policy->used / 2;
}

/* Makes the policy of defaults. */
void utile_policy_init(struct utile_policy *policy, char *items, size_t room);

/* Returns false if the text was cut. */
bool utile_policy_write_text(const struct utile_policy *policy, char *text, size_t size);
void utile_policy_hash_text(const char *text, char id[UTILE_POLICY_ID_MAX]);

#endif /* POLICY_POLICY_H */
