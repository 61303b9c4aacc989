// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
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

char *file_read(const char *path, size_t limit, size_t *size)
{
	FILE *file = fopen(path, "re");
	size_t length;
	char *text;
	int error;

	if (!file)
		return NULL;
	text = must(malloc(limit + 1));
	length = fread(text, 1, limit + 1, file);
	error = ferror(file) ? errno : 0;
	(void)fclose(file);
	if (error || length > limit) {
		free(text);
		errno = error ? error : EFBIG;
		return NULL;
	}
	text[length] = '\0';
	if (size)
		*size = length;
	return must(realloc(text, length + 1));
}

char *file_first_line(const char *path)
{
	char *full = rooted(path), *text = file_read(full, SMALL_FILE_MAX, NULL);

	free(full);
	if (text)
		text[strcspn(text, "\n")] = '\0';
	return text;
}

static int write_durably(int fd, const char *text, mode_t mode)
{
	for (size_t left = strlen(text); left;) {
		ssize_t done = write(fd, text, left);

		if (done < 0)
			return -1;
		text += done;
		left -= done;
	}
	return fchmod(fd, mode) < 0 ? -1 : fsync(fd);
}

static int sync_directory_of(const char *path)
{
	char *copy = must(strdup(path));
	int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int result = fd < 0 ? -1 : fsync(fd);

	if (fd >= 0)
		close(fd);
	free(copy);
	return result;
}

int file_replace(const char *path, const char *text, mode_t mode)
{
	char *temporary = format_text("%s.XXXXXX", path);
	int fd = mkostemp(temporary, O_CLOEXEC), error = 0;

	if (fd < 0 || write_durably(fd, text, mode) < 0 || rename(temporary, path) < 0 ||
	    sync_directory_of(path) < 0)
		error = errno;
	if (fd >= 0) {
		close(fd);
		if (error)
			unlink(temporary);
	}
	free(temporary);
	errno = error;
	return error ? -1 : 0;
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

	for (size_t i = 0; !release && i < sizeof(files) / sizeof(*files); i++) {
		char *path = rooted(files[i]);

		release = file_read(path, SMALL_FILE_MAX, NULL);
		free(path);
	}
	version[0] = '\0';
	if (release && !release_field(release, "IMAGE_VERSION", version))
		release_field(release, "VERSION_ID", version);
	free(release);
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
