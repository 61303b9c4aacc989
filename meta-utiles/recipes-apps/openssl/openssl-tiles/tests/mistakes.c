// SPDX-License-Identifier: MIT
/* What has gone wrong in other libraries that guard their keys. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include <openssl/async.h>
#include <openssl/rand.h>
#include <utile.h>

#include "connection.h"

#define THREADS 32
#define KEYS 1000
#define RELOADS 100

static const char *const label[] = { "key" };
static EVP_PKEY *key;
static pthread_barrier_t barrier;

static void load(const char *type)
{
	const struct file file = key_file(label[0], type);

	key = read_key(&file);
}

static void *use_after_barrier(void *unused)
{
	pthread_barrier_wait(&barrier);
	use_key(key);
	return unused;
}

static void use_on_threads(unsigned int count)
{
	pthread_t threads[THREADS];

	CHECK_EQ(pthread_barrier_init(&barrier, NULL, count), 0);
	for (unsigned int i = 0; i < count; i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, use_after_barrier, NULL), 0);
	for (unsigned int i = 0; i < count; i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
}

SCENARIO(many_threads)
{
	int tiles;

	load("RSA");
	use_key(key);
	tiles = count_tiles();
	for (unsigned int count = 1; count <= THREADS; count *= 2)
		use_on_threads(count);
	CHECK_EQ(count_tiles(), tiles);
	check_census(label, 1);
}
UNDER(none, many_threads)
UNDER(shared, many_threads)

SCENARIO(older_thread)
{
	pthread_t thread;

	CHECK_EQ(pthread_barrier_init(&barrier, NULL, 2), 0);
	CHECK_EQ(pthread_create(&thread, NULL, use_after_barrier, NULL), 0);
	load("EC");
	pthread_barrier_wait(&barrier);
	CHECK_EQ(pthread_join(thread, NULL), 0);
	check_no_copy();
}
UNDER(separate, older_thread)

static void *load_and_exit(void *unused)
{
	load("EC");
	return unused;
}

SCENARIO(loader_exits)
{
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, load_and_exit, NULL), 0);
	CHECK_EQ(pthread_join(thread, NULL), 0);
	use_key(key);
	EVP_PKEY_free(key);
	check_no_copy();
}
UNDER(separate, loader_exits)

static void serve_unprivileged(void *unused)
{
	(void)unused;
	test_become_user(TEST_NOBODY);
	use_on_threads(2);
	check_census(label, 1);
}

SCENARIO(fork_and_setuid)
{
	load("RSA");
	in_child(serve_unprivileged, NULL);
	use_key(key);
}
UNDER(none, fork_and_setuid)
UNDER(shared, fork_and_setuid)
UNDER(separate, fork_and_setuid)

SCENARIO(thousand_keys)
{
	static EVP_PKEY *keys[KEYS];
	int before;

	load("ED25519");
	before = count_tiles();
	for (size_t i = 0; i < KEYS; i++)
		CHECK_MADE(keys[i] = EVP_PKEY_dup(key));
	CHECK_EQ(count_tiles() - before, policy_is("separate") ? KEYS : 0);
	for (size_t i = 0; i < KEYS; i += KEYS / 10)
		use_key(keys[i]);
	for (size_t i = 0; i < KEYS; i++)
		EVP_PKEY_free(keys[i]);
	check_no_copy();
}
UNDER(shared, thousand_keys)
UNDER(separate, thousand_keys)

/* The application reads its own secure memory, and keys do not use that up. */
SCENARIO(own_secure_heap)
{
	char *own;

	CHECK_SSL(CRYPTO_secure_malloc_init(1 << 16, 16));
	CHECK_MADE(own = OPENSSL_secure_zalloc(64));
	load("RSA");
	use_key(key);
	CHECK(CRYPTO_secure_allocated(own));
	CHECK_ALLOWED(probe_write(own, 1));
	CHECK_EQ(CRYPTO_secure_used() == 64, is_protected());
	check_census(label, 1);
}
UNDER(none, own_secure_heap)
UNDER(shared, own_secure_heap)

static void ignore(int signal)
{
	(void)signal;
}

/* Each signal writes the registers to whichever stack is in use. */
SCENARIO(stack_and_signals)
{
	static const char *const types[] = { "ED25519", "X25519", "EC", "RSA", "ML-DSA-44" };
	const struct sigaction action = { .sa_handler = ignore, .sa_flags = SA_RESTART };
	const struct itimerval often = { { 0, 5000 }, { 0, 5000 } };

	CHECK_OK(sigaction(SIGPROF, &action, NULL));
	CHECK_OK(setitimer(ITIMER_PROF, &often, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		test_context("%s", types[i]);
		load(types[i]);
		use_key(key);
		check_census(label, 1);
	}
}
UNDER(none, stack_and_signals)
UNDER(shared, stack_and_signals)

SCENARIO(reloads)
{
	const struct file file = key_file(label[0], "EC");
	SSL_CTX *client = new_context(NULL);
	struct utile_stats settled = { 0 }, now;

	CHECK_SSL(SSL_CTX_set1_groups_list(client, "X25519"));
	for (int i = 0; i < RELOADS; i++) {
		SSL_CTX *server = new_context(&file);

		if (i % (RELOADS / 4) == 0) {
			const struct pair pair = new_pair(server, client);

			shake_hands(&pair);
			free_pair(&pair);
		}
		SSL_CTX_free(server);
		if (i == RELOADS / 2)
			CHECK_OK(utile_get_stats(&settled, sizeof(settled)));
	}
	CHECK_OK(utile_get_stats(&now, sizeof(now)));
	CHECK_EQ(now.tiles, settled.tiles);
	CHECK_EQ(now.mapped_bytes, settled.mapped_bytes);
	check_no_copy();
}
UNDER(separate, reloads)

/* As sshd's sandbox would, though that one kills the process. */
static void forbid_prctl(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { ARRAY_SIZE(filter), filter };

	CHECK_OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK_OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0));
}

static void check_fails_cleanly(void)
{
	const char *data = "";

	if (!is_protected()) {
		use_key(key);
		return;
	}
	CHECK_LE(EVP_DigestSignInit_ex(EVP_MD_CTX_new(), NULL, NULL, NULL, NULL, key, NULL), 0);
	ERR_peek_error_data(&data, NULL);
	CHECK(strstr(data, "utiles: cannot unlock a tile"));
	EVP_PKEY_free(key);
	check_no_copy();
}

/* The filter comes before the first key, as in sshd, and still binds the program. */
SCENARIO(own_seccomp_filter)
{
	const struct file file = key_file(label[0], "ED25519");

	forbid_prctl();
	CHECK_ERRNO(prctl(PR_GET_DUMPABLE), EPERM);
	key = read_key(&file);
	use_key(key);
	check_census(label, 1);
}
UNDER(none, own_seccomp_filter)
UNDER(separate, own_seccomp_filter)

SCENARIO(rights_dropped)
{
	load("ED25519");
	use_key(key);
	CHECK_OK(utile_drop_all());
	check_fails_cleanly();
}
UNDER(separate, rights_dropped)

static int pause_for_random_bytes(unsigned char *bytes, int size)
{
	CHECK_SSL(ASYNC_pause_job());
	return RAND_OpenSSL()->bytes(bytes, size);
}

static int sign_in_job(void *unused)
{
	(void)unused;
	use_key(key);
	return 1;
}

/* A pause inside a bracket would hand the open tile to the job's caller. */
SCENARIO(async_job)
{
	static const RAND_METHOD pausing = { .bytes = pause_for_random_bytes };
	ASYNC_WAIT_CTX *wait = ASYNC_WAIT_CTX_new();
	ASYNC_JOB *job = NULL;
	int status, result = 0, pauses = 0;

	load("EC");
	CHECK_SSL(RAND_set_rand_method(&pausing));
	while ((status = ASYNC_start_job(&job, wait, &result, sign_in_job, NULL, 0)) == ASYNC_PAUSE)
		pauses++;
	CHECK_EQ(status, ASYNC_FINISH);
	CHECK_EQ(result, 1);
	CHECK_EQ(pauses == 0, is_protected());
	check_census(label, 1);
}
UNDER(none, async_job)
UNDER(shared, async_job)
