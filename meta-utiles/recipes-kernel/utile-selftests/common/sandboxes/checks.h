/* SPDX-License-Identifier: MIT */
/* What the parts of kernel-sandboxes share. */
#ifndef SANDBOXES_CHECKS_H
#define SANDBOXES_CHECKS_H

#include "support/policy.h"
#include "support/sandbox.h"

/* What a page of the host's is full of. */
#define HOST_BYTE 0x5a

unsigned char *host_page(void);
/* In memory that stays shared with forked children. */
pthread_mutex_t *robust_mutex(void);
/* A job. */
int lock_mutex(void *mutex);

#define CHECK_RETURNS(box, shared, errand, value)                                                  \
	CHECK_EQ(sandbox_errand(box, shared, errand), value)
#define CHECK_FAULTS(box, shared, errand) CHECK_ERRNO(sandbox_errand(box, shared, errand), EFAULT)

/* By each kind of load and store. @page is full of @byte. */
void check_reach(struct sandbox box, int shared, unsigned char *page, int byte);
void check_no_reach(struct sandbox box, int shared, unsigned char *page);

/* @run, which has stopped, goes on to the end of its errand, with this result. */
#define CHECK_GOES_ON(box, run, value)                                                             \
	do {                                                                                       \
		CHECK_EQ(sandbox_finish((box).id, run), UTILE_EXIT_SYSCALL);                       \
		CHECK_EQ(REG((run)->regs, REG_SYSCALL), SYS_errand_done);                             \
		CHECK_EQ((int)REG((run)->regs, 0), value);                                            \
	} while (0)

/* The architecture's. A different value in every register, and a system call that is refused. */
struct utile_run_attr with_patterns(struct sandbox box, const unsigned char *code);
/* The same. What errand_invert has made of those. */
void check_inverted(const struct utile_regs *before, const struct utile_regs *after);

/* One run by another thread. peer_wait() gives its result. */
struct visit {
	struct sandbox box;
	struct peer *peer;
	struct utile_run_attr run;
	/* A pipe, for a visit that reads. */
	int ends[2];
};

/* These make a sandbox and a thread that may run it, but do not start the run. */
struct visit visit_that_counts(void);
struct visit visit_that_reads(void);
/* Returns once the thread is inside: counting, or asleep in its system call. */
void visit_begin(struct visit *visit);
/* Returns once the count has changed. */
void await_count(struct sandbox box);

#endif /* SANDBOXES_CHECKS_H */
