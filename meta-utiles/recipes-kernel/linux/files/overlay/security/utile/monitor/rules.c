// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: a set of the monitor's rules in memory, and the search in it.
 *
 * A network, the start of a path and a whole name are all prefixes, so one
 * structure serves for all. The prefixes that have no longer one inside them are
 * the leaves of a crit-bit tree, and each prefix links to the next one round it.
 * The tree leads to the leaf that has most in common with a key. Any prefix that
 * covers the key is then on that leaf's chain.
 */
#include <linux/bitops.h>
#include <linux/math.h>
#include <linux/minmax.h>
#include <linux/sort.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "monitor/rules.h"

/* A link is an offset in the block. These are not: no prefix at all, and an unchecked table. */
#define LINK_NONE	0
#define LINK_ANY	2
/* Marks a link in the tree that leads to a struct branch, and not to a struct prefix. */
#define LINK_BRANCH	1

struct utile_rules {
	u32 size;
	u16 roots[UTILE_NR_TABLES];
	/* The enum utile_verdict for what no rule allows. */
	u16 otherwise;
};

struct branch {
	u16 byte;
	u16 mask;
	u16 children[2];
};

struct range {
	u32 first;
	u32 last;
};

/* Its key comes just before it. The ranges ascend, and do not overlap. */
struct prefix {
	u16 key;
	u16 bits;
	u16 outer;
	u16 nr_ranges;
	struct range ranges[];
};

static __always_inline void *at(const struct utile_rules *rules, unsigned int link)
{
	return (void *)rules + link;
}

static size_t key_size(unsigned int bits)
{
	return round_up(bits, 32) / 8;
}

/* How many leading bits are the same. The result may pass @limit, but only if all those are. */
static __always_inline unsigned int common_bits(const u8 *a, const u8 *b, unsigned int limit)
{
	unsigned int bits;

	for (bits = 0; bits < limit; bits += 32, a += 4, b += 4) {
		u32 difference = get_unaligned((const u32 *)a) ^ get_unaligned((const u32 *)b);

		if (difference)
			return bits + 32 - fls(be32_to_cpu((__force __be32)difference));
	}
	return bits;
}

static __always_inline bool has_number(const struct prefix *prefix, u32 number)
{
	const struct range *range = prefix->ranges;
	unsigned int count = prefix->nr_ranges;

	for (; count > 1; count -= count / 2)
		if (range[count / 2].first <= number)
			range += count / 2;
	return number >= range->first && number <= range->last;
}

/**
 * utile_match() - what one set of rules says
 * @rules: the set
 * @table: where to look
 * @key: as long as the table's longest, which for a name is UTILE_RULE_NAME_MAX;
 *	whatever follows a name's terminator has no effect
 * @number: the port or command
 *
 * Return: the verdict.
 */
enum utile_verdict utile_match(const struct utile_rules *rules, enum utile_table table,
			       const void *key, u32 number)
{
	unsigned int link = rules->roots[table], same;
	const struct prefix *prefix;

	while (link & LINK_BRANCH) {
		const struct branch *branch = at(rules, link) - LINK_BRANCH;

		link = ((const u8 *)key)[branch->byte] & branch->mask ? branch->children[1] :
									branch->children[0];
	}
	if (link <= LINK_ANY)
		return link == LINK_ANY ? UTILE_ALLOWED : rules->otherwise;

	prefix = at(rules, link);
	same = common_bits(key, at(rules, prefix->key), prefix->bits);
	while (prefix->bits > same || !has_number(prefix, number)) {
		if (prefix->outer == LINK_NONE)
			return rules->otherwise;
		prefix = at(rules, prefix->outer);
	}
	return UTILE_ALLOWED;
}

bool utile_same_rules(const struct utile_rules *a, const struct utile_rules *b)
{
	return a->size == b->size && !memcmp(a, b, a->size);
}

/* Enough for a set of these rules. */
size_t utile_rules_size(const struct utile_rule *list, unsigned int count)
{
	size_t size = sizeof(struct utile_rules);

	while (count--)
		size += key_size(list[count].bits) + sizeof(struct prefix) + sizeof(struct range) +
			sizeof(struct branch);
	return size;
}

static u8 bit_mask(unsigned int bit)
{
	return 0x80 >> bit % 8;
}

/* A prefix comes before those inside it. */
static int compare_keys(const struct utile_rule *a, const struct utile_rule *b)
{
	unsigned int shorter = min(a->bits, b->bits), same;

	if (a->table != b->table)
		return a->table - b->table;

	same = common_bits(a->key, b->key, shorter);
	if (same >= shorter)
		return a->bits - b->bits;
	return a->key[same / 8] & bit_mask(same) ? 1 : -1;
}

static int compare_rules(const void *left, const void *right)
{
	const struct utile_rule *a = left, *b = right;

	return compare_keys(a, b) ?: cmp_int(a->first, b->first);
}

void utile_sort_rules(struct utile_rule *list, unsigned int count)
{
	sort(list, count, sizeof(*list), compare_rules, NULL);
}

static unsigned int append(struct utile_rules *rules, size_t size)
{
	rules->size += size;
	return rules->size - size;
}

/* Makes the prefix at @link the tree's last leaf. It parts from the leaf before at @bit. */
static void add_leaf(struct utile_rules *rules, u16 *place, unsigned int link, unsigned int bit,
		     bool replaces)
{
	unsigned int fork;
	struct branch *branch;

	while (*place & LINK_BRANCH) {
		branch = at(rules, *place - LINK_BRANCH);
		if (!replaces && branch->byte * 8 + 8 - fls(branch->mask) > bit)
			break;
		place = &branch->children[1];
	}
	if (replaces) {
		*place = link;
		return;
	}

	fork = append(rules, sizeof(*branch));
	branch = at(rules, fork);
	*branch = (struct branch){ bit / 8, bit_mask(bit), { *place, link } };
	*place = fork + LINK_BRANCH;
}

/* Adds the key of the @count rules at @list, after the prefix at @previous. Returns its link. */
static unsigned int add_prefix(struct utile_rules *rules, const struct utile_rule *list,
			       unsigned int count, unsigned int previous)
{
	unsigned int key = append(rules, key_size(list->bits));
	unsigned int link = append(rules, sizeof(struct prefix));
	struct prefix *prefix = at(rules, link), *before = at(rules, previous);
	unsigned int same = 0, outer = previous;
	struct range *range = NULL;

	memcpy(at(rules, key), list->key, key_size(list->bits));
	if (previous != LINK_NONE)
		same = common_bits(list->key, at(rules, before->key),
				   min(list->bits, before->bits));
	for (; outer != LINK_NONE && before->bits > same; before = at(rules, outer))
		outer = before->outer;
	*prefix = (struct prefix){ .key = key, .bits = list->bits, .outer = outer };

	for (const struct utile_rule *rule = list; rule < list + count; rule++) {
		if (range && rule->first <= range->last) {
			range->last = max(range->last, rule->last);
			continue;
		}
		range = at(rules, append(rules, sizeof(*range)));
		*range = (struct range){ rule->first, rule->last };
		prefix->nr_ranges++;
	}

	/* A leaf that turns out to have a prefix inside it gives way to that. */
	add_leaf(rules, &rules->roots[list->table], link, same, outer == previous);
	return link;
}

/**
 * utile_write_rules() - make a set
 * @rules: utile_rules_size() bytes, at most UTILE_RULES_SIZE_MAX
 * @list: sorted by utile_sort_rules(), and only for tables that @flags has checked
 * @count: its length
 * @flags: UTILE_RESTRICT_*
 */
void utile_write_rules(struct utile_rules *rules, const struct utile_rule *list, unsigned int count,
		       unsigned int flags)
{
	unsigned int previous = LINK_NONE, start, end;
	enum utile_table table;

	rules->size = sizeof(*rules);
	rules->otherwise = flags & UTILE_RESTRICT_AUDIT ? UTILE_AUDITED : UTILE_REFUSED;
	for (table = 0; table < UTILE_NR_TABLES; table++) {
		bool checked = flags & (utile_table_is_for_ioctl(table) ? UTILE_RESTRICT_IOCTL :
									  UTILE_RESTRICT_CONNECT);

		rules->roots[table] = checked ? LINK_NONE : LINK_ANY;
	}

	for (start = 0; start < count; start = end) {
		for (end = start + 1; end < count && !compare_keys(&list[start], &list[end]); end++)
			;
		if (start && list[start].table != list[start - 1].table)
			previous = LINK_NONE;
		previous = add_prefix(rules, &list[start], end - start, previous);
	}
}
