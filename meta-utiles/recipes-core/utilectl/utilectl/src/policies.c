// SPDX-License-Identifier: MIT
#include "policies.h"

#include <err.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary.h"
#include "commands.h"
#include "text.h"

static json_object *describe_setting(const struct utile_policy *policy, enum utile_policy_key key)
{
	json_object *setting = new_object();
	int value = utile_policy_value(policy, key);
	unsigned int line;
	const char *item;

	if (value >= 0) {
		set_string(setting, "value", utile_policy_value_name(key, value));
	} else {
		json_object *items = set(setting, "value", new_array());

		for (size_t i = 0; (item = utile_policy_item(policy, key, i)); i++)
			append(items, new_string(item));
	}
	set_string(setting, "file", utile_policy_origin(policy, key, &line));
	if (line)
		set_number(setting, "line", line);
	else
		set(setting, "line", NULL);
	return setting;
}

json_object *policy_describe(const struct utile_policy *policy, const char *file)
{
	char text[UTILE_POLICY_TEXT_MAX], id[UTILE_POLICY_ID_MAX];
	json_object *object = new_object(), *settings;
	const char *name;

	set_string(object, "program", utile_policy_program(policy));
	set_string(object, "file", file);
	set_string(object, "id", utile_policy_id(policy, id));
	set_string(object, "text", utile_policy_text(policy, text));
	settings = set(object, "settings", new_object());
	for (int key = 0; (name = utile_policy_key_name(key)); key++)
		set(settings, name, describe_setting(policy, key));
	return object;
}

static void add_problem(json_object *problems, const char *program, const char *file,
			const char *message)
{
	json_object *problem = append(problems, new_object());

	set_string(problem, "program", program);
	set_string(problem, "file", file);
	set_string(problem, "message", message);
}

static int add_entry(const struct utile_policy_entry *entry, void *survey)
{
	if (entry->policy)
		append(get(survey, "policies"), policy_describe(entry->policy, entry->file));
	else
		add_problem(get(survey, "errors"), entry->program, entry->file, entry->error);
	return 0;
}

json_object *survey_new(void)
{
	json_object *survey = new_object();

	set(survey, "policies", new_array());
	set(survey, "errors", new_array());
	return survey;
}

void survey_installed(json_object *survey, const char *root)
{
	if (utile_policy_list(root, root ? UTILE_POLICY_ANY_OWNER : 0, add_entry, survey))
		err(EXIT_PROBLEM, "cannot list the policies");
}

void survey_file(json_object *survey, const char *file)
{
	if (utile_policy_list_file(file, UTILE_POLICY_ANY_OWNER, add_entry, survey))
		err(EXIT_PROBLEM, "cannot read %s", escape(file));
}

static void complain(json_object *problems, const json_object *policy, const char *what)
{
	add_problem(problems, get_string(policy, "program"), get_string(policy, "file"),
		    format("%s: %s %s", show(policy, "file"), show(policy, "program"), what));
}

static bool says(const json_object *policy, const char *key, const char *value)
{
	return same(get_string(get(get(policy, "settings"), key), "value"), value);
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

static void survey_program(json_object *survey, const char *root, const json_object *policy)
{
	json_object *errors = get(survey, "errors"), *warnings = get(survey, "warnings");
	const char *link = first_link(root, get_string(policy, "program"));
	const char *path = format("%s%s", root, get_string(policy, "program"));
	bool threads = says(policy, "stacks", "private") || says(policy, "heaps", "private") ||
		       !says(policy, "lockdown", "off");
	unsigned int binary;

	if (link) {
		complain(errors, policy,
			 format("is not a real path: %s is a symbolic link", escape(link)));
		return;
	}
	if (access(path, R_OK)) {
		complain(warnings, policy, format("cannot be checked: %s", strerror(errno)));
		return;
	}
	binary = binary_inspect(path);
	if (!binary)
		complain(errors, policy, "is not a compiled program; a script has no policy of its own");
	else if (says(policy, "mode", "off"))
		return;
	else if (threads && !(binary & BINARY_HAS_THREAD_RUNTIME))
		complain(warnings, policy,
			 "lacks the thread runtime, which its stacks, heaps or lockdown need");
	else if (!(binary & BINARY_HAS_RUNTIME))
		complain(warnings, policy, "lacks the runtime, so only OpenSSL follows its policy");
}

void survey_programs(json_object *survey, const char *root)
{
	const json_object *policy;

	set(survey, "warnings", new_array());
	FOR_EACH(policy, get(survey, "policies"))
		survey_program(survey, root ?: "", policy);
}

/* Messages are escaped when they are made. */
void print_messages(FILE *out, const char *prefix, const json_object *problems)
{
	const json_object *problem;

	FOR_EACH(problem, problems)
		fprintf(out, "%s%s\n", prefix, get_string(problem, "message"));
}

const char *setting_text(const json_object *setting)
{
	json_object *value = get(setting, "value"), *item;
	const char *text = "";

	if (!json_object_is_type(value, json_type_array))
		return json_object_get_string(value);
	FOR_EACH(item, value)
		text = format("%s%s%s", text, *text ? ", " : "", json_object_get_string(item));
	return text;
}

void print_section(FILE *out, const json_object *policy)
{
	/* Not escaped, or it would name another program. The parser lets no control character by. */
	fprintf(out, "[%s]\n", get_string(policy, "program"));
	json_object_object_foreach(get(policy, "settings"), key, setting) {
		const char *text = setting_text(setting);

		if (get(setting, "file"))
			fprintf(out, "%s =%s%s\n", key, *text ? " " : "", text);
	}
}
