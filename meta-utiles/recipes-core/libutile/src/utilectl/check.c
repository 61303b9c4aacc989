// SPDX-License-Identifier: MIT
/* What can be told of a policy before its program runs. */
#include "check.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary.h"
#include "policies.h"
#include "text.h"
#include "verdict.h"

/* What the kernel keeps of a thread's name. */
#define THREAD_NAME_LENGTH 15

static void complain(json_object *problems, const json_object *policy, const char *what)
{
	add_problem(problems, get_string(policy, "program"), get_string(policy, "file"),
		    format("%s: %s %s", show(policy, "file"), show(policy, "program"), what));
}

static json_object *value_of(const json_object *policy, const char *key)
{
	return get(get(get(policy, "settings"), key), "value");
}

static bool says(const json_object *policy, const char *key, const char *value)
{
	return same(json_object_get_string(value_of(policy, key)), value);
}

static bool has_private_threads(const json_object *policy)
{
	return says(policy, "stacks", "private") || says(policy, "heaps", "private");
}

/* The length of the shortest name that matches, or -1 if a bracket is never closed. */
static int shortest_match(const char *pattern)
{
	int count = 0;

	for (const char *at = pattern; *at; at++) {
		if (*at == '[' && (!at[1] || !(at = strchr(at + 2, ']'))))
			return -1;
		count += *at != '*';
	}
	return count;
}

/* Why an item for a thread's name is a slip, or NULL. @path is the program's. */
static const char *slip_in_name(const char *item, const char *path)
{
	const int shortest = shortest_match(item);

	if (shortest < 0)
		return "a list has no brackets round it";
	if (shortest > THREAD_NAME_LENGTH && strchr(item, ' '))
		return "put commas between items";
	if (!strcasecmp(item, "all"))
		return "write * for all threads, or [a]ll for a thread of that name";
	/* A program that names a thread after its function has the name among its strings. */
	if (!strpbrk(item, "*?[") && binary_has_function(path, item) > 0 && !binary_has_string(path, item))
		return format("write the start function as %s(), or %s* for a thread of that name",
			      escape(item), escape(item));
	if (shortest > THREAD_NAME_LENGTH)
		return "a thread's name has at most 15 bytes, and a function is written name()";
	return NULL;
}

static void check_threads(json_object *survey, const char *path, const json_object *policy)
{
	json_object *element;

	if (!has_private_threads(policy) || says(policy, "mode", "off"))
		return;
	FOR_EACH(element, value_of(policy, "threads")) {
		const char *item = json_object_get_string(element), *end = strchr(item, '(');
		const char *slip = end ? NULL : slip_in_name(item, path);

		if (slip)
			complain(get(survey, "errors"), policy,
				 format("has \"%s\" in threads, which chooses nothing: %s", escape(item),
					slip));
		else if (end && !binary_has_function(path, format("%.*s", (int)(end - item), item)))
			complain(get(survey, "warnings"), policy,
				 format("has no function %s, which threads names; unless that is in a "
					"library, it chooses nothing", escape(item)));
	}
}

/* The first leading part of @program that is a symbolic link, or NULL. */
static const char *first_link(const char *root, const char *program)
{
	for (const char *end = program; *end;) {
		struct stat status;
		const char *part;

		end = strchrnul(end + 1, '/');
		part = format("%.*s", (int)(end - program), program);
		if (!lstat(format("%s%s", root, part), &status) && S_ISLNK(status.st_mode))
			return part;
	}
	return NULL;
}

static void check_tls(json_object *warnings, json_object *libraries, const json_object *policy)
{
	json_object *library;

	if (says(policy, "keys", "off") && says(policy, "sessions", "off"))
		return;
	FOR_EACH(library, libraries) {
		const char *other = verdict_other_tls(json_object_get_string(library));

		if (other)
			complain(warnings, policy,
				 format("uses %s, and only OpenSSL keeps secrets in tiles", other));
	}
}

static void check_devices(json_object *warnings, const json_object *policy)
{
	json_object *element;

	FOR_EACH(element, value_of(policy, "ioctl")) {
		const char *item = json_object_get_string(element), *colon = strrchr(item, ':');
		const char *path = colon ? format("%.*s", (int)(colon - item), item) : item;
		struct stat status;

		if (*path == '/' && !stat(path, &status) && !S_ISCHR(status.st_mode) &&
		    !S_ISBLK(status.st_mode))
			complain(warnings, policy,
				 format("has %s in ioctl, which is not a device", escape(path)));
	}
}

static bool has_rules(const json_object *policy)
{
	const char *text = get_string(policy, "text");

	return strstr(text, "; connect = ") || strstr(text, "; ioctl = ");
}

/* OpenSSL applies the policy too, so a program that uses it need not be hardened. */
static bool applies_policy(const char *path, json_object *libraries)
{
	json_object *library;

	FOR_EACH(library, libraries) {
		const char *name = json_object_get_string(library);

		if (strstr(name, "libcrypto.so") || strstr(name, "libssl.so") ||
		    strstr(name, "libutile-policy.so"))
			return true;
	}
	return binary_has_start_code(path) || binary_has_thread_runtime(path);
}

static void check_program(json_object *survey, const char *root, const json_object *policy)
{
	json_object *errors = get(survey, "errors"), *warnings = get(survey, "warnings"), *libraries;
	const char *link = first_link(root, get_string(policy, "program"));
	const char *path = format("%s%s", root, get_string(policy, "program"));

	if (link) {
		complain(errors, policy,
			 format("is not a real path: %s is a symbolic link", escape(link)));
		return;
	}
	if (access(path, R_OK)) {
		complain(warnings, policy, format("cannot be checked: %s", strerror(errno)));
		return;
	}
	libraries = binary_libraries(path);
	if (!libraries) {
		complain(errors, policy, "is not a compiled program; a script has no policy of its own");
	} else if (!says(policy, "mode", "off")) {
		if ((has_private_threads(policy) || !says(policy, "lockdown", "off")) &&
		    !binary_has_thread_runtime(path))
			complain(warnings, policy,
				 "lacks the thread runtime, which its stacks, heaps or lockdown need");
		if (has_rules(policy) && !applies_policy(path, libraries))
			complain(warnings, policy,
				 "is not hardened, so its connect and ioctl rules hold only if it loads OpenSSL");
		if (!*root)
			check_devices(warnings, policy);
		check_tls(warnings, libraries, policy);
	}
	json_object_put(libraries);
}

void check_policies(json_object *survey, const char *root, bool installed)
{
	const json_object *policy;

	set(survey, "warnings", new_array());
	FOR_EACH(policy, get(survey, "policies")) {
		if (installed)
			check_program(survey, root ?: "", policy);
		check_threads(survey, format("%s%s", root ?: "", get_string(policy, "program")), policy);
	}
}
