/* SPDX-License-Identifier: MIT */
/* The public header, with its functions exported; all else is hidden. */
#ifndef LIBUTILE_API_H
#define LIBUTILE_API_H

#pragma GCC visibility push(default)
#include <utile.h>
#pragma GCC visibility pop

#include "utile-internal.h"

#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)

#endif /* LIBUTILE_API_H */
