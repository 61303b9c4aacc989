// SPDX-License-Identifier: MIT
/* Writes a lesson as a policy file. */
#include "proposal.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "events.h"
#include "policies.h"
#include "privacy.h"
#include "text.h"

/* A policy file may have 32 KiB. Past this much, comments are left to --json. */
#define COMMENTS_MAX	24000

const char *proposal_path(const struct lesson *lesson)
{
	return format(UTILE_POLICY_ADMIN_DIR "/%s.conf",
		      base_name(utile_policy_program(lesson->policy)));
}

static void write_finding(FILE *out, const char *title, const json_object *finding)
{
	const json_object *event;

	if (ftell(out) > COMMENTS_MAX)
		return;
	fprintf(out, "# %s (violations: %s)\n", title, show(finding, "count"));
	if (get(finding, "meaning"))
		fprintf(out, "#     shares %s\n", get_string(finding, "meaning"));
	FOR_EACH(event, get(finding, "evidence"))
		fprintf(out, "#     %s by thread \"%s\" of user %s: %s\n", show(event, "access"),
			show(event, "comm"), show(event, "uid"), event_place(event));
	if (ftell(out) > COMMENTS_MAX)
		fputs("# There is no room for more evidence; --json has it all.\n", out);
}

static void write_privacy(FILE *out, const struct lesson *lesson)
{
	json_object *thread;

	if (length(lesson->threads))
		fputs("#\n# What stays private, by the start function of the threads:\n", out);
	FOR_EACH(thread, lesson->threads) {
		if (ftell(out) < COMMENTS_MAX / 2)
			fprintf(out, "# %s\n#     %s\n", get_string(thread, "start"), privacy_text(thread));
	}
}

static void write_preface(FILE *out, const struct lesson *lesson)
{
	json_object *gap, *objection, *bug;

	fprintf(out, "# Proposed for %s (violations: %" PRIu64 ").\n", escape(proposal_path(lesson)),
		lesson->violations);
	if (length(lesson->additions))
		fputs("# Each addition lets every thread reach some memory, a destination or a device.\n"
		      "# Keep it only if the program is meant to.\n", out);
	else
		fputs("# There is nothing to add.\n", out);
	if (utile_policy_value(lesson->policy, UTILE_POLICY_MODE) != UTILE_MODE_ENFORCE)
		fputs("# Nothing is stopped until this says mode = enforce.\n", out);

	FOR_EACH(gap, lesson->gaps)
		fprintf(out, "# INCOMPLETE: %s.\n", json_object_get_string(gap));
	FOR_EACH(objection, lesson->objections)
		fprintf(out, "# UNPROTECTED: %s.\n", json_object_get_string(objection));
	FOR_EACH(bug, lesson->bugs)
		write_finding(out, format("BUG: %s \"%s\": %s", show(bug, "kind"), show(bug, "name"),
					  get_string(bug, "reason")), bug);
}

static bool has_additions(const struct lesson *lesson, const char *key)
{
	const json_object *addition;

	FOR_EACH(addition, lesson->additions) {
		if (same(get_string(addition, "key"), key))
			return true;
	}
	return false;
}

/* A list replaces the one beneath it, so it must repeat the items of that. */
static void write_list(FILE *out, const struct lesson *lesson, const char *key, json_object *setting)
{
	const json_object *addition;

	if (!strcasecmp(setting_text(setting), "none") && (same(key, "connect") || same(key, "ioctl")))
		set(setting, "value", new_array());

	fputc('\n', out);
	FOR_EACH(addition, lesson->additions) {
		if (!same(get_string(addition, "key"), key))
			continue;
		write_finding(out, format("Adds %s", get_string(addition, "item")), addition);
		append(get(setting, "value"), json_object_get(get(addition, "item")));
	}
	fprintf(out, "%s = %s\n", key, setting_text(setting));
}

static void write_own_section(FILE *out, const struct lesson *lesson)
{
	json_object *policy = policy_describe(lesson->policy, NULL);

	fprintf(out, "\n[%s]\n", utile_policy_program(lesson->policy));
	json_object_object_foreach(get(policy, "settings"), key, setting) {
		if (has_additions(lesson, key))
			write_list(out, lesson, key, setting);
		else if (same(get_string(setting, "file"), proposal_path(lesson)))
			fprintf(out, "%s = %s\n", key, setting_text(setting));
	}
	json_object_put(policy);
}

static void write_other_sections(FILE *out, const struct lesson *lesson)
{
	json_object *survey = survey_new();
	const json_object *policy;

	if (!access(proposal_path(lesson), F_OK))
		survey_file(survey, proposal_path(lesson));
	print_messages(stderr, "", get(survey, "errors"));
	if (length(get(survey, "errors")))
		errx(EXIT_PROBLEM, "a proposal would lose that part of the file; repair it first");

	FOR_EACH(policy, get(survey, "policies")) {
		if (same(get_string(policy, "program"), utile_policy_program(lesson->policy)))
			continue;
		fputc('\n', out);
		print_section(out, policy);
	}
	json_object_put(survey);
}

char *proposal_text(const struct lesson *lesson)
{
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	write_preface(out, lesson);
	write_privacy(out, lesson);
	write_own_section(out, lesson);
	write_other_sections(out, lesson);
	return must(fclose(out) ? NULL : text);
}

const char *proposal_fault(const struct lesson *lesson, const char *text)
{
	char error[UTILE_POLICY_ERROR_MAX];
	int fd = memfd_create("proposal", MFD_CLOEXEC), found;
	struct utile_policy *policy;
	const char *path;

	if (fd < 0 || dprintf(fd, "%s", text) < 0)
		return format("cannot check it: %s", strerror(errno));
	path = format("/proc/self/fd/%d", fd);
	found = utile_policy_load(NULL, utile_policy_program(lesson->policy), path,
				  UTILE_POLICY_ANY_OWNER, &policy, error);
	utile_policy_free(policy);
	close(fd);
	if (found > 0)
		return NULL;
	return format("%s", strncmp(error, path, strlen(path)) ? error : strchr(error, ' ') + 1);
}

/* An image need not have these. A strict umask would keep services from their policies. */
static void make_admin_dir(void)
{
	const char *dir = UTILE_POLICY_ADMIN_DIR;
	mode_t mask = umask(022);

	mkdir(format("%.*s", (int)(base_name(dir) - dir), dir), 0755);
	mkdir(dir, 0755);
	umask(mask);
}

bool proposal_save(const char *path, const char *text)
{
	const char *dir = format("%.*s", (int)(base_name(path) - path), path);
	char *temporary = (char *)format("%s.utilectl.XXXXXX", dir);
	struct stat status;
	int fd, error;
	bool saved;

	/* Such as /dev/stdout, which a rename would replace. */
	if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		errno = EINVAL;
		return false;
	}
	if (same(dir, UTILE_POLICY_ADMIN_DIR "/"))
		make_admin_dir();
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return false;

	saved = !fchmod(fd, 0644) && dprintf(fd, "%s", text) >= 0 && !fsync(fd) &&
		!rename(temporary, path);
	error = errno;
	close(fd);
	if (!saved)
		unlink(temporary);
	errno = error;
	return saved;
}
