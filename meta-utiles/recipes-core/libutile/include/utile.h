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

/* Rights on a tag. */
#define UTILE_PLUS		UTILE_ALLOC
#define UTILE_MINUS		UTILE_OWN

/* With UTILE_OWN, the rights on a view. */
#define UTILE_MEMBER		0x20

/* With UTILE_OWN, the rights on a gate or a sandbox. */
#define UTILE_CALL		0x40

/* In place of a thread id, for utile_revoke_caps(). The first is a label's target too. */
#define UTILE_SELF		0
#define UTILE_OTHER_THREADS	(-1)

/* In place of a view's id: the view that every thread is in. */
#define UTILE_PROCESS		(-2)

/* Kinds of label. */
#define UTILE_SECRECY		0
#define UTILE_INTEGRITY		1

/* What the child of a fork gets of a tile. */
#define UTILE_FORK_ABSENT	0
#define UTILE_FORK_WIPE		1
#define UTILE_FORK_COPY		2

/* Options of a process. A greater value is a stricter one. */
#define UTILE_OPT_VIOLATION	0	/* UTILE_VIOLATION_* */
#define UTILE_OPT_SIGNAL_FLOW	1	/* 0 or 1 */
#define UTILE_OPT_LOCKDOWN	2	/* 0 or 1 */

#define UTILE_VIOLATION_AUDIT		0
#define UTILE_VIOLATION_SIGNAL		1
#define UTILE_VIOLATION_KILL_THREAD	2
#define UTILE_VIOLATION_KILL_PROCESS	3

/* What a process counts for monitors. */
#define UTILE_TALLY_KEYS		0
#define UTILE_TALLY_KEYS_OUTSIDE	1
#define UTILE_TALLY_EXPORTS		2
#define UTILE_TALLY_THREADS_CHOSEN	3
#define UTILE_TALLY_POLICY_MISSING	4

/* Tags in one label. */
#define UTILE_LABEL_MAX		16

/* Bytes in a tile's name, with its terminator. */
#define UTILE_NAME_MAX		32

/* Stacks of one gate. */
#define UTILE_GATE_STACKS_MAX	32

/* Capabilities, or ids, in one call. */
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
/* For a library: every thread may use it, fork copies it, and later seccomp filters let it be. */
int utile_create_common(const char *name);
int utile_kill(int id);

/* For an allocator: a tile that only the caller can use, and that acts as ordinary memory. */
int utile_create_heap(const char *name);
/* Wipes the caller's heap and gives it up. Its blocks stay allocated, for any thread to adopt. */
int utile_release_heap(int id);
int utile_adopt_heap(int id);

int utile_set_name(int id, const char *name);
int utile_get_name(int id, char *buf, size_t size);

void *utile_mmap(int id, void *addr, size_t len, int prot);
int utile_munmap(int id, void *addr, size_t len);
/* Wipes the pages and gives them back to the kernel. They stay mapped, and read as zeroes. */
int utile_discard(int id, void *addr, size_t len);
/* For the whole tile and every thread. */
int utile_mprotect(int id, int prot);

/* These also work on a tile that the caller has locked, and leave it locked. */
void *utile_malloc(int id, size_t size);
void *utile_aligned_alloc(int id, size_t align, size_t size);
void utile_free(int id, void *ptr);
/* Discards the pages that only free blocks have. */
int utile_trim(int id);

/* The tile whose heap holds @ptr, or 0. Touches no tile, and makes no system call. */
int utile_find(const void *ptr);
/* Reads the block's header, so the tile must be unlocked. 0 if @ptr is no block. */
size_t utile_usable_size(int id, const void *ptr);

/* The caller's rights. */
int utile_get(int id);

/* For the calling thread alone. Neither call counts. */
int utile_lock(int id);
int utile_unlock(int id);
/* All of the tiles or none. */
int utile_lock_set(const int *ids, size_t n);
int utile_unlock_set(const int *ids, size_t n);

/*
 * A bracket, which nests. Enter unlocks, and returns 1 if the tile was unlocked already
 * or else 0. Leave takes that result and puts the lock back as it was. Given the -1 of a
 * failed enter it returns -1 and changes nothing, not even errno.
 */
int utile_enter(int id);
int utile_leave(int id, int entered);

/* A thread that receives a tile has it locked. */
int utile_transfer_caps(const struct utile_cap *caps, size_t n, pid_t tid);
int utile_revoke_caps(const struct utile_cap *caps, size_t n, pid_t tid);
int utile_clone(pthread_t *thread, const pthread_attr_t *attr,
		const struct utile_cap *caps, size_t n, void *(*fn)(void *), void *arg);
int utile_join(pthread_t thread, void **result);

/* Revoking a grant also takes back whatever was passed on through it. */
int utile_grant(const struct utile_cap *caps, size_t n, pid_t tid);
int utile_revoke_grant(const struct utile_cap *caps, size_t n, pid_t tid);
/* Gives up every right of the calling thread, but for the stacks that it is on. */
int utile_drop_all(void);

/* Labels. @target is a tile or UTILE_SELF, and @kind UTILE_SECRECY or UTILE_INTEGRITY. */
int utile_alloc_tag(void);
int utile_modify_label(int target, int kind, const int *tags, size_t n);
/* Returns the number of tags. */
int utile_get_label(int target, int kind, int tags[UTILE_LABEL_MAX]);
int utile_declassify(int target, int tag);
int utile_endorse(int target, int tag);

/* Views. Add, remove and get also take UTILE_PROCESS, and @tid may be UTILE_SELF. */
int utile_view_create(const char *name);
int utile_view_add(int view, const struct utile_cap *caps, size_t n);
int utile_view_remove(int view, const struct utile_cap *caps, size_t n);
int utile_view_get(int view, int id);
int utile_view_join(int view, pid_t tid);
int utile_view_leave(int view, pid_t tid);

/* Private stacks: for one call, with a default size if it is 0, and for a whole thread. */
int utile_call(void *(*fn)(void *), void *arg, size_t stack_size, void **result);
int utile_clone_private(pthread_t *thread, const pthread_attr_t *attr,
			const struct utile_cap *caps, size_t n, void *(*fn)(void *), void *arg);
/* As utile_call(), for a function that no longjmp() leaves. It may switch contexts. */
int utile_call_pinned(void *(*fn)(void *), void *arg, size_t stack_size, void **result);
/* As utile_call(), for a library that uses common tiles. Later seccomp filters let it be. */
int utile_call_common(void *(*fn)(void *), void *arg, size_t stack_size, void **result);

/* The private stack that the caller runs on, or 0. */
int utile_get_stack(void);
/* Its thread can open a stack to all others, and any thread can close it again. */
int utile_open_stack(int id);
int utile_close_stack(int id);

/* A gate's function. It returns 0 or more, or a negative error number. */
typedef int utile_gate_fn(void *data, void *buf, size_t len);

/* From now on the tile opens only for @fn. A @stack_size or @stacks of 0 is the default. */
int utile_gate_seal(int id, utile_gate_fn *fn, void *data, size_t stack_size, unsigned int stacks);
int utile_gate_call(int id, void *buf, size_t len);

int utile_set_fork_mode(int id, int mode);
int utile_get_fork_mode(int id);

int utile_set_option(int option, int value);
int utile_get_option(int option);
int utile_lockdown(void);

/* Limits the process and its children to what these list, as a policy would. Either may be NULL. */
int utile_restrict(const char *destinations, const char *devices);

/* @size is sizeof(*stats). */
int utile_get_stats(struct utile_stats *stats, size_t size);
/* Adds to one of the UTILE_TALLY_* that monitors see. Never changes errno. */
void utile_tally(int which, int change);

#ifdef __cplusplus
}
#endif

#endif /* UTILE_H */
