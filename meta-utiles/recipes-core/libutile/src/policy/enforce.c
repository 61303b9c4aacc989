// SPDX-License-Identifier: MIT
/* Puts a policy in force. */
#include "enforce.h"

#include <linux/utile.h>

#include "error.h"
#include "restrict.h"

static long kernel(int op, long a, long b)
{
	return utile_sys(SYS_prctl, PR_UTILE, op, a, b, 0, 0);
}

/* @result is the kernel's, or 0. Without an @outcome, the process ends. */
static COLD void complain(const struct utile_policy *policy, const char *what, long result,
			  const char *outcome)
{
	char error[UTILE_POLICY_ERROR_MAX];

	if (result == -EPERM)
		utile_policy_error(error, policy->program, 0,
				   "%s; a program with a policy can be traced only if the sysctl "
				   "kernel.utile.allow_debug is 1", what);
	else if (result)
		utile_policy_system_error(error, policy->program, what, result);
	else
		utile_policy_error(error, policy->program, 0, "%s", what);

	if (!outcome)
		utile_policy_refuse(error);
	utile_policy_report(error, outcome);
}

/* Returns whether no other copy of this library has been here before. */
static bool announce(const struct utile_policy *policy)
{
	size_t size = text_bound(policy);
	char text[size < UTILE_POLICY_TEXT_MAX ? size : UTILE_POLICY_TEXT_MAX];
	char id[UTILE_POLICY_ID_MAX];
	long result;

	utile_policy_write_text(policy, text, sizeof(text));
	utile_policy_hash_text(text, id);
	result = kernel(UTILE_OP_SET_POLICY, (long)id, (long)text);

	if (result == -EEXIST)
		complain(policy, "its policy has changed since it started", 0,
			 "restart it, so that all of it follows the new one");
	else if (result < 0)
		complain(policy, "cannot tell the kernel of its policy", result,
			 "monitors will not see the policy");
	return result <= 0 && result != -EEXIST;
}

static COLD void report_missing(const struct utile_policy *policy)
{
	kernel(UTILE_OP_TALLY, UTILE_TALLY_POLICY_MISSING, 1);
	complain(policy, "it is hardened, but no policy has a section for this path", 0,
		 "protecting only OpenSSL's keys and sessions; see utiles-policy(5)");
}

static bool may_go_unprotected(const struct utile_policy *policy)
{
	return utile_policy_value(policy, UTILE_POLICY_UNSUPPORTED) == UTILE_UNSUPPORTED_WARN;
}

static NOINLINE void give_rules(const struct utile_policy *policy)
{
	long result = utile_policy_restrict(policy);

	if (result == -EINVAL)
		complain(policy, "this kernel is too old for connect and ioctl rules", 0,
			 may_go_unprotected(policy) ? "running WITHOUT THOSE RULES" : NULL);
	else if (result == -E2BIG)
		complain(policy, "with those that it has inherited, it has too many connect and ioctl rules",
			 0, NULL);
	else if (result)
		complain(policy, "cannot give the kernel its connect and ioctl rules", result, NULL);
}

bool utile_policy_enforce(const struct utile_policy *policy)
{
	int mode = utile_policy_value(policy, UTILE_POLICY_MODE);
	int wanted = UTILE_VIOLATION_SIGNAL + utile_policy_value(policy, UTILE_POLICY_VIOLATION);
	long current, result;
	bool first;

	if (mode == UTILE_MODE_OFF)
		return false;

	current = kernel(UTILE_OP_GET_OPTION, UTILE_OPT_VIOLATION, 0);
	if (current < 0) {
		complain(policy,
			 current == -EINVAL ?
				 "it is meant to be protected, but this kernel does not enforce tiles" :
				 "a seccomp filter refuses prctl(), which tiles need; allow that call",
			 0, may_go_unprotected(policy) ? "running WITHOUT PROTECTION" : NULL);
		return false;
	}
	first = announce(policy);
	if (policy->missing && first)
		report_missing(policy);
	if (first && (policy->settings[UTILE_POLICY_CONNECT].line ||
		      policy->settings[UTILE_POLICY_IOCTL].line))
		give_rules(policy);

	/* After another copy has applied the policy, the program may have chosen to be stricter. */
	if (mode == UTILE_MODE_AUDIT && first && current != UTILE_VIOLATION_AUDIT) {
		result = kernel(UTILE_OP_SET_OPTION, UTILE_OPT_VIOLATION, UTILE_VIOLATION_AUDIT);
		if (result < 0)
			complain(policy,
				 "the kernel refuses audit mode, which must precede threads and lockdown",
				 result, "NOT AUDITING: violations will be stopped");
	} else if (mode == UTILE_MODE_ENFORCE && current < wanted) {
		result = kernel(UTILE_OP_SET_OPTION, UTILE_OPT_VIOLATION, wanted);
		if (result < 0)
			complain(policy, "cannot set the violation option", result, NULL);
	}
	return true;
}
