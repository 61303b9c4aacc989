/* SPDX-License-Identifier: MIT */
/* Chooses arguments for each operation: mostly sensible ones, and sometimes anything. */
#ifndef FUZZ_ARGUMENTS_H
#define FUZZ_ARGUMENTS_H

#include "support/gate.h"
#include "support/sandbox.h"
#include "code.h"

#define POOL 8
#define LIST_MAX 3

enum kind { TILE, TAG, VIEW, STACK, GATE, SANDBOX, NR_KINDS };

/* What a round sets up. */
extern struct team team;
extern struct tile bystander;
extern void *inaccessible;
extern uint32_t *canary;
extern int round_number;

/* What the threads have made lately, for each other to use. */
extern atomic_int ids[NR_KINDS][POOL];
extern _Atomic(unsigned char *) addresses[POOL];
extern _Thread_local int latest[NR_KINDS];
extern _Thread_local struct tile latest_mapping;
/* Its one page is both its code and its data. */
extern _Thread_local struct sandbox latest_box;
/* A page for copies to end in. One that is too long runs into the next, which is inaccessible. */
extern _Thread_local unsigned char *landing;

/* What the arguments point to. */
extern _Thread_local struct scratch {
	struct utile_map_attr map;
	struct utile_cap_attr caps[LIST_MAX];
	int ids[LIST_MAX];
	struct utile_label_attr label;
	struct utile_gate_attr gate;
	struct errand errand;
	struct utile_copy_attr copy;
	struct utile_run_attr run;
	struct utile_rule_attr rules[LIST_MAX];
	/* Room for the longest structure or list that the kernel accepts. */
	char bytes[UTILE_CAPS_MAX * sizeof(struct utile_cap_attr)];
} scratch;

unsigned char *some_address(struct member *member);
/* Fills in the arguments after the operation. */
void choose_arguments(struct member *member, int op, long args[3]);

#endif /* FUZZ_ARGUMENTS_H */
