/* SPDX-License-Identifier: MIT */
/* Where things are on the device, and its clocks. */
#ifndef SYSTEM_H
#define SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "file.h"

#define ID_MAX      65 /* of a boot, a stream or a device, with the terminator */
#define VERSION_MAX 256
#define ARCH_MAX    32

struct paths {
	const char *root; /* NULL for "/" */
	const char *securityfs;
	const char *state_dir;
	const char *runtime_dir;
	const char *credential;
	const char *handover;
	const char *proxy;
	const char *disk_spool;
	const char *memory_spool;
	const char *textfile_dir;
	const char *textfile;
	const char *update_socket;
	const char *update_status;
};

extern struct paths paths;

/* Either may be NULL, for the usual place. */
void paths_init(const char *root, const char *securityfs);

/* Returns @path under the root, to be freed. */
char *rooted(const char *path);

int64_t uptime_ms(void);
int64_t wall_ms(void);

/* Whether systemd-timesyncd has set the clock in this boot. */
bool clock_is_synced(void);

/* The first line of a small file under the root, or NULL. */
char *file_first_line(const char *path);

/* Whether @path has been replaced, made or removed since @then, which this brings up to date. */
bool file_was_replaced(const char *path, struct stat *then);

/* Writes 2 * @bytes digits, for at most 32 bytes, and a terminator. */
void random_hex(char *out, size_t bytes);

/* IMAGE_VERSION of os-release, or else VERSION_ID, or else "". */
void image_version(char version[VERSION_MAX]);

/* "arm", "arm64", or else what the kernel calls the machine. "" if it does not say. */
void kernel_arch(char arch[ARCH_MAX]);

/* Starts a thread that runs until the program ends. */
void start_thread(void *(*run)(void *), void *arg);

#endif /* SYSTEM_H */
