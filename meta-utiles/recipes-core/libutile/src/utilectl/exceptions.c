// SPDX-License-Identifier: MIT
#include "exceptions.h"

#include <string.h>
#include <utile-policy.h>

#include "symbol.h"
#include "text.h"

/* A policy has room for few longer names. */
#define FUNCTION_ITEM_MAX	48

const char *exception_of_tile(const char *name)
{
	const char *rest = name + strspn(name, ITEM_CHARACTERS);

	if (id_parse(rest))
		return rest;
	return rest > name && same(rest, "()") ? name : NULL;
}

const char *place_text(const struct ledger_place *place, bool is_call)
{
	const char *file = escape(place->file), *offset = format("+%#" PRIx32, place->offset);

	if (!place->function[0])
		return format("%s%s", file, offset);
	return format("%s%s%s%s", symbol_text(place->function), is_call ? offset : "",
		      *file ? " in " : "", file);
}

/* As in the runtime, a name ends before a suffix of the compiler's. */
static const char *function_item(const struct ledger_place *place)
{
	const size_t size = strcspn(place->function, ".");

	if (size && size <= FUNCTION_ITEM_MAX && strspn(place->function, ITEM_CHARACTERS) >= size)
		return format("%.*s()", (int)size, place->function);
	return format(ID_FORMAT, place->function_id ?: place->id);
}

static void choose_for_thread(json_object *addition, struct accounts *accounts, bool is_stack)
{
	const char *item = format("%s", get_string(addition, "item"));

	FOR_EACH_ACCOUNT(account, accounts) {
		const struct ledger_place *thread = account->thread;

		if (account->kind != (is_stack ? LEDGER_PRIVATE_STACK : LEDGER_PRIVATE_BLOCKS) ||
		    (id_parse(item) != thread->id && !same(item, function_item(thread))))
			continue;
		account->shared = true;
		set_string(addition, "item", function_item(thread));
		set_string(addition, "meaning",
			   format("the threads that start in %s", place_text(thread, false)));
	}
}

/* Whether the id at this level stands only for blocks that other threads have reached. */
static bool is_exact(const struct accounts *accounts, const struct account *wanted, int level)
{
	FOR_EACH_ACCOUNT(account, accounts) {
		if (account->ids[level] == wanted->ids[level] && !account->reached)
			return false;
	}
	return wanted->ids[level];
}

static const char *meaning_of(const struct account *account, int level)
{
	const char *text = place_text(account->calls[0], level > 0);

	if (!level)
		return format("every allocation by %s", text);
	for (int i = 1; i < level; i++)
		text = format("%s, from %s", text, place_text(account->calls[i], true));
	return format("the allocation at %s", text);
}

/*
 * The widest item that shares no block which stayed private. A wider one also covers paths that
 * did not run, and a function's name outlasts a change to its code.
 */
static void choose_for_chain(json_object *addition, struct accounts *accounts)
{
	const uint32_t chain = id_parse(get_string(addition, "item"));
	const struct account *wanted = NULL;
	int level = 0;

	FOR_EACH_ACCOUNT(account, accounts) {
		if (chain && account->chain == chain)
			wanted = account;
	}
	if (!wanted)
		return;
	while (wanted->ids[level] != chain && !is_exact(accounts, wanted, level))
		level++;

	FOR_EACH_ACCOUNT(account, accounts)
		account->shared |= account->ids[level] == wanted->ids[level];
	set_string(addition, "item",
		   level ? format(ID_FORMAT, wanted->ids[level]) : function_item(wanted->calls[0]));
	set_string(addition, "meaning", meaning_of(wanted, level));
}

static bool is_for(const json_object *addition, enum utile_policy_key list)
{
	return same(get_string(addition, "key"), utile_policy_key_name(list));
}

void exceptions_choose(json_object *additions, struct accounts *accounts)
{
	json_object *addition;

	FOR_EACH(addition, additions) {
		const uint32_t chain = id_parse(get_string(addition, "item"));

		if (!chain || !is_for(addition, UTILE_POLICY_SHARED_ALLOCATIONS))
			continue;
		FOR_EACH_ACCOUNT(account, accounts)
			account->reached |= account->chain == chain;
	}
	FOR_EACH(addition, additions) {
		if (is_for(addition, UTILE_POLICY_SHARED_ALLOCATIONS))
			choose_for_chain(addition, accounts);
		else if (!is_for(addition, UTILE_POLICY_CONNECT) && !is_for(addition, UTILE_POLICY_IOCTL))
			choose_for_thread(addition, accounts, is_for(addition, UTILE_POLICY_SHARED_STACKS));
	}
}
