// SPDX-License-Identifier: MIT
/* The keys, their values, and a policy's text and id. */
#include "policy.h"

#define VALUES_MAX	4

/* Arrays, not pointers: each pointer would cost a relocation at start-up. */
static const struct {
	char name[KEY_NAME_MAX];
	char values[VALUES_MAX][VALUE_NAME_MAX];
} keys[KEY_COUNT] = {
	[UTILE_POLICY_MODE] = { "mode", { "enforce", "audit", "off" } },
	[UTILE_POLICY_UNSUPPORTED] = { "unsupported", { "refuse", "warn" } },
	[UTILE_POLICY_VIOLATION] = { "violation", { "signal", "kill-thread", "kill-process" } },
	[UTILE_POLICY_KEYS] = { "keys", { "off", "process", "per-key" } },
	[UTILE_POLICY_SESSIONS] = { "sessions", { "off", "shared", "per-session" } },
	[UTILE_POLICY_EXPORT] = { "export", { "allow", "log", "deny" } },
	[UTILE_POLICY_STACKS] = { "stacks", { "shared", "private" } },
	[UTILE_POLICY_HEAPS] = { "heaps", { "shared", "private" } },
	[UTILE_POLICY_LOCKDOWN] = { "lockdown", { "off", "main", "first-thread", "first-accept" } },
	[UTILE_POLICY_THREADS] = { .name = "threads" },
	[UTILE_POLICY_SHARED_STACKS] = { .name = "shared-stacks" },
	[UTILE_POLICY_SHARED_HEAPS] = { .name = "shared-heaps" },
	[UTILE_POLICY_SHARED_ALLOCATIONS] = { .name = "shared-allocations" },
	[UTILE_POLICY_CONNECT] = { .name = "connect" },
	[UTILE_POLICY_IOCTL] = { .name = "ioctl" },
};

const char *utile_policy_key_name(enum utile_policy_key key)
{
	return (unsigned int)key < KEY_COUNT ? keys[key].name : NULL;
}

const char *utile_policy_value_name(enum utile_policy_key key, int value)
{
	if ((unsigned int)key >= KEY_COUNT || (unsigned int)value >= VALUES_MAX)
		return NULL;
	return keys[key].values[value][0] ? keys[key].values[value] : NULL;
}

void utile_policy_init(struct utile_policy *policy, char *items, size_t room)
{
	for (unsigned int key = 0; key < KEY_COUNT; key++) {
		policy->settings[key].value = 0;
		policy->settings[key].line = 0;
	}
	policy->settings[UTILE_POLICY_KEYS].value = UTILE_KEYS_PROCESS;
	policy->settings[UTILE_POLICY_SESSIONS].value = UTILE_SESSIONS_SHARED;
	policy->missing = false;
	policy->has_namesake = false;
	policy->files = NULL;
	policy->items = items;
	policy->used = 0;
	policy->room = room;
}

const char *utile_policy_program(const struct utile_policy *policy)
{
	return policy ? policy->program : NULL;
}

int utile_policy_value(const struct utile_policy *policy, enum utile_policy_key key)
{
	if ((unsigned int)key >= KEY_COUNT || key_is_list(key))
		return -1;
	return policy ? policy->settings[key].value : 0;
}

const char *utile_policy_item(const struct utile_policy *policy, enum utile_policy_key key,
			      size_t index)
{
	const char *item;

	if (!key_is_list(key))
		return NULL;
	if (!policy || !policy->settings[key].line)
		return key_defaults_to_all(key) && index == 0 ? "*" : NULL;

	for (item = policy->items + policy->settings[key].value; *item && index; index--)
		item += text_length(item) + 1;
	return *item ? item : NULL;
}

static bool is_default_list(unsigned int key, const char *items)
{
	if (key_defaults_to_all(key))
		return text_equal(items, "*") && !items[2];
	return !*items;
}

static char *append_key(char *at, char *end, unsigned int key)
{
	if (key != UTILE_POLICY_MODE)
		at = text_append(at, end, "; ");
	at = text_append(at, end, keys[key].name);
	return text_append(at, end, " = ");
}

/*
 * A key at its first value is left out, even where that is not the default. So one text, and one
 * id, means one protection in every release.
 */
bool utile_policy_write_text(const struct utile_policy *policy, char *text, size_t size)
{
	char *at = text, *end = text + size;

	at = append_key(at, end, UTILE_POLICY_MODE);
	at = text_append(at, end,
			 keys[UTILE_POLICY_MODE].values[utile_policy_value(policy, UTILE_POLICY_MODE)]);

	for (unsigned int key = UTILE_POLICY_MODE + 1; policy && key < KEY_COUNT; key++) {
		const struct setting *setting = &policy->settings[key];
		const char *item = policy->items + setting->value;

		if (key_is_list(key) ? !setting->line || is_default_list(key, item) : !setting->value)
			continue;

		at = append_key(at, end, key);
		if (!key_is_list(key)) {
			at = text_append(at, end, keys[key].values[setting->value]);
			continue;
		}
		while (*item) {
			at = text_append(at, end, item);
			item += text_length(item) + 1;
			if (*item)
				at = text_append(at, end, ", ");
		}
	}
	return at != end;
}

/* 64-bit FNV-1a. The id tells policies apart and proves nothing: a process can claim any. */
void utile_policy_hash_text(const char *text, char id[UTILE_POLICY_ID_MAX])
{
	uint64_t hash = 0xcbf29ce484222325;

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * 0x100000001b3;

	id[16] = '\0';
	for (int i = 15; i >= 0; i--, hash >>= 4)
		id[i] = "0123456789abcdef"[hash & 15];
}

char *utile_policy_text(const struct utile_policy *policy, char text[UTILE_POLICY_TEXT_MAX])
{
	utile_policy_write_text(policy, text, UTILE_POLICY_TEXT_MAX);
	return text;
}

char *utile_policy_id(const struct utile_policy *policy, char id[UTILE_POLICY_ID_MAX])
{
	char text[UTILE_POLICY_TEXT_MAX];

	utile_policy_hash_text(utile_policy_text(policy, text), id);
	return id;
}
