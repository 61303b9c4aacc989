/* SPDX-License-Identifier: MIT */
/*
 * libutile: memory that is private to chosen threads. See utile(7).
 *
 * A call that fails returns -1, NULL or MAP_FAILED and sets errno. On a kernel
 * without tiles that errno is ENOSYS: nothing falls back to ordinary memory.
 */
#ifndef UTILE_H
#define UTILE_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define UTILE_READ		0x01
#define UTILE_WRITE		0x02
#define UTILE_EXEC		0x04
#define UTILE_ALLOC		0x08
#define UTILE_OWN		0x10

/* In place of a thread id, for utile_revoke_caps(). */
#define UTILE_SELF		0
#define UTILE_OTHER_THREADS	(-1)

/* Bytes in a tile's name, with its terminator. */
#define UTILE_NAME_MAX		32

/* Capabilities in one call. */
#define UTILE_CAPS_MAX		1024

struct utile_cap {
	int id;
	unsigned rights;
};

/* Counters of the calling process. Later releases may add to the end. */
struct utile_stats {
	uint64_t tiles;
	uint64_t mapped_bytes;
	uint64_t resident_bytes;
	uint64_t hits;
	uint64_t misses;
	uint64_t evictions;
	uint64_t mode_switches;
	uint64_t violations;
};

/* The kernel's ABI version, 1 or more, or 0 if it has no tiles. */
int utile_supported(void);

/* Returns an id above 0. The caller has every right, and the tile unlocked. */
int utile_create(void);
int utile_create_named(const char *name);
int utile_kill(int id);

int utile_set_name(int id, const char *name);
int utile_get_name(int id, char *buf, size_t size);

void *utile_mmap(int id, void *addr, size_t len, int prot);
int utile_munmap(int id, void *addr, size_t len);
/* For the whole tile and every thread. */
int utile_mprotect(int id, int prot);

/* These also work on a tile that the caller has locked, and leave it locked. */
void *utile_malloc(int id, size_t size);
void utile_free(int id, void *ptr);

/* The caller's rights. */
int utile_get(int id);

/* For the calling thread alone. Neither call counts. */
int utile_lock(int id);
int utile_unlock(int id);

/* A thread that receives a tile has it locked. */
int utile_transfer_caps(const struct utile_cap *caps, size_t n, pid_t tid);
int utile_revoke_caps(const struct utile_cap *caps, size_t n, pid_t tid);
int utile_clone(pthread_t *thread, const pthread_attr_t *attr,
		const struct utile_cap *caps, size_t n, void *(*fn)(void *), void *arg);
int utile_join(pthread_t thread, void **result);

/* @size is sizeof(*stats). */
int utile_get_stats(struct utile_stats *stats, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* UTILE_H */
