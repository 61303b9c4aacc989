/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_POLICY_SPACE_H
#define _SECURITY_UTILE_POLICY_SPACE_H

#include "core/space.h"

void utile_end_change(struct utile_space *space);

/*
 * Holds the mutex for a change that may take access away or retire a tile. When
 * the scope ends, that is in force on every CPU. That takes mmap_lock, so it
 * must not be held.
 */
DEFINE_GUARD(utile_change, struct utile_space *, mutex_lock(&_T->mutex), utile_end_change(_T))

struct utile_space *utile_space_get_or_create(void);
struct utile_space *utile_space_for_child(struct mm_struct *mm, struct pid *pid);
void utile_count_violation(struct utile_space *space);
void utile_space_stats(struct utile_space *space, struct utile_stats_attr *stats);
unsigned int utile_total_stats(struct utile_stats_attr *total);

/* Every space there is. */
extern struct list_head utile_spaces;
extern struct mutex utile_spaces_mutex;

#endif /* _SECURITY_UTILE_POLICY_SPACE_H */
