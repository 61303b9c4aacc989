/* SPDX-License-Identifier: MIT */
#ifndef POLICY_IDENTITY_H
#define POLICY_IDENTITY_H

#include <limits.h>

#include "launch.h"

/*
 * Finds the real path of the running program. Under AT_SECURE, the answer is one that the
 * program's caller could not have chosen. Fills @error if there is none.
 */
bool utile_policy_identify(const struct launch *launch, char path[PATH_MAX], char *error);

#endif /* POLICY_IDENTITY_H */
