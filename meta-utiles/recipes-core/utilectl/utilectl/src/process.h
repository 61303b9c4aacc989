/* SPDX-License-Identifier: MIT */
#ifndef UTILECTL_PROCESS_H
#define UTILECTL_PROCESS_H

#include "data.h"

/*
 * The kernel's processes, each with "policy_state": "none", "installed", "different" if it runs
 * under a policy that is not its program's installed one, or "unapplied" if it has yet to apply it.
 */
json_object *read_processes(void);

#endif /* UTILECTL_PROCESS_H */
