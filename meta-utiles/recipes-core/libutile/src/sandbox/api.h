/* SPDX-License-Identifier: MIT */
/* The public header, with its functions exported, and what every file uses. */
#ifndef SANDBOX_API_H
#define SANDBOX_API_H

#pragma GCC visibility push(default)
#include <utile-sandbox.h>
#pragma GCC visibility pop

#include <errno.h>
#include <stdbool.h>

#include "arch.h"

#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)

/* Or gcc calls __tls_get_addr() again at each use. */
#define TLS_ADDRESS(variable) \
	({ __auto_type address_ = &(variable); __asm__("" : "+r"(address_)); address_; })

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

#define PAGE		arch_page_size()
#define PAGE_DOWN(x)	((x) & ~(PAGE - 1))
/* Wraps round to 0. */
#define PAGE_UP(x)	PAGE_DOWN((x) + PAGE - 1)

#endif /* SANDBOX_API_H */
