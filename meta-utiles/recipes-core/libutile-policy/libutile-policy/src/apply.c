// SPDX-License-Identifier: MIT
/* Applies the running program's policy. */
#include <linux/utile.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "error.h"
#include "identity.h"
#include "layers.h"

/* The first ABI version with UTILE_OP_SET_POLICY. */
#define ABI_WITH_POLICIES	2

#ifdef SYS_mmap2
#define SYS_MMAP	SYS_mmap2
#else
#define SYS_MMAP	SYS_mmap
#endif

/* In place of a policy. */
#define NO_POLICY	((const struct utile_policy *)1)

#define IF_TRACED	"a program with a policy can be traced only if the sysctl kernel.utile.allow_debug is 1"

struct storage {
	struct utile_policy policy;
	char path[PATH_MAX];
};

/* One object, so that a start dirties one page if it can. */
static struct {
	const struct utile_policy *_Atomic answer;
	atomic_int claimed;
	struct storage storage;
} state;

static COLD __attribute__((noreturn)) void refuse(const char *error)
{
	utile_policy_report(error, "refusing to run without protection; see utiles-policy(5)");
	for (;;)
		utile_sys(SYS_exit_group, UTILE_POLICY_EXIT, 0, 0, 0, 0, 0);
}

static long kernel(int op, long a, long b)
{
	return utile_sys(SYS_prctl, PR_UTILE, op, a, b, 0, 0);
}

static const char *override_file(void)
{
	for (char **entry = environ; entry && *entry; entry++) {
		const char *value = text_after(*entry, UTILE_POLICY_VARIABLE "=");

		if (value)
			return *value ? value : NULL;
	}
	return NULL;
}

static bool is_absent(const char *path)
{
	struct statx status;

	return sys_statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, &status) == -ENOENT;
}

/* What is needed while a policy is found and applied. */
struct start {
	struct utile_policy *policy;
	char *path;
	struct layers layers;
	char file[sizeof(UTILE_POLICY_VENDOR_DIR "/" POLICY_SUFFIX) + NAME_MAX];
	char error[UTILE_POLICY_ERROR_MAX];
};

static COLD bool unsupported(struct start *start)
{
	utile_policy_error(start->error, start->policy->program, 0,
			   "it has a policy, but this kernel does not enforce tiles");
	if (utile_policy_value(start->policy, UTILE_POLICY_UNSUPPORTED) != UTILE_UNSUPPORTED_WARN)
		refuse(start->error);
	utile_policy_report(start->error, "running WITHOUT PROTECTION, since unsupported = warn");
	return false;
}

static COLD void kernel_error(struct start *start, const char *action, long result)
{
	if (result == -EPERM)
		utile_policy_error(start->error, start->policy->program, 0, "%s; " IF_TRACED, action);
	else
		utile_policy_system_error(start->error, start->policy->program, action, result);
}

static COLD void not_announced(struct start *start, long result)
{
	if (result == -EEXIST) {
		utile_policy_error(start->error, start->policy->program, 0,
				   "its policy has changed since it started");
		utile_policy_report(start->error, "restart it, so that all of it follows the new one");
	} else if (kernel(UTILE_OP_VERSION, 0, 0) >= ABI_WITH_POLICIES) {
		kernel_error(start, "cannot tell the kernel of its policy", result);
		utile_policy_report(start->error, "monitors will not see the policy");
	}
}

static void start_audit(struct start *start)
{
	long result = kernel(UTILE_OP_SET_OPTION, UTILE_OPT_VIOLATION, UTILE_VIOLATION_AUDIT);

	if (result == 0)
		return;
	kernel_error(start, "the kernel refuses audit mode, which must precede threads and lockdown",
		     result);
	utile_policy_report(start->error, "NOT AUDITING: violations will be stopped");
}

/* Returns whether the policy is in force. */
static NOINLINE bool enforce(struct start *start)
{
	const struct utile_policy *policy = start->policy;
	int mode = utile_policy_value(policy, UTILE_POLICY_MODE);
	int wanted = UTILE_VIOLATION_SIGNAL + utile_policy_value(policy, UTILE_POLICY_VIOLATION);
	char text[UTILE_POLICY_TEXT_MAX], id[UTILE_POLICY_ID_MAX];
	long current, result;

	if (!utile_policy_write_text(policy, text)) {
		utile_policy_too_long(&start->layers, policy, start->error);
		refuse(start->error);
	}
	if (mode == UTILE_MODE_OFF)
		return false;

	current = kernel(UTILE_OP_GET_OPTION, UTILE_OPT_VIOLATION, 0);
	if (current < 0)
		return unsupported(start);

	utile_policy_hash_text(text, id);
	result = kernel(UTILE_OP_SET_POLICY, (long)id, (long)text);
	if (result < 0)
		not_announced(start, result);

	if (mode == UTILE_MODE_AUDIT) {
		/* If another copy of this library came first, the program has had its say since. */
		if (result <= 0 && result != -EEXIST && current != UTILE_VIOLATION_AUDIT)
			start_audit(start);
	} else if (current < wanted) {
		result = kernel(UTILE_OP_SET_OPTION, UTILE_OPT_VIOLATION, wanted);
		if (result < 0) {
			kernel_error(start, "cannot set the violation option", result);
			refuse(start->error);
		}
	}
	return true;
}

/* @mask is what came of taking @started_as for the real path, or -1. */
static bool apply_by_real_path(struct start *start, const char *started_as, bool secure, int mask)
{
	char *path = start->path;

	if (!utile_policy_identify(started_as, secure, path, start->error)) {
		/* Where there are no policies, as in a chroot, it does not matter. */
		if (!start->layers.override && is_absent(UTILE_POLICY_VENDOR_DIR) &&
		    is_absent(UTILE_POLICY_ADMIN_DIR))
			return false;
		refuse(start->error);
	}
	if (mask < 0 || !text_equal(path, started_as))
		mask = utile_policy_merge(&start->layers, path, start->policy, start->error);
	if (mask < 0)
		refuse(start->error);
	return mask && enforce(start);
}

static NOINLINE bool apply(struct storage *storage)
{
	const char *started_as = (const char *)getauxval(AT_EXECFN);
	bool secure = getauxval(AT_SECURE);
	struct start start;
	int mask = -1;

	start.policy = &storage->policy;
	start.path = storage->path;
	start.layers.vendor_dir = UTILE_POLICY_VENDOR_DIR;
	start.layers.admin_dir = UTILE_POLICY_ADMIN_DIR;
	start.layers.override = secure ? NULL : override_file();
	start.layers.flags = 0;
	start.layers.file = start.file;
	start.layers.file_size = sizeof(start.file);

	/*
	 * /proc is slow. Sections are real paths, so if root has installed one for the path that
	 * was executed, that is the real path. An error may be in the file of a link's name, which
	 * is not this program's concern.
	 */
	if (!secure && started_as && *started_as == '/') {
		mask = utile_policy_merge(&start.layers, started_as, start.policy, start.error);
		if (mask > 0 && mask != 1 << LAYER_OVERRIDE)
			return enforce(&start);
	}
	return apply_by_real_path(&start, started_as, secure, mask);
}

static COLD struct storage *spare_storage(void)
{
	unsigned long result = utile_sys(SYS_MMAP, 0, sizeof(struct storage),
					 PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (result > -4096UL)
		refuse("no memory for the policy");
	return (struct storage *)result;
}

/*
 * A thread that comes second does the same work in memory of its own, and the first answer stands.
 * To wait instead would hang a signal handler, or the child of a fork.
 */
const struct utile_policy *utile_policy_apply(void)
{
	/* A write comes first, or a fresh page would fault twice. */
	bool first = !atomic_exchange(&state.claimed, 1);
	const struct utile_policy *answer = atomic_load(&state.answer);

	if (!answer) {
		struct storage *storage = first ? &state.storage : spare_storage();
		const struct utile_policy *mine = apply(storage) ? &storage->policy : NO_POLICY;

		if (atomic_compare_exchange_strong(&state.answer, &answer, mine))
			answer = mine;
	}
	return answer == NO_POLICY ? NULL : answer;
}
