/* SPDX-License-Identifier: MIT */
/* The calling thread's private stacks. All of this is async-signal-safe. */
#ifndef LIBUTILE_STACK_H
#define LIBUTILE_STACK_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Runs fn(@arg) on a private stack of at least @size bytes. @pinned promises that no
 * jump will leave it. Returns 0, or a negative error number without having run @fn.
 */
long stack_run_private(void *(*fn)(void *), void *arg, size_t size, bool pinned, void **result);

/* Wipes those that no call is using. */
void stack_destroy_idle(void);

/* The tile that the caller runs on, or 0. */
int stack_current(void);

/* Returns fn(@arg), run on an ordinary stack: the current one, if it is. */
void *stack_run_ordinary(void *(*fn)(void *), void *arg);

#endif /* LIBUTILE_STACK_H */
