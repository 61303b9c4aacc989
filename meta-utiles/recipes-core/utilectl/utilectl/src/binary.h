/* SPDX-License-Identifier: MIT */
/* What can be learnt from ELF files. */
#ifndef UTILECTL_BINARY_H
#define UTILECTL_BINARY_H

#include "data.h"

enum {
	BINARY_IS_ELF = 1,
	BINARY_HAS_RUNTIME = 2,
	BINARY_HAS_THREAD_RUNTIME = 4,
};

/* Returns BINARY_* bits. */
unsigned int binary_inspect(const char *path);

/* Adds pc_function and lr_function to an event, where symbols for that very build are at hand. */
void binary_name_functions(json_object *event);

#endif /* UTILECTL_BINARY_H */
