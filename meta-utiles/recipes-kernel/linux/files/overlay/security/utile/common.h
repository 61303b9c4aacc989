/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_COMMON_H
#define _SECURITY_UTILE_COMMON_H

#include "tile.h"

int utile_create_common(const char name[UTILE_NAME_MAX]);

/* Whether seccomp filters have no say in the use of @tile. Needs the space's mutex. */
static inline bool utile_is_unfiltered(const struct utile_space *space,
				       const struct utile_tile *tile)
{
	return tile->common || (space->has_had_common && tile->kind == UTILE_KIND_STACK);
}

#endif /* _SECURITY_UTILE_COMMON_H */
