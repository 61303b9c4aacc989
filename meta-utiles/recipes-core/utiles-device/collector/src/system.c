// SPDX-License-Identifier: MIT
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "log.h"
#include "system.h"

#define SMALL_FILE_MAX 65536

struct paths paths;

char *rooted(const char *path)
{
	return format_text("%s%s", paths.root ? paths.root : "", path);
}

void paths_init(const char *root, const char *securityfs)
{
	paths.root = root;
	paths.securityfs = securityfs ? securityfs : rooted("/sys/kernel/security/utile");
	paths.state_dir = rooted("/var/lib/utiles-collector");
	paths.runtime_dir = rooted("/run/utiles-collector");
	paths.textfile_dir = rooted("/run/node-exporter/textfile/utiles-collector");
	paths.handover = rooted("/var/lib/utiles-provision/current/enrolment.conf");
	paths.proxy = rooted("/var/lib/utiles-provision/current/proxy.env");
	paths.update_socket = rooted("/run/utiles-update.socket");
	paths.update_status = rooted("/run/utiles-update/status");
	paths.credential = format_text("%s/credential.json", paths.state_dir);
	paths.disk_spool = format_text("%s/spool.db", paths.state_dir);
	paths.memory_spool = format_text("%s/spool.db", paths.runtime_dir);
	paths.textfile = format_text("%s/utiles.prom", paths.textfile_dir);
}

static int64_t clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t uptime_ms(void)
{
	return clock_ms(CLOCK_BOOTTIME);
}

int64_t wall_ms(void)
{
	return clock_ms(CLOCK_REALTIME);
}

bool clock_is_synced(void)
{
	char *flag = rooted("/run/systemd/timesync/synchronized");
	bool synced = access(flag, F_OK) == 0;

	free(flag);
	return synced;
}

char *file_first_line(const char *path)
{
	char *full = rooted(path), *text = file_read(full, SMALL_FILE_MAX, NULL);

	free(full);
	if (text)
		text[strcspn(text, "\n")] = '\0';
	return text;
}

bool file_was_replaced(const char *path, struct stat *then)
{
	struct stat before = *then;

	*then = (struct stat){ 0 };
	(void)stat(path, then);
	return before.st_ino != then->st_ino || before.st_mtim.tv_sec != then->st_mtim.tv_sec ||
	       before.st_mtim.tv_nsec != then->st_mtim.tv_nsec;
}

void random_hex(char *out, size_t bytes)
{
	unsigned char random[32];

	if (bytes > sizeof(random) || getentropy(random, bytes) < 0) {
		log_error("cannot get random numbers: %m");
		_exit(EXIT_FAILURE);
	}
	for (size_t i = 0; i < bytes; i++)
		(void)sprintf(out + 2 * i, "%02x", random[i]);
}

/* The values that interest us have no spaces and no escapes, by os-release(5). */
static bool release_field(const char *release, const char *key, char value[VERSION_MAX])
{
	size_t length = strlen(key);

	value[0] = '\0';
	for (const char *line = release; *line; line += strspn(line, "\n")) {
		if (strncmp(line, key, length) == 0 && line[length] == '=') {
			const char *start = line + length + 1;

			start += *start == '"' || *start == '\'';
			(void)snprintf(value, VERSION_MAX, "%.*s", (int)strcspn(start, "\"'\r\n"),
				       start);
		}
		line += strcspn(line, "\n");
	}
	return value[0];
}

void image_version(char version[VERSION_MAX])
{
	static const char *const files[] = { "/etc/os-release", "/usr/lib/os-release" };
	char *release = NULL;

	for (size_t i = 0; !release && i < ARRAY_SIZE(files); i++) {
		char *path = rooted(files[i]);

		release = file_read(path, SMALL_FILE_MAX, NULL);
		free(path);
	}
	version[0] = '\0';
	if (release && !release_field(release, "IMAGE_VERSION", version))
		release_field(release, "VERSION_ID", version);
	free(release);
}

void kernel_arch(char arch[ARCH_MAX])
{
	char *machine = file_first_line("/proc/sys/kernel/arch");
	const char *name = machine ? machine : "";

	if (strncmp(name, "aarch64", 7) == 0)
		name = "arm64";
	else if (strncmp(name, "arm", 3) == 0)
		name = "arm";
	(void)snprintf(arch, ARCH_MAX, "%s", name);
	free(machine);
}

void start_thread(void *(*run)(void *), void *arg)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, run, arg);
	if (errno) {
		log_error("cannot start a thread: %m");
		_exit(EXIT_FAILURE);
	}
	pthread_detach(thread);
}
