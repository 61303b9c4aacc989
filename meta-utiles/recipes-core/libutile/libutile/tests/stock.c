// SPDX-License-Identifier: MIT
/* For a kernel without tiles: every call fails, and none falls back to ordinary memory. */
#include <unistd.h>

#include "support.h"

TEST(not_supported)
{
	CHECK_EQ(utile_supported(), 0);
}

TEST(tiles)
{
	struct utile_stats stats;
	char name[UTILE_NAME_MAX];

	CHECK_ERRNO(utile_create(), ENOSYS);
	CHECK_ERRNO(utile_create_named("key"), ENOSYS);
	CHECK_ERRNO(utile_kill(1), ENOSYS);
	CHECK_ERRNO(utile_set_name(1, "key"), ENOSYS);
	CHECK_ERRNO(utile_get_name(1, name, sizeof(name)), ENOSYS);
	CHECK_ERRNO(utile_get(1), ENOSYS);
	CHECK_ERRNO(utile_lock(1), ENOSYS);
	CHECK_ERRNO(utile_unlock(1), ENOSYS);
	CHECK_ERRNO(utile_get_stats(&stats, sizeof(stats)), ENOSYS);
}

TEST(memory)
{
	char byte;

	CHECK_ERRNO(utile_mmap(1, NULL, PAGE, PROT_RW), ENOSYS);
	CHECK_ERRNO(utile_munmap(1, &byte, PAGE), ENOSYS);
	CHECK_ERRNO(utile_mprotect(1, PROT_READ), ENOSYS);
	/* -1 is what a program that ignored the failure of utile_create() would pass. */
	for (int id = -1; id <= 1; id++) {
		CHECK_NULL_ERRNO(utile_malloc(id, 16), ENOSYS);
		CHECK_NULL_ERRNO(utile_malloc(id, SIZE_MAX), ENOSYS);
		errno = 0;
		utile_free(id, &byte);
		CHECK_EQ(errno, ENOSYS);
	}
}

static void *must_not_run(void *arg)
{
	FAIL("the thread was started");
	return arg;
}

TEST(threads)
{
	const struct utile_cap cap = { 1, UTILE_READ };
	pthread_t thread;

	CHECK_ERRNO(utile_transfer_caps(&cap, 1, gettid()), ENOSYS);
	CHECK_ERRNO(utile_revoke_caps(&cap, 1, UTILE_SELF), ENOSYS);
	CHECK_ERRNO(utile_revoke_caps(&cap, 1, UTILE_OTHER_THREADS), ENOSYS);
	CHECK_ERRNO(utile_clone(&thread, NULL, &cap, 1, must_not_run, NULL), ENOSYS);
	CHECK_ERRNO(utile_clone(&thread, NULL, NULL, 0, must_not_run, NULL), ENOSYS);
	CHECK_ERRNO(utile_join(pthread_self(), NULL), ENOSYS);
}
