/* SPDX-License-Identifier: MIT */
/*
 * The loot is all that a process has managed to read of its own memory. Another process searches
 * it, so a test needs no address, finds any copy, and has no copy of its own to find.
 */
#ifndef LOOT_H
#define LOOT_H

#include <stdbool.h>

#include "keys.h"

/* Each adds the page to the loot, and returns false if it cannot be read that way. */
typedef bool page_reader(const char *page);
page_reader read_by_load, read_by_syscall, read_by_proc_mem;

/* Empties the loot, for this process and its later children. */
void loot_reset(void);

/* Tries every page that is not a file's code or constants. */
void loot_everything(page_reader *read_page);
/* Reads on from @start until a fault. */
void loot_from(const void *start);

/* Whether the system writes cores to the working directory, and not to a service. */
bool cores_are_files(void);
/* Takes the core that a child has left there, and removes it. */
void loot_core(void);

/* Leaves the key in this process. */
bool loot_has_key(enum key_type type);

#endif /* LOOT_H */
