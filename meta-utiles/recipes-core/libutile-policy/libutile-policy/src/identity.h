/* SPDX-License-Identifier: MIT */
#ifndef POLICY_IDENTITY_H
#define POLICY_IDENTITY_H

#include <limits.h>
#include <stdbool.h>

/*
 * Finds the real path of the running program. @started_as is AT_EXECFN, or NULL. If @secure, the
 * answer is one that the program's caller could not have chosen. Fills @error if there is none.
 */
bool utile_policy_identify(const char *started_as, bool secure, char path[PATH_MAX], char *error);

#endif /* POLICY_IDENTITY_H */
