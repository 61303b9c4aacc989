// SPDX-License-Identifier: MIT
/* Each allocation and each copy that an operation makes, failed in turn. */
#include <fcntl.h>
#include <sys/wait.h>

#include "support/injection.h"
#include "support/policy.h"
#include "support/reach.h"
#include "support/sandbox.h"
#include "support/slots.h"

#define FEW_CAPS 3

static struct utile_cap_attr caps[40];
static struct peer *receiver;
static struct sandbox box;
static struct tile tile;
static int zeroes, view, tag;

static int create(void)
{
	return TILE_OP(CREATE, "name");
}

TEST_ROOT(create)
{
	fail_each(NULL, create);
}

static void prepare_tile(void)
{
	tile = tile_new(2 * MB, PROT_RW);
	zeroes = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	CHECK_OK(zeroes);
}

static int map(void)
{
	return tile_map(tile.id, NULL, 5 * MB, PROT_RW) == MAP_FAILED ? -1 : 0;
}

TEST_ROOT(map)
{
	fail_each(prepare_tile, map);
}

static int touch_in_a_system_call(void)
{
	return (int)read(zeroes, tile.mem, 1);
}

TEST_ROOT(first_touch)
{
	fail_each(prepare_tile, touch_in_a_system_call);
}

static void prepare_caps(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(caps); i++)
		caps[i] = (struct utile_cap_attr){ TILE_OP(CREATE), UTILE_READ };
	receiver = peer_start();
}

static int transfer(void)
{
	return TILE_OP(TRANSFER, caps, ARRAY_SIZE(caps), receiver->tid);
}

TEST_ROOT(transfer)
{
	fail_each(prepare_caps, transfer);
}

static int grant(void)
{
	return TILE_OP(GRANT, caps, FEW_CAPS, receiver->tid);
}

TEST_ROOT(grant)
{
	fail_each(prepare_caps, grant);
}

static void prepare_view(void)
{
	prepare_caps();
	view = view_new();
	CHECK_OK(tile_transfer(view, UTILE_MEMBER, receiver->tid));
}

static int view_add(void)
{
	return TILE_OP(VIEW_ADD, caps, FEW_CAPS, view);
}

TEST_ROOT(view_add)
{
	fail_each(prepare_view, view_add);
}

static void prepare_label(void)
{
	tile = tile_with_secret();
	tag = tag_new();
}

static int set_label(void)
{
	return label_add(tile.id, UTILE_SECRECY, tag);
}

TEST_ROOT(set_label)
{
	fail_each(prepare_label, set_label);
}

static int lock_down(void)
{
	return TILE_OP(SET_OPTION, UTILE_OPT_LOCKDOWN, 1);
}

TEST_ROOT(lockdown)
{
	fail_each(NULL, lock_down);
}

static void prepare_crowd(void)
{
	use_slots(CROWDED_SLOTS);
	tile.id = TILE_OP(CREATE);
}

static int map_small(void)
{
	return tile_map(tile.id, NULL, PAGE, PROT_RW) == MAP_FAILED ? -1 : 0;
}

/* A back end that has packs uses one. */
TEST_ROOT(map_in_a_crowd)
{
	fail_each(prepare_crowd, map_small);
}

static void prepare_copy(void)
{
	tile = tile_with_secret();
	set_fork_mode(tile.id, UTILE_FORK_COPY);
}

/* A fork that succeeds must have copied everything. */
static int fork_with_copy(void)
{
	/* Bare, so that the parent meets no failure but those of the call itself. */
	const pid_t pid = SYS(SYS_clone, SIGCHLD);

	if (pid == 0) {
		tile_unlock(tile);
		CHECK(tile_is_intact(tile));
		_exit(0);
	}
	return pid < 0 ? -1 : (int)waitpid(pid, NULL, 0);
}

TEST_ROOT(fork_with_copy)
{
	fail_each(prepare_copy, fork_with_copy);
}

static void prepare_offer(void)
{
	caps[0] = (struct utile_cap_attr){ TILE_OP(CREATE), RIGHTS_ALL };
	/* So that the next thread finds a stack, and the first allocations are those of clone. */
	peer_stop(peer_start());
}

static void *do_nothing(void *unused)
{
	return unused;
}

/* clone can still fail after it has given the new thread its rights. */
static int clone_with_offer(void)
{
	pthread_t thread;
	int error;

	CHECK_OK(TILE_OP(OFFER, caps, 1));
	error = pthread_create(&thread, NULL, do_nothing, NULL);
	errno = error == EAGAIN ? ENOMEM : error;
	return error ? -1 : 0;
}

TEST_ROOT(clone_with_offer)
{
	fail_each(prepare_offer, clone_with_offer);
}

static void prepare_transferred(void)
{
	struct peer *creator = peer_start();

	tile = AS(creator, tile_new(PAGE, PROT_RW));
	CHECK_OK(AS(creator, tile_transfer(tile.id, RIGHTS_RW, gettid())));
}

/* A back end may set up the thread at either step. */
static int unlock_and_touch(void)
{
	return TILE_OP(UNLOCK, tile.id) < 0 ? -1 : SYS(SYS_getcpu, tile.mem);
}

TEST_ROOT(first_unlock)
{
	fail_each(prepare_transferred, unlock_and_touch);
}

static void prepare_sandbox(void)
{
	box = sandbox_new();
}

static int run(void)
{
	return sandbox_errand(box, 0, ERRAND(store, box.data, 7));
}

TEST_ROOT(first_run)
{
	fail_each(prepare_sandbox, run);
}

static int add_rules(void)
{
	return RESTRICT(BOTH, ip_rule("127.0.0.1", 32, 1, 2), unix_rule("/tmp/absent/*"),
			device_rule("/dev/null", ANY_COMMAND));
}

TEST_ROOT(rules)
{
	fail_each(NULL, add_rules);
}
