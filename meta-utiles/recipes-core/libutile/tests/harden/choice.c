// SPDX-License-Identifier: MIT
/* Which threads and blocks a policy chooses, and what their tiles are called. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "support.h"

#define BOTH "stacks = private\nheaps = private\n"

/* Each has a body of its own, or the compiler would merge them. */
#define START_FUNCTION(name)                                                                       \
	static void *name(void *worker)                                                            \
	{                                                                                          \
		test_context(#name);                                                               \
		return serve(worker);                                                              \
	}

START_FUNCTION(chosen)
START_FUNCTION(other)
START_FUNCTION(chosen_with_a_name_too_long_for_a_tile)

void *alias_of_other(void *worker) __attribute__((alias("other")));

#define CHECK_WORKER(worker, stack, heap)                                                          \
	do {                                                                                       \
		CHECK_##stack((worker)->local);                                                    \
		CHECK_##heap(worker_do(worker, new_block, (void *)16));                            \
	} while (0)

TEST_WITH_CONTROL(by_start_function, BOTH "threads = chosen*()")
{
	struct worker *in = worker_start(chosen), *out = worker_start(other);

	CHECK_WORKER(in, PRIVATE, PRIVATE);
	CHECK_WORKER(out, SHARED, SHARED);
	CHECK_EQ(stats_now().tiles, is_hardened() ? 2 : 0);
}

TEST_WITH_CONTROL(by_an_alias, BOTH "threads = alias_of_other()")
{
	struct worker *worker = worker_start(other);

	CHECK_WORKER(worker, PRIVATE, PRIVATE);
}

TEST_WITH_CONTROL(exceptions, BOTH "shared-stacks = chosen()\nshared-heaps = other()")
{
	struct worker *first = worker_start(chosen), *second = worker_start(other);

	CHECK_WORKER(first, SHARED, PRIVATE);
	CHECK_WORKER(second, PRIVATE, SHARED);
}

TEST_WITH_CONTROL(by_the_name_that_another_thread_gives, BOTH "threads = pool-*")
{
	struct worker *in = worker_start(serve), *out = worker_start(serve);

	CHECK_WORKER(in, SHARED, SHARED);
	CHECK_EQ(pthread_setname_np(in->thread, "pool-1"), 0);
	CHECK_EQ(pthread_setname_np(out->thread, "Pool-2"), 0);
	CHECK_WORKER(out, SHARED, SHARED);
	CHECK_EQ(stats_now().violations, 0);
	CHECK_WORKER(in, PRIVATE, PRIVATE);

	CHECK_EQ(pthread_setname_np(in->thread, "idle"), 0);
	CHECK_WORKER(in, PRIVATE, PRIVATE);
	worker_stop(in);
	worker_stop(out);
}

static pthread_key_t key;

static void *show_a_local(void *worker)
{
	const volatile char local = 0;

	worker_do(worker, check_private, (void *)&local);
	return NULL;
}

static void call_at_exit(void *reader)
{
	CHECK_OK(utile_call(show_a_local, reader, 0, NULL));
}

static void *arrange_call_at_exit(void *reader)
{
	CHECK_EQ(pthread_setspecific(key, reader), 0);
	return NULL;
}

TEST_UNDER(open_stack_is_closed_for_the_next_call, BOTH "threads = pool-*")
{
	struct worker *reader = worker_start(serve), *worker = worker_start(serve);

	CHECK_SHARED(worker->local);
	CHECK_EQ(pthread_key_create(&key, call_at_exit), 0);
	worker_do(worker, arrange_call_at_exit, reader);
	worker_stop(worker);
	CHECK_EQ(stats_now().violations, 1);
}

static void *name_self(void *name)
{
	CHECK_OK(prctl(PR_SET_NAME, name, 0, 0, 0));
	return NULL;
}

TEST_WITH_CONTROL(by_the_name_that_it_takes, BOTH "threads = fifteen-letters, chosen()")
{
	struct worker *in = worker_start(other), *out = worker_start(other);

	worker_do(in, name_self, "fifteen-letters-and-more");
	worker_do(out, name_self, "fifteen");
	CHECK_WORKER(in, PRIVATE, PRIVATE);
	CHECK_WORKER(out, SHARED, SHARED);
	CHECK_PRIVATE(worker_start(chosen)->local);
}

static __attribute__((noinline)) void *make_message(void *unused)
{
	char *message = strdup("for another thread");

	(void)unused;
	CHECK(message);
	return message;
}

TEST_WITH_CONTROL(shared_allocations_by_function, BOTH "shared-allocations = make_message()")
{
	struct worker *worker = worker_start(serve);

	CHECK_SHARED(worker_do(worker, make_message, NULL));
	CHECK_WORKER(worker, PRIVATE, PRIVATE);
}

static void *in_plugin(const char *name)
{
	void *plugin = dlopen(PLUGINS_DIR "/plugin.so", RTLD_NOW);

	CHECK(plugin && dlsym(plugin, name));
	return dlsym(plugin, name);
}

TEST_WITH_CONTROL(shared_allocations_by_file, BOTH "shared-allocations = plugin.so")
{
	struct worker *worker = worker_start(serve);

	CHECK_SHARED(worker_do(worker, in_plugin("plugin_object"), NULL));
	CHECK_WORKER(worker, PRIVATE, PRIVATE);
}

/* Runs a thread that starts in a plugin, and unloads that. Each is loaded at the same address. */
static void *block_of_plugin(const char *path)
{
	static void *earlier;
	void *plugin = dlopen(path, RTLD_NOW), *block;
	void *start = plugin ? dlsym(plugin, "consumer_make") : NULL;
	pthread_t thread;

	CHECK(start && (!earlier || start == earlier));
	earlier = start;
	CHECK_EQ(pthread_create(&thread, NULL, start, NULL), 0);
	CHECK_EQ(pthread_join(thread, &block), 0);
	CHECK_EQ(dlclose(plugin), 0);
	return block;
}

static void swap_plugins(void)
{
	char directory[] = "/tmp/plugins-XXXXXX";

	CHECK(mkdtemp(directory));
	CHECK_OK(chdir(directory));
	CHECK_OK(symlink(PLUGINS_DIR "/consumer.so", "other.so"));
	worker_stop(worker_start(serve));

	CHECK_SHARED(block_of_plugin(PLUGINS_DIR "/consumer.so"));
	CHECK_PRIVATE(block_of_plugin("./other.so"));
	CHECK_SHARED(block_of_plugin(PLUGINS_DIR "/consumer.so"));
	CHECK_OK(unlink("other.so"));
	CHECK_OK(rmdir(directory));
}

TEST_WITH_CONTROL(new_code_at_an_old_address_allocates, BOTH "shared-allocations = consumer.so")
{
	swap_plugins();
}

TEST_WITH_CONTROL(new_code_at_an_old_address_starts_a_thread, BOTH "shared-heaps = consumer.so")
{
	swap_plugins();
}

TEST_WITH_CONTROL(c_program_with_a_cxx_plugin, BOTH)
{
	struct worker *worker = worker_start(serve);

	CHECK_PRIVATE(worker_do(worker, in_plugin("plugin_object"), NULL));
	CHECK(worker_do(worker, in_plugin("plugin_catches_bad_alloc"), worker));
}

static void *check_stack_name(void *name)
{
	char actual[UTILE_NAME_MAX];

	CHECK_OK(utile_get_name(utile_get_stack(), actual, sizeof(actual)));
	CHECK(!strcmp(actual, name));
	return NULL;
}

TEST_UNDER(tiles_are_named_after_the_start_function, BOTH)
{
	struct worker *worker = worker_start(chosen);

	worker_do(worker, check_stack_name, "stack:chosen()");
	check_tile_name(worker->block, "heap:chosen()");
	check_tile_name(worker_start(chosen_with_a_name_too_long_for_a_tile)->block,
			"heap:chosen_with_a_nam@*");
}

TEST_UNDER(audit_allows_and_names_the_allocating_function, BOTH "mode = audit")
{
	struct worker *worker = worker_start(serve);
	char *message = worker_do(worker, make_message, NULL);

	check_tile_name(message, "alloc:make_message@*");
	check_tile_name(worker_do(worker, in_plugin("plugin_object"), NULL), "alloc:plugin_object@*");
	check_tile_name(worker_do(worker, in_plugin("plugin_hidden_object"), NULL), "alloc:plugin.so@*");

	message = realloc(message, 1000);
	CHECK(message && !strcmp(message, "for another thread"));
	CHECK_SHARED(worker->local);
	CHECK_EQ(stats_now().violations, 2);
	free(message);
}

TEST_HELPER(nothing)
{
	CHECK(is_hardened());
}

TEST_ROOT(start_function_that_does_not_exist_is_reported)
{
	const char *errors;

	CHECK_EQ(run_under(BOTH "threads = chosen(), ot?er(), main(), a-name", "nothing", &errors), 0);
	CHECK_EQ(strlen(errors), 0);
	CHECK_EQ(run_under(BOTH "threads = chosen(), chosne()", "nothing", &errors), 0);
	CHECK(strstr(errors, "start in chosne()") && !strstr(errors, "chosen()"));
}
