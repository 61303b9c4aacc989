/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tiles: the debug kernel's record of what each of their ASIDs may have cached.
 */
#ifndef __ASM_UTILE_TLB_MODEL_H
#define __ASM_UTILE_TLB_MODEL_H

#include <linux/types.h>

struct utile_root;
struct utile_roots;

#ifdef CONFIG_SECURITY_UTILE_DEBUG

/* The model follows so many descriptors of a root at once, and leaves further ones out. */
#define UTILE_MODEL_LINKS	16

struct utile_root_model {
	struct {
		u64 *entry;
		unsigned long addr;
	} links[UTILE_MODEL_LINKS];
};

#define UTILE_MODEL_HOOK(name, ...)	void utile_model_##name(__VA_ARGS__)

#else

struct utile_root_model {};

#define UTILE_MODEL_HOOK(name, ...)					\
	static inline void utile_model_##name(__VA_ARGS__) {}		\
	static inline void utile_model_##name(__VA_ARGS__)

#endif

/* After @entry is written, and before it is cleared. */
UTILE_MODEL_HOOK(link, struct utile_root *root, u64 *entry, unsigned long addr);
UTILE_MODEL_HOOK(unlink, struct utile_root *root, u64 *entry);
/* As the last, where Linux's own flush follows. A NULL @entry means every one. */
UTILE_MODEL_HOOK(forget, struct utile_root *root, u64 *entry);
/* An entry in the table @leaves has lost access. */
UTILE_MODEL_HOOK(narrow_page, const void *leaves);

/* What this CPU now walks. */
UTILE_MODEL_HOOK(install, struct utile_root *root, unsigned int pair);
UTILE_MODEL_HOOK(leave, void);

UTILE_MODEL_HOOK(flush_pair, unsigned int pair, bool broadcast);
UTILE_MODEL_HOOK(flush_range, unsigned long start, unsigned long end, bool last_level);

/* This CPU reaches only what its root links, or what awaits a flush. */
UTILE_MODEL_HOOK(check_cpu, void);
/* Nothing that was taken from these roots awaits a flush. */
UTILE_MODEL_HOOK(check_synced, const struct utile_roots *all);
/* @root has left the list, where nothing keeps its copies in step, and so has none. */
UTILE_MODEL_HOOK(check_stopped, const struct utile_root *root);
/* No TLB has an old entry of @leaves or, if that table is @freed, the way to it. */
UTILE_MODEL_HOOK(check_leaves, const void *leaves, bool freed);

#endif /* __ASM_UTILE_TLB_MODEL_H */
