// SPDX-License-Identifier: MIT
#include "audit.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binary.h"
#include "commands.h"
#include "kernel.h"
#include "text.h"
#include "thrashing.h"

/* Records between looks at the signals, so that a storm cannot keep Ctrl-C waiting. */
#define BATCH 1024

struct audit {
	struct lesson *lesson;
	struct events events;
	/* Of the policy that the processes of interest run under. */
	char id[UTILE_POLICY_ID_MAX];
	/* When watching a service: the ids of the processes whose ledgers have been sought. */
	json_object *attached;
	/* For thrashing_check(). */
	json_object *history;
	int signals;
	sigset_t old_mask;
};

static void catch_signals(struct audit *audit)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGALRM);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGHUP);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	/* If our parent ignores it, the command's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &set, &audit->old_mask);
	audit->signals = signalfd(-1, &set, SFD_CLOEXEC);
	if (audit->signals < 0)
		err(EXIT_PROBLEM, "cannot catch signals");
	audit->history = new_object();
	alarm(THRASHING_SECONDS);
}

static bool is_of_program(const struct audit *audit, const json_object *record)
{
	return same(program_of(record), utile_policy_program(audit->lesson->policy));
}

static void attach(struct audit *audit, const json_object *record)
{
	const char *pid = get_string(record, "pid");

	if (!audit->attached || get_bool(audit->attached, pid))
		return;
	set_bool(audit->attached, pid, true);
	accounts_attach(&audit->lesson->accounts, get_number(record, "pid"));
}

/* Returns whether the event went into the lesson. */
static bool consider(struct audit *audit, json_object *event)
{
	if (!same(get_string(event, "type"), "violation"))
		return false;

	/* Rules bind the program's children too, whatever those run. */
	if (same(get_string(event, "rules"), audit->id))
		lesson_add_violation(audit->lesson, event);
	if (!same(get_string(event, "policy"), audit->id) || !is_of_program(audit, event))
		return false;
	attach(audit, event);
	if (!same(get_string(event, "rules"), audit->id))
		lesson_add_violation(audit->lesson, event);
	return true;
}

/* Returns whether there may be more. */
static bool read_batch(struct audit *audit)
{
	for (int i = 0; i < BATCH; i++) {
		uint64_t lost;
		json_object *event = events_next(&audit->events, &lost);

		if (!event)
			return false;
		audit->lesson->lost += lost;
		consider(audit, event);
		json_object_put(event);
		forget_texts();
	}
	return true;
}

static void look_at_processes(struct audit *audit)
{
	json_object *processes = kernel_read("processes", 0), *process;

	FOR_EACH(process, processes) {
		if (!same(get_string(process, "policy"), audit->id) || !is_of_program(audit, process))
			continue;
		attach(audit, process);
		thrashing_check(audit->history, process);
	}
	json_object_put(processes);
	forget_texts();
}

static struct signalfd_siginfo read_until_signal(struct audit *audit)
{
	for (;;) {
		struct signalfd_siginfo info;

		do {
			read_batch(audit);
		} while (!events_wait(&audit->events, audit->signals));
		if (read(audit->signals, &info, sizeof(info)) != sizeof(info))
			err(EXIT_PROBLEM, "cannot read a signal");
		if (info.ssi_signo != SIGALRM)
			return info;
		look_at_processes(audit);
		alarm(THRASHING_SECONDS);
	}
}

static void finish(struct audit *audit)
{
	/* A batch is more than the kernel keeps. */
	read_batch(audit);
	fclose(audit->events.file);
	close(audit->signals);
	json_object_put(audit->history);
	signal(SIGALRM, SIG_IGN);
	sigprocmask(SIG_SETMASK, &audit->old_mask, NULL);
}

/* As execvp() would find it. */
static const char *find_command(const char *name)
{
	const char *dirs = getenv("PATH") ?: "/usr/sbin:/usr/bin:/sbin:/bin";

	if (strchr(name, '/'))
		return name;
	for (const char *end = dirs; *end; dirs = end + 1) {
		struct stat status;
		const char *path;

		end = strchrnul(dirs, ':');
		path = end == dirs ? name : format("%.*s/%s", (int)(end - dirs), dirs, name);
		if (!stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK))
			return path;
	}
	errx(EXIT_PROBLEM, "%s: command not found", escape(name));
}

/* Otherwise a run that audited nothing would look like one that found nothing. */
static void check_auditable(struct lesson *lesson, const char *program)
{
	const char *preload = getenv("LD_PRELOAD");
	struct stat status;

	if (!stat(program, &status) && (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
					((status.st_mode & S_ISGID) && status.st_gid != getgid())))
		errx(EXIT_PROBLEM, "%s is setuid or setgid, and would ignore " UTILE_POLICY_VARIABLE
		     "; give it mode = audit and use --watch", escape(program));
	/* The thread runtime tells for itself whether it has run. */
	if (!lesson_is_of_threads(lesson) && !binary_has_start_code(program) &&
	    !binary_has_thread_runtime(program) && !(preload && strstr(preload, "libutile-harden")))
		lesson_add_gap(lesson, "the program lacks the runtime, so it was audited only through OpenSSL");
}

/* The file that puts the program in audit mode, and its ledger. */
static struct {
	char dir[32];
	char file[80];
	char ledger[80 + UTILE_POLICY_ID_MAX];
} override;

static void remove_override(void)
{
	unlink(override.ledger);
	unlink(override.file);
	rmdir(override.dir);
}

/*
 * Others may run the same program meanwhile, or forge its events. A random item, which matches no
 * file, gives this run's policy an id that they cannot guess. The directory hides the file's name
 * from them, yet a service that has given up root can still read it.
 */
static void write_override(struct audit *audit)
{
	const struct utile_policy *installed = audit->lesson->policy;
	const char *program = utile_policy_program(installed), *item;
	char error[UTILE_POLICY_ERROR_MAX];
	struct utile_policy *policy;
	unsigned long long token;
	FILE *file;

	snprintf(override.dir, sizeof(override.dir), "/tmp/utilectl.XXXXXX");
	if (getrandom(&token, sizeof(token), GRND_INSECURE) != sizeof(token) || !mkdtemp(override.dir))
		err(EXIT_PROBLEM, "cannot make a directory in /tmp");
	snprintf(override.file, sizeof(override.file), "%s/%016llx.conf", override.dir, token);
	atexit(remove_override);

	file = fopen(override.file, "wxe");
	if (!file)
		err(EXIT_PROBLEM, "cannot create %s", override.file);
	fprintf(file, "[%s]\nmode = audit\nshared-allocations = learn-%016llx", program, token);
	for (size_t i = 0; (item = utile_policy_item(installed, UTILE_POLICY_SHARED_ALLOCATIONS, i)); i++)
		fprintf(file, ", %s", item);
	if (fclose(file) || chmod(override.file, 0644) || chmod(override.dir, 0711))
		err(EXIT_PROBLEM, "cannot write %s", override.file);

	if (utile_policy_load(NULL, program, override.file, 0, &policy, error) <= 0)
		errx(EXIT_PROBLEM, "%s", error);
	utile_policy_id(policy, audit->id);
	utile_policy_free(policy);
	snprintf(override.ledger, sizeof(override.ledger), "%s.%s", override.file, audit->id);
	if (!accounts_create(&audit->lesson->accounts, override.ledger))
		err(EXIT_PROBLEM, "cannot create %s", override.ledger);
	if (setenv(UTILE_POLICY_VARIABLE, override.file, 1))
		err(EXIT_PROBLEM, "cannot set " UTILE_POLICY_VARIABLE);
}

static pid_t start(const struct audit *audit, char **command)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	pid_t child = 0;

	/* A daemon leaves its parent, and we must wait for it all the same. */
	prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL);

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &audit->old_mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	/* Standard output is for the proposal alone. */
	posix_spawn_file_actions_init(&actions);
	errno = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO) ?:
		posix_spawn(&child, find_command(command[0]), &actions, &attributes, command, environ);
	if (errno)
		err(EXIT_PROBLEM, "cannot run %s", escape(command[0]));
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return child;
}

static void note_ending(struct lesson *lesson, int status)
{
	if (WIFSIGNALED(status))
		lesson_add_gap(lesson, format("the command died of signal %d", WTERMSIG(status)));
	else if (WEXITSTATUS(status))
		lesson_add_gap(lesson, format("the command failed with status %d", WEXITSTATUS(status)));
}

static void follow_command(struct audit *audit, pid_t child)
{
	bool interrupted = false;

	for (;;) {
		struct signalfd_siginfo info = read_until_signal(audit);
		pid_t ended;
		int status;

		if (info.ssi_signo != SIGCHLD) {
			interrupted = true;
			/* A signal from the terminal has reached the command already. */
			if (child && info.ssi_code != SI_KERNEL)
				kill(child, (int)info.ssi_signo);
		}
		while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
			if (ended == child && !interrupted)
				note_ending(audit->lesson, status);
			if (ended == child)
				child = 0;
		}
		if (ended < 0)
			return;
		if (!child && interrupted) {
			lesson_add_gap(audit->lesson, "the command left processes running in audit mode");
			return;
		}
	}
}

void audit_command(struct lesson *lesson, const char *program, char **command)
{
	struct audit audit = { .lesson = lesson };
	const char *override_in_use = getenv(UTILE_POLICY_VARIABLE);
	char real[PATH_MAX];
	json_object *event;
	uint64_t lost;

	events_open(&audit.events);
	if (override_in_use && *override_in_use)
		errx(EXIT_PROBLEM, "learning needs " UTILE_POLICY_VARIABLE " for itself; unset it");
	if (!realpath(find_command(program ?: command[0]), real))
		err(EXIT_PROBLEM, "%s", escape(program ?: command[0]));
	lesson_start(lesson, real);
	check_auditable(lesson, real);

	catch_signals(&audit);
	write_override(&audit);
	for (int i = 0; i < BATCH && (event = events_next(&audit.events, &lost)); i++)
		json_object_put(event);
	follow_command(&audit, start(&audit, command));
	finish(&audit);
	/* sudo and systemctl, for instance, do not pass it on. */
	if (program && !lesson->violations && !lesson_is_of_threads(lesson))
		lesson_add_gap(lesson, "no violation was seen, which may mean that " UTILE_POLICY_VARIABLE
				       " did not reach the program");
}

static const char *program_to_watch(const json_object *processes, const char *what)
{
	const char *program = NULL;
	const json_object *process;

	FOR_EACH(process, processes) {
		if (!process_is(process, what) || !program_of(process))
			continue;
		if (program && !same(program, program_of(process)))
			errx(EXIT_PROBLEM, "\"%s\" fits several programs; give a path or a process id",
			     escape(what));
		program = program_of(process);
	}
	if (!program)
		errx(EXIT_PROBLEM, "no process \"%s\" has tiles or a policy", escape(what));
	return program;
}

/* How many violations each process of interest has had so far, by its id. */
static json_object *count_violations(struct audit *audit, const json_object *processes)
{
	json_object *counts = new_object();
	const json_object *process;

	FOR_EACH(process, processes) {
		if (!is_of_program(audit, process))
			continue;
		if (same(get_string(process, "violation"), "audit") &&
		    same(get_string(process, "policy"), audit->id)) {
			set_number(counts, get_string(process, "pid"), get_number(process, "violations"));
			attach(audit, process);
		} else {
			lesson_add_gap(audit->lesson, "some of its processes were not being audited");
		}
	}
	if (!json_object_object_length(counts))
		errx(EXIT_PROBLEM, "%s does not run in audit mode under its installed policy; "
		     "set mode = audit in " UTILE_POLICY_ADMIN_DIR "/%s.conf and restart it",
		     escape(utile_policy_program(audit->lesson->policy)),
		     escape(base_name(utile_policy_program(audit->lesson->policy))));
	return counts;
}

/* Audit records only a thread's first access, so those from before we came will not recur. */
static void read_backlog(struct audit *audit, json_object *unseen)
{
	json_object *event;
	uint64_t lost;

	for (int i = 0; i < BATCH && (event = events_next(&audit->events, &lost)); i++) {
		const char *pid = get_string(event, "pid");

		if (consider(audit, event) && get_number(unseen, pid))
			set_number(unseen, pid, get_number(unseen, pid) - 1);
		json_object_put(event);
	}
	json_object_object_foreach(unseen, process, count) {
		(void)process;
		if (json_object_get_uint64(count))
			lesson_add_gap(audit->lesson, "the kernel has lost some of its earlier violations; "
						      "restart it while this watches");
	}
}

void audit_service(struct lesson *lesson, const char *what)
{
	struct audit audit = { .lesson = lesson, .attached = new_object() };
	json_object *processes = kernel_read("processes", 0), *counts;

	lesson_start(lesson, program_to_watch(processes, what));
	utile_policy_id(lesson->policy, audit.id);
	counts = count_violations(&audit, processes);

	catch_signals(&audit);
	events_open(&audit.events);
	read_backlog(&audit, counts);
	json_object_put(counts);
	json_object_put(processes);

	warnx("watching %s; put it to work, then press Ctrl-C",
	      escape(utile_policy_program(lesson->policy)));
	while (read_until_signal(&audit).ssi_signo == SIGCHLD)
		;
	finish(&audit);
	json_object_put(audit.attached);
}
