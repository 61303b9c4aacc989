// SPDX-License-Identifier: MIT
/* Decides which violations an exception may cure. A process chooses every name in its events. */
#include "lesson.h"

#include <err.h>
#include <inttypes.h>
#include <string.h>

#include "binary.h"
#include "commands.h"
#include "exceptions.h"
#include "privacy.h"
#include "text.h"

#define FINDINGS_MAX	2048
#define EVIDENCE_MAX	3

#define RULE_CHARACTERS	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+-./:=@[]_~"

/* The runtime's tiles. No key of a policy opens any other. */
static const struct kind {
	const char *prefix;
	enum utile_policy_key cause, list;
	int private;
} kinds[] = {
	{ "stack:", UTILE_POLICY_STACKS, UTILE_POLICY_SHARED_STACKS, UTILE_STACKS_PRIVATE },
	{ "heap:", UTILE_POLICY_HEAPS, UTILE_POLICY_SHARED_HEAPS, UTILE_HEAPS_PRIVATE },
	{ "alloc:", UTILE_POLICY_HEAPS, UTILE_POLICY_SHARED_ALLOCATIONS, UTILE_HEAPS_PRIVATE },
};

void lesson_start(struct lesson *lesson, const char *program)
{
	char error[UTILE_POLICY_ERROR_MAX];
	int found = utile_policy_load(NULL, program, NULL, 0, &lesson->policy, error);

	if (found < 0)
		errx(EXIT_PROBLEM, "%s", error);
	if (!found)
		errx(EXIT_PROBLEM,
		     "%s has no policy to improve; write one in " UTILE_POLICY_ADMIN_DIR "/%s.conf, "
		     "or if it only starts the program, name that with --program",
		     escape(program), escape(base_name(program)));
	lesson->accounts = (struct accounts){ 0 };
	lesson->additions = new_array();
	lesson->bugs = new_array();
	lesson->gaps = new_array();
	lesson->violations = 0;
	lesson->lost = 0;
}

void lesson_free(struct lesson *lesson)
{
	utile_policy_free(lesson->policy);
	json_object_put(lesson->additions);
	json_object_put(lesson->bugs);
	json_object_put(lesson->gaps);
	json_object_put(lesson->threads);
	json_object_put(lesson->objections);
	accounts_free(&lesson->accounts);
}

void lesson_add_gap(struct lesson *lesson, const char *sentence)
{
	json_object *gap;

	FOR_EACH(gap, lesson->gaps) {
		if (same(json_object_get_string(gap), sentence))
			return;
	}
	append(lesson->gaps, new_string(sentence));
}

static const struct kind *kind_of(const char *name)
{
	for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++) {
		if (!strncmp(name, kinds[i].prefix, strlen(kinds[i].prefix)))
			return &kinds[i];
	}
	return NULL;
}

static bool is_listed(const struct utile_policy *policy, enum utile_policy_key list, const char *item)
{
	const char *listed;

	if (!id_parse(item))
		return utile_policy_matches(policy, list, format("%.*s", (int)strcspn(item, "("), item),
					    NULL);
	for (size_t i = 0; (listed = utile_policy_item(policy, list, i)); i++) {
		if (same(listed, item))
			return true;
	}
	return false;
}

static bool is_of_rule(const json_object *event)
{
	return same(get_string(event, "cause"), "rule");
}

/* As objection(). The kernel spells a destination as an item, but the process may have named it. */
static const char *objection_to_rule(const struct lesson *lesson, const json_object *event,
				     const char *destination)
{
	const char *key = get_string(event, "access");
	const char *first = utile_policy_item(lesson->policy,
					      same(key, "ioctl") ? UTILE_POLICY_IOCTL : UTILE_POLICY_CONNECT, 0);

	if (!same(get_string(event, "action"), "audit") || same(first, "*"))
		return "it was refused by rules that are not the policy's";
	if (!*destination || destination[strspn(destination, RULE_CHARACTERS)] ||
	    (*destination != '[' && strpbrk(destination, "[]")))
		return "no item can spell this name; cover it with a * by hand";
	return NULL;
}

/* Why the policy must not or cannot allow this violation, or NULL. */
static const char *objection(const struct lesson *lesson, const json_object *event, const char *name)
{
	const struct kind *kind = kind_of(name);
	const char *item = kind ? exception_of_tile(name + strlen(kind->prefix)) : NULL;
	const char *cause = get_string(event, "cause");

	if (is_of_rule(event))
		return objection_to_rule(lesson, event, name);
	/* Whatever it is named. */
	if (get(event, "kind"))
		return "no policy opens a gate or a sandbox, or lets code out of one";
	if (!kind)
		return "the tile is not the runtime's, and no policy opens it";
	if (!item || utile_policy_value(lesson->policy, kind->cause) != kind->private)
		return "the runtime does not make a tile of this name";
	if (same(get_string(event, "access"), "exec"))
		return "a stack or heap was run as code";
	if (!same(get_string(event, "action"), "audit") ||
	    (!same(cause, "no-right") && !same(cause, "locked")))
		return "sharing would not have allowed this access";
	if (is_listed(lesson->policy, kind->list, item))
		return "the policy shares this already, so the tile is not the runtime's";
	return NULL;
}

static bool same_place(const json_object *a, const json_object *b)
{
	static const char *const keys[] = {
		"access", "uid", "pc_file", "pc_offset", "lr_offset", "syscall",
	};

	for (size_t i = 0; i < sizeof(keys) / sizeof(keys[0]); i++) {
		if (!same(get_string(a, keys[i]) ?: "", get_string(b, keys[i]) ?: ""))
			return false;
	}
	return true;
}

static void add_evidence(json_object *finding, json_object *event)
{
	json_object *evidence = get(finding, "evidence");
	const json_object *known;

	FOR_EACH(known, evidence) {
		if (same_place(known, event))
			return;
	}
	if (length(evidence) < EVIDENCE_MAX)
		append(evidence, json_object_get(event));
}

void lesson_add_violation(struct lesson *lesson, json_object *event)
{
	const bool of_rule = is_of_rule(event);
	const char *name = get_string(event, of_rule ? "destination" : "name") ?: "";
	const char *tile_kind = get_string(event, of_rule ? "access" : "kind") ?: "tile";
	const char *reason = objection(lesson, event, name);
	json_object *findings = reason ? lesson->bugs : lesson->additions, *finding;
	const struct kind *kind = kind_of(name);

	lesson->violations++;
	FOR_EACH(finding, findings) {
		if (same(get_string(finding, "name"), name) &&
		    same(get_string(finding, "kind"), tile_kind) &&
		    (!reason || same(get_string(finding, "reason"), reason))) {
			set_number(finding, "count", get_number(finding, "count") + 1);
			add_evidence(finding, event);
			return;
		}
	}
	if (length(findings) == FINDINGS_MAX) {
		lesson_add_gap(lesson, "there were too many different violations to keep");
		return;
	}

	finding = append(findings, new_object());
	set_string(finding, "name", name);
	set_string(finding, "kind", tile_kind);
	if (reason) {
		set_string(finding, "reason", reason);
	} else if (of_rule) {
		set_string(finding, "key", tile_kind);
		set_string(finding, "item", name);
	} else if (kind) {
		set_string(finding, "key", utile_policy_key_name(kind->list));
		set_string(finding, "item", exception_of_tile(name + strlen(kind->prefix)));
	}
	set_number(finding, "count", 1);
	set(finding, "evidence", new_array());
	add_evidence(finding, event);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(get_string(*(json_object *const *)a, "name"),
		      get_string(*(json_object *const *)b, "name"));
}

/* One item may share several tiles. */
static void merge_additions(struct lesson *lesson)
{
	json_object *merged = new_array(), *by_item = new_object(), *addition, *event;

	FOR_EACH(addition, lesson->additions) {
		const char *key = format("%s %s", get_string(addition, "key"), get_string(addition, "item"));
		json_object *first = get(by_item, key);

		if (!first) {
			set(by_item, key, json_object_get(append(merged, json_object_get(addition))));
			continue;
		}
		set_number(first, "count", get_number(first, "count") + get_number(addition, "count"));
		FOR_EACH(event, get(addition, "evidence"))
			add_evidence(first, event);
	}
	json_object_put(by_item);
	json_object_put(lesson->additions);
	lesson->additions = merged;
}

static void name_functions(json_object *findings)
{
	json_object *finding, *event;

	FOR_EACH(finding, findings) {
		FOR_EACH(event, get(finding, "evidence"))
			binary_name_functions(event);
	}
}

bool lesson_is_of_threads(const struct lesson *lesson)
{
	return utile_policy_value(lesson->policy, UTILE_POLICY_STACKS) == UTILE_STACKS_PRIVATE ||
	       utile_policy_value(lesson->policy, UTILE_POLICY_HEAPS) == UTILE_HEAPS_PRIVATE;
}

void lesson_finish(struct lesson *lesson)
{
	struct accounts *accounts = &lesson->accounts;

	/* In an order that does not depend on how the threads happened to run. */
	json_object_array_sort(lesson->additions, by_name);
	json_object_array_sort(lesson->bugs, by_name);
	accounts_read(accounts);
	exceptions_choose(lesson->additions, accounts);
	merge_additions(lesson);
	name_functions(lesson->additions);
	name_functions(lesson->bugs);

	lesson->threads = privacy_of_threads(accounts);
	lesson->objections = accounts->any_written ? privacy_objections(lesson->threads, lesson->policy) :
						     new_array();
	if (!accounts->any_written && lesson_is_of_threads(lesson))
		lesson_add_gap(lesson, "the thread runtime has not reported: the program lacks the runtime, "
				       "or audit mode did not reach the program");
	if (accounts->overflowed)
		lesson_add_gap(lesson, "there were too many calls or processes to keep count of");
	if (lesson->lost)
		lesson_add_gap(lesson, format("%" PRIu64 " events were lost; save this and learn again",
					      lesson->lost));
}
