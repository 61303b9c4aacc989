/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _SECURITY_UTILE_EVENTS_SITE_H
#define _SECURITY_UTILE_EVENTS_SITE_H

#include "core/space.h"

char *utile_describe_site(struct utile_space *space, bool mmap_locked, bool with_code);
char *utile_describe_call(struct utile_space *space, bool with_code);

#endif /* _SECURITY_UTILE_EVENTS_SITE_H */
