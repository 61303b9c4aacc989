/* SPDX-License-Identifier: MIT */
/* Whether each process is protected as its policy says. */
#ifndef VERDICT_H
#define VERDICT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "data.h"

enum policy_state { POLICY_NONE, POLICY_INSTALLED, POLICY_DIFFERENT, POLICY_UNAPPLIED };

/* Code that keeps private keys in ordinary memory */
struct foreign {
	const char *name;
	/* It has the secrets of sessions too. */
	bool is_tls;
};

/* What is known of one process. */
struct facts {
	uint64_t pid, uid, threads;
	char *comm, *exe;

	/* Among its libraries */
	bool has_policy_library, has_thread_runtime, has_libcrypto, has_libssl;
	/* Of another version, or one that a program bundles, as Python's wheels do. */
	bool has_other_libcrypto;
	/* It may never be called. */
	const char *other_tls;
	/* What a library or the program's file shows to be in use */
	const struct foreign *foreign;

	/* The kernel holds rules for it, its own or inherited. */
	bool has_connect_rules, has_ioctl_rules;

	/* It is in the kernel's "processes", where the following come from. */
	bool listed;
	bool audit;
	char *policy_text;
	uint64_t keys, keys_outside, exports, threads_chosen, policy_missing;

	/* From its tiles */
	bool has_openssl_tiles;
	uint64_t private_stacks, private_heaps;

	/* From its program's policy files */
	enum policy_state state;
	bool policy_is_broken;
	/* The text of the installed policy, unless that says "mode = off". */
	char *installed_text;
};

/* Every process that has tiles or a policy, or should have, by rising id. */
struct verdicts {
	struct facts *all;
	size_t count;
};

/*
 * Reads the kernel's files in @securityfs, and the policies under @root, which may be NULL.
 * Returns false, with errno and no verdicts, if a file cannot be read.
 */
bool verdicts_read(struct verdicts *verdicts, const char *securityfs, const char *root);
void verdicts_free(struct verdicts *verdicts);
struct facts *verdicts_find(const struct verdicts *verdicts, uint64_t pid);
size_t verdicts_count_unprotected(const struct verdicts *verdicts);

bool verdict_is_protected(const struct facts *process);

/* Adds "protected", "problems", each with "code", "cause" and "cure", and the counts. */
void verdict_describe(const struct facts *process, json_object *object);

/* The name of the TLS library whose file is called @file, unless that is OpenSSL or no such. */
const char *verdict_other_tls(const char *file);
/* These return NULL if they find nothing, or cannot read the program. */
const struct foreign *foreign_used_by_library(const char *file);
const struct foreign *foreign_used_by_program(const char *path);

/* The length of @exe without the mark that the kernel adds once an upgrade has replaced it. */
size_t verdict_program_length(const char *exe);

#endif /* VERDICT_H */
