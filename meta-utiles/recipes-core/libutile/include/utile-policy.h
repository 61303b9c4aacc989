/* SPDX-License-Identifier: MIT */
/*
 * libutile-policy: finds, reads and applies the policy of a program.
 * See utile_policy_apply(3), utile_policy_load(3) and utiles-policy(5).
 */
#ifndef UTILE_POLICY_H
#define UTILE_POLICY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The policy of /any/where/NAME is in NAME.conf. The second directory overrides the first. */
#define UTILE_POLICY_VENDOR_DIR	"/usr/lib/utiles/policy.d"
#define UTILE_POLICY_ADMIN_DIR	"/etc/utiles/policy.d"

/* Names a file that overrides both. Ignored under AT_SECURE. */
#define UTILE_POLICY_VARIABLE	"UTILES_POLICY"

/* The status of a program that cannot run under its policy: EX_CONFIG. */
#define UTILE_POLICY_EXIT	78

/* Sizes of buffers, with the terminator. */
#define UTILE_POLICY_ID_MAX	32
#define UTILE_POLICY_TEXT_MAX	2048
#define UTILE_POLICY_ERROR_MAX	1024

struct utile_policy;

/* Later releases add keys at the end. */
enum utile_policy_key {
	UTILE_POLICY_MODE,
	UTILE_POLICY_UNSUPPORTED,
	UTILE_POLICY_VIOLATION,
	UTILE_POLICY_KEYS,
	UTILE_POLICY_SESSIONS,
	UTILE_POLICY_EXPORT,
	UTILE_POLICY_STACKS,
	UTILE_POLICY_HEAPS,
	UTILE_POLICY_LOCKDOWN,
	/* The rest are lists. */
	UTILE_POLICY_THREADS,
	UTILE_POLICY_SHARED_STACKS,
	UTILE_POLICY_SHARED_HEAPS,
	UTILE_POLICY_SHARED_ALLOCATIONS,
	UTILE_POLICY_CONNECT,
	UTILE_POLICY_IOCTL,
};

/* The values of each key. The default is the first, but UTILE_KEYS_PROCESS and _SESSIONS_SHARED. */
enum { UTILE_MODE_ENFORCE, UTILE_MODE_AUDIT, UTILE_MODE_OFF };
enum { UTILE_UNSUPPORTED_REFUSE, UTILE_UNSUPPORTED_WARN };
enum { UTILE_ON_VIOLATION_SIGNAL, UTILE_ON_VIOLATION_KILL_THREAD, UTILE_ON_VIOLATION_KILL_PROCESS };
enum { UTILE_KEYS_OFF, UTILE_KEYS_PROCESS, UTILE_KEYS_PER_KEY };
enum { UTILE_SESSIONS_OFF, UTILE_SESSIONS_SHARED, UTILE_SESSIONS_PER_SESSION };
enum { UTILE_EXPORT_ALLOW, UTILE_EXPORT_LOG, UTILE_EXPORT_DENY };
enum { UTILE_STACKS_SHARED, UTILE_STACKS_PRIVATE };
enum { UTILE_HEAPS_SHARED, UTILE_HEAPS_PRIVATE };
enum {
	UTILE_LOCKDOWN_OFF,
	UTILE_LOCKDOWN_MAIN,
	UTILE_LOCKDOWN_FIRST_THREAD,
	UTILE_LOCKDOWN_FIRST_ACCEPT,
};

/* The ELF note of a program that has the start code of libutile-harden. */
struct utile_policy_note {
	uint32_t owner_size, value_size, type;
	char owner[8];
	uint32_t value;
};

#define UTILE_POLICY_NOTE_OWNER		"utile"
#define UTILE_POLICY_NOTE_TYPE		1
/* Its values: without a policy the program runs as usual, or it warns and gets the defaults. */
#define UTILE_POLICY_NOTE_OPTIONAL	1
#define UTILE_POLICY_NOTE_EXPECTED	2

/*
 * For programs. These call neither malloc() nor stdio, and keep errno.
 */

/*
 * Finds this program's policy, sets the violation option and the rules, and tells the kernel; later
 * calls only return the same answer. That is NULL if there is no policy and none is expected, if it
 * says "mode = off", or, after a warning, if it says "unsupported = warn" on a kernel without
 * tiles. A policy that is broken or cannot be enforced ends the process, with a message and
 * UTILE_POLICY_EXIT.
 */
const struct utile_policy *utile_policy_apply(void);

/* Returns NULL, or why the program must not run under this policy. */
typedef const char *utile_policy_checker(const struct utile_policy *policy);

/*
 * The same for less, from a constructor, with the arguments that glibc gives it. This keeps
 * nothing: only @check, unless it is NULL, sees the policy, if there is one.
 */
void utile_policy_start(int argc, char **argv, char **envp, utile_policy_checker *check);

/* The program's real path, which is the name of its section. NULL for a NULL @policy. */
const char *utile_policy_program(const struct utile_policy *policy);

/* A NULL @policy has 0 for every key, so protects nothing. Returns -1 for a list or an unknown key. */
int utile_policy_value(const struct utile_policy *policy, enum utile_policy_key key);

/*
 * An item of a list as it was written, or NULL past the end. "threads", "connect" and "ioctl"
 * default to "*".
 */
const char *utile_policy_item(const struct utile_policy *policy, enum utile_policy_key key,
			      size_t index);

/*
 * Whether an item "GLOB()" of the list matches @function, which has no parentheses, or another
 * item matches @name. Either may be NULL.
 */
int utile_policy_matches(const struct utile_policy *policy, enum utile_policy_key key,
			 const char *function, const char *name);

/*
 * Both return their buffer. The text is one line of printable ASCII, with the mode and every key
 * that is not at its first value: "mode = enforce; keys = process; threads = a(), b".
 * The id is a hash of the text.
 */
char *utile_policy_text(const struct utile_policy *policy, char text[UTILE_POLICY_TEXT_MAX]);
char *utile_policy_id(const struct utile_policy *policy, char id[UTILE_POLICY_ID_MAX]);

/* As a file spells them. NULL past the last key or value; a list has no values. */
const char *utile_policy_key_name(enum utile_policy_key key);
const char *utile_policy_value_name(enum utile_policy_key key, int value);

/*
 * For tools. @root is NULL, or a directory that stands for "/". An error is one line of printable
 * ASCII: "FILE:LINE: what is wrong", or "FILE: what is wrong".
 */

/* A flag: accept files whoever owns them and may write to them, as in a build directory. */
#define UTILE_POLICY_ANY_OWNER	0x1

/*
 * Reads the policy that @program, a real absolute path, would get if UTILES_POLICY were
 * @override, which may be NULL. Returns 1 and sets @policy, 0 if there is none, or -1 and fills
 * @error.
 */
int utile_policy_load(const char *root, const char *program, const char *override,
		      unsigned int flags, struct utile_policy **policy,
		      char error[UTILE_POLICY_ERROR_MAX]);
void utile_policy_free(struct utile_policy *policy);

/* The file and @line that set a key. NULL for a default, and for an applied policy. */
const char *utile_policy_origin(const struct utile_policy *policy, enum utile_policy_key key,
				unsigned int *line);

/* Valid only during the visit. Exactly one of @policy and @error is set. May grow at its end. */
struct utile_policy_entry {
	const char *program;	/* NULL if the error is about a whole file or directory */
	const char *file;	/* the last file with a section for it, or the broken one */
	const struct utile_policy *policy;
	const char *error;
};

/* A result other than 0 ends the listing, which returns it. */
typedef int utile_policy_visitor(const struct utile_policy_entry *entry, void *data);

/*
 * Visits every program that has an installed policy, and every broken or misnamed file, in the
 * order of the files' names. Returns 0, or -1 and sets errno if memory ran out.
 */
int utile_policy_list(const char *root, unsigned int flags, utile_policy_visitor *visit,
		      void *data);

/* The same for the sections of one file, whatever its name, with nothing beneath them. */
int utile_policy_list_file(const char *file, unsigned int flags, utile_policy_visitor *visit,
			   void *data);

#ifdef __cplusplus
}
#endif

#endif /* UTILE_POLICY_H */
