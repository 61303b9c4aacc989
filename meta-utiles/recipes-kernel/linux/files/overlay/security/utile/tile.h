/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_TILE_H
#define _SECURITY_UTILE_TILE_H

#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/rbtree.h>

#include "space.h"

/* In place of a protection: the pages of the tile differ. */
#define UTILE_PROT_MIXED	0xff

/**
 * struct utile_tile - a tile
 *
 * Guarded by the space's lock. A field marked "both" is written under its mutex
 * too, so either is enough to read it.
 */
struct utile_tile {
	/** @id: Constant. */
	int id;
	/** @domain_mask: What opens the tile's domain; 0 while it is parked. */
	u32 domain_mask;
	/** @last_use: The space's clock when the domain was last opened. */
	u32 last_use;
	/** @nr_open: Threads that have the domain open. */
	unsigned int nr_open;
	/** @domain: From 0, or UTILE_PARKED. */
	u8 domain;
	/** @prot: Caps the protection of every page. Both. */
	u8 prot;
	/**
	 * @mode: No page table entry of the tile allows more than this. A
	 * domain is all or nothing, so only threads whose rights cover the mode
	 * have it open. Both.
	 */
	u8 mode;
	/** @page_prot: What all pages have, or UTILE_PROT_MIXED. Mutex only. */
	u8 page_prot;
	/** @mode_setter: Compared, never followed. Mutex only. */
	const struct task_struct *mode_setter;
	/** @mode_until: When others may switch the mode. Mutex only. */
	ktime_t mode_until;
	/** @holds: One for each thread that has a right. */
	struct hlist_head holds;
	/** @regions: Its runs of slots. Both. */
	struct list_head regions;
	/** @node: In the space's tiles, while it has a hold. */
	struct rb_node node;
	/** @retired: In the space's list, after that. */
	struct list_head retired;
	/** @name: For people; terminated. */
	char name[UTILE_NAME_MAX];
};

struct utile_tile *utile_find_tile(struct utile_space *space, int id);
void utile_retire_tile(struct utile_space *space, struct utile_tile *tile);
void utile_reap_tiles(struct utile_space *space);

int utile_create(const char name[UTILE_NAME_MAX]);
int utile_kill(struct utile_space *space, int id);
int utile_set_name(struct utile_space *space, int id, const char name[UTILE_NAME_MAX]);
int utile_get_name(struct utile_space *space, int id, char name[UTILE_NAME_MAX]);

#endif /* _SECURITY_UTILE_TILE_H */
