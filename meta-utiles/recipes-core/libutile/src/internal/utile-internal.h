/* SPDX-License-Identifier: MIT */
/*
 * What libutile exports for the thread runtime alone. This header is not installed. Each
 * function spares a call of utile_find(), and keeps errno. A failure says nothing about @ptr.
 */
#ifndef UTILE_INTERNAL_H
#define UTILE_INTERNAL_H

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(default)
/* As utile_free(), if @ptr is a block in use in tile @id and the kernel need not be asked. */
bool utile_try_free(int id, void *ptr);
/* As utile_usable_size(). */
size_t utile_try_size(int id, const void *ptr);
#pragma GCC visibility pop

#endif /* UTILE_INTERNAL_H */
