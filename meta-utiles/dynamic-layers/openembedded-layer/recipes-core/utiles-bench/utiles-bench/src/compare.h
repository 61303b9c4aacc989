/* SPDX-License-Identifier: MIT */
/* The suites that `compare` runs. Each prints lines of "ROW.KEEPER<TAB>value". */
#ifndef COMPARE_H
#define COMPARE_H

#include "keeper.h"

struct options {
	const struct keeper *keeper;
	/* Roughly how long a timed batch takes. */
	double batch_ns;
	unsigned int max_secrets;
};

extern struct options options;

/* Runs @fn in a new process, and returns its wait status. No keeper starts twice in one. */
int child_status(void (*fn)(unsigned int arg), unsigned int arg);
/* The same, and it must succeed. */
void in_child(void (*fn)(unsigned int arg), unsigned int arg);

void compare_leaks(void);
void compare_signatures(void);
void compare_threads(void);
void compare_secrets(void);

#endif /* COMPARE_H */
