/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_TABLES_OPEN_H
#define _SECURITY_UTILE_TABLES_OPEN_H

#include "core/hold.h"
#include "core/region.h"

/* Everything here needs the space's lock. */

static inline struct utile_hw_thread *utile_thread_of(const struct utile_hold *hold)
{
	return &utile_holder_thread(hold->holder)->hw;
}

static inline bool utile_is_open(const struct utile_hold *hold)
{
	return !hlist_unhashed(&hold->hw.link);
}

/* The tag for a change that the thread makes under @tag. A repeated change gets the same one. */
static __always_inline u64 utile_step_forward(struct utile_step *step, u64 tag)
{
	if (unlikely(step->from != tag)) {
		step->from = tag;
		step->to = utile_arch_new_tag(tag);
	}
	return step->to;
}

/* The tag for undoing it. Out of order, that leads to something that has no tag yet. */
static __always_inline u64 utile_step_back(const struct utile_step *step, u64 tag)
{
	return likely(step->to == tag) ? step->from : utile_arch_new_tag(tag);
}

/* Moves the caller to the tag under which it may link the tile of @hold. */
static __always_inline void utile_begin_open(struct utile_hw_thread *thread,
					     struct utile_hold *hold)
{
	utile_arch_use_tag(&thread->root, utile_step_forward(&hold->hw.step, thread->root.tag));
	hlist_add_head(&hold->hw.link, &thread->open);
}

/* Once slots are unlinked. Until this returns, the thread's last tag may still reach them. */
static __always_inline void utile_settle_on(struct utile_root *root, u64 tag)
{
	utile_arch_use_tag(root, tag);
	utile_model_check_cpu();
}

/* @table is the middle table for @slot, in the root of the thread of @hold. */
static __always_inline void utile_link_slot(struct utile_hold *hold, pmd_t *table,
					    const struct utile_slot *slot, pmdval_t limits)
{
	utile_arch_link(&utile_thread_of(hold)->root, table + pmd_index(slot->addr), slot->addr,
			__pmd(slot->descriptor | limits));
}

bool utile_open_any(struct utile_hold *hold, unsigned int access);
void utile_close_any(struct utile_hold *hold);

/* Gives the caller exactly @access, unless its tables are missing. */
static __always_inline bool utile_open(struct utile_hold *hold, unsigned int access)
{
	pmd_t *table = hold->hw.table;
	const struct utile_slot *slot;
	pmdval_t limits;

	if (unlikely(!table || hold->hw.access != access || utile_is_open(hold) ||
		     !hold->tile->prot))
		return utile_open_any(hold, access);

	slot = hold->tile->hw.slots;
	limits = hold->hw.limits;
	preempt_disable_nested();
	utile_begin_open(utile_thread_of(hold), hold);
	do {
		utile_link_slot(hold, table, slot, limits);
	} while ((slot = slot->next));
	dsb(nshst);
	utile_model_check_cpu();
	preempt_enable_nested();
	return true;
}

static __always_inline void utile_close(struct utile_hold *hold)
{
	struct utile_root *root = &utile_thread_of(hold)->root;
	const struct utile_slot *slot = hold->tile->hw.slots;
	pmd_t *table = hold->hw.table;

	if (unlikely(!table || !utile_is_open(hold))) {
		utile_close_any(hold);
		return;
	}

	preempt_disable_nested();
	hlist_del_init(&hold->hw.link);
	do {
		utile_arch_unlink(root, table + pmd_index(slot->addr));
	} while ((slot = slot->next));
	utile_settle_on(root, utile_step_back(&hold->hw.step, root->tag));
	preempt_enable_nested();
}

#endif /* _SECURITY_UTILE_TABLES_OPEN_H */
