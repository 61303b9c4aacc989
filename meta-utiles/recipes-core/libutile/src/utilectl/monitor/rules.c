// SPDX-License-Identifier: MIT
/* From the facts of a process to what is wrong with it. */
#include <stdio.h>
#include <string.h>

#include "verdict.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* As the dashboard keeps it, with the terminator. */
#define CAUSE_MAX 256

/* No item of a list has a ";", so this finds only settings. */
static bool says(const char *text, const char *setting)
{
	return text && strstr(text, setting);
}

static bool asks_for_private_threads(const char *text)
{
	return says(text, "; stacks = ") || says(text, "; heaps = ");
}

static bool asks_for_thread_runtime(const char *text)
{
	return asks_for_private_threads(text) || says(text, "; lockdown = ");
}

static bool asks_for_openssl(const char *text)
{
	return says(text, "; keys = ") || says(text, "; sessions = ");
}

static bool asks_for_rules(const char *text)
{
	return says(text, "; connect = ") || says(text, "; ioctl = ");
}

/* The policy in force or, failing that, the one that should be. */
static const char *policy_of(const struct facts *process)
{
	return process->policy_text ?: process->installed_text;
}

static bool is_broken(const struct facts *process)
{
	return process->policy_is_broken && !process->policy_text;
}

static bool is_missing(const struct facts *process)
{
	return process->policy_missing && !process->installed_text;
}

static bool is_stale(const struct facts *process)
{
	return process->state == POLICY_DIFFERENT && process->installed_text;
}

static bool started_too_early(const struct facts *process)
{
	return process->state == POLICY_UNAPPLIED && process->has_policy_library;
}

/*
 * The start code is static, so a process that has it looks like one that has nothing. Without tiles
 * or a libcrypto there is nothing to protect yet, and the layer's applies the policy as it loads.
 */
static bool may_never_apply(const struct facts *process)
{
	return process->state == POLICY_UNAPPLIED && !process->has_policy_library &&
	       (process->listed || process->has_libcrypto || process->has_other_libcrypto ||
		asks_for_thread_runtime(process->installed_text) ||
		asks_for_rules(process->installed_text));
}

static bool lacks_rules(const struct facts *process)
{
	return (says(process->policy_text, "; connect = ") && !process->has_connect_rules) ||
	       (says(process->policy_text, "; ioctl = ") && !process->has_ioctl_rules);
}

static bool audits(const struct facts *process)
{
	return process->audit;
}

static bool lacks_thread_runtime(const struct facts *process)
{
	return asks_for_thread_runtime(policy_of(process)) && !process->has_thread_runtime;
}

/*
 * A process with one thread, such as a server's parent, has had none to choose. With no list,
 * any others are the C library's own, or are excepted on purpose.
 */
static bool chose_no_thread(const struct facts *process)
{
	return asks_for_private_threads(process->policy_text) && process->has_thread_runtime &&
	       says(process->policy_text, "; threads = ") && process->threads > 1 &&
	       !process->threads_chosen;
}

/* Many that use OpenSSL load GnuTLS as well, for a protocol such as LDAP, and never call it. */
static bool uses_other_tls(const struct facts *process)
{
	return asks_for_openssl(policy_of(process)) &&
	       ((process->foreign && process->foreign->is_tls) ||
		(process->other_tls && !process->has_libssl && !process->keys));
}

static bool has_own_code_for_keys(const struct facts *process)
{
	return says(policy_of(process), "; keys = ") && process->foreign && !process->foreign->is_tls;
}

static bool uses_other_openssl(const struct facts *process)
{
	return asks_for_openssl(process->policy_text) &&
	       (process->has_other_libcrypto || (process->has_libcrypto && !process->has_openssl_tiles));
}

static bool has_keys_outside(const struct facts *process)
{
	return process->keys_outside;
}

static const struct rule {
	bool (*applies)(const struct facts *process);
	const char *code, *cause, *cure;
} rules[] = {
	{
		is_broken, "broken-policy",
		"It runs under no policy, and the installed one cannot be read.",
		"Mend what \"utilectl policy check\" reports, then restart it.",
	}, {
		is_missing, "missing-policy",
		"It is hardened, but no policy names its path, so it has only the defaults. "
		"It may be a copy or a hard link.",
		"Run the installed program, or give this path a section in /etc/utiles/policy.d.",
	}, {
		is_stale, "stale-policy",
		"It started before its present policy was installed, or with UTILES_POLICY.",
		"Restart it, without UTILES_POLICY.",
	}, {
		started_too_early, "unapplied-policy",
		"It started before its policy was installed.",
		"Restart it.",
	}, {
		may_never_apply, "unapplied-policy",
		"It started before its policy was installed, or has no code that applies one.",
		"Restart it. If that does not help, build it with \"inherit utiles-harden\".",
	}, {
		lacks_rules, "unapplied-policy",
		"The kernel does not have the connect or ioctl rules of its policy.",
		"Update the kernel.",
	}, {
		audits, "audit",
		"It is in audit mode, which logs violations and allows them.",
		"Set mode = enforce, then restart it.",
	}, {
		lacks_thread_runtime, "no-thread-runtime",
		"Its policy asks for private stacks, private heaps or lockdown, but it lacks the "
		"thread runtime.",
		"Build it with UTILES_THREAD_RUNTIME = \"1\", or start it with "
		"LD_PRELOAD=libutile-harden.so.0.",
	}, {
		chose_no_thread, "no-thread-chosen",
		"It has started threads, but its policy has chosen none of them.",
		"Correct \"threads\": write a start function as name(), all threads as *, and commas "
		"between items. \"utilectl process\" shows the threads' names.",
	}, {
		uses_other_tls, "foreign-tls",
		"Its TLS comes from a library that keeps secrets in ordinary memory",
		"Build it for the system's OpenSSL, with its default provider. If it holds no secret, "
		"set keys = off and sessions = off.",
	}, {
		has_own_code_for_keys, "foreign-keys",
		"Its private keys are with code that keeps them in ordinary memory",
		"Link it with the system's shared OpenSSL, or give sshd a HostKeyAgent that is. If it "
		"then holds no key, set keys = off.",
	}, {
		uses_other_openssl, "foreign-tls",
		"It has a libcrypto that is not the layer's, and that keeps secrets in ordinary memory.",
		"Link it with the system's shared OpenSSL.",
	}, {
		has_keys_outside, "keys-outside",
		"It holds a private key that OpenSSL could not keep in a tile.",
		"With export = log, the system log names its type. With export = deny, it is an error.",
	},
};

bool verdict_is_protected(const struct facts *process)
{
	for (size_t i = 0; i < COUNT(rules); i++) {
		if (rules[i].applies(process))
			return false;
	}
	return true;
}

static json_object *describe_problem(const struct rule *rule, const struct facts *process)
{
	json_object *problem = new_object();
	char cause[CAUSE_MAX];

	if (rule->applies == uses_other_tls || rule->applies == has_own_code_for_keys)
		(void)snprintf(cause, sizeof(cause), "%s: %s.", rule->cause,
			       process->foreign ? process->foreign->name : process->other_tls);
	else
		(void)snprintf(cause, sizeof(cause), "%s", rule->cause);
	set_string(problem, "code", rule->code);
	set_string(problem, "cause", cause);
	set_string(problem, "cure", rule->cure);
	return problem;
}

void verdict_describe(const struct facts *process, json_object *object)
{
	json_object *problems = new_array();

	for (size_t i = 0; i < COUNT(rules); i++) {
		if (rules[i].applies(process))
			append(problems, describe_problem(&rules[i], process));
	}
	set_bool(object, "protected", verdict_is_protected(process));
	set(object, "problems", problems);
	set_number(object, "keys", process->keys);
	set_number(object, "keys_outside", process->keys_outside);
	set_number(object, "exports", process->exports);
	set_number(object, "private_stacks", process->private_stacks);
	set_number(object, "private_heaps", process->private_heaps);
}
