// SPDX-License-Identifier: MIT
/*
 * Random and bad arguments from several threads at once. Each call may fail, but only with an
 * error of the interface, and a tile that none of them has a right on must stay out of reach.
 * Random code runs in sandboxes, and must neither read nor change a canary in ordinary memory.
 * UTILE_TEST_COUNT is the number of calls. They come in rounds, each in a new process.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "fuzz/arguments.h"
#include "support/child.h"
#include "support/gate.h"
#include "support/slots.h"
#include "support/sandbox.h"
#include "support/securityfs.h"
#include "support/settings.h"

#define CALLS_PER_STEP 25
#define STEPS_PER_ROUND 40
#define CALLS_PER_ROUND (NR_CPUS * STEPS_PER_ROUND * CALLS_PER_STEP)
#define USUAL_COUNT (2 * CALLS_PER_ROUND)
/* Scheduling decides which outcomes come up, so a short run can miss a rare one. */
#define EXTRA_ROUNDS 8

#define NR_OPS (UTILE_OP_RESTRICT + 1)
#define CANARY 0x6b3a91d7U

/* The last entry is for an operation that does not exist. */
static struct {
	atomic_int successes[NR_OPS + 1];
	atomic_int failures[NR_OPS + 1];
	atomic_int exits[UTILE_EXIT_DEADLINE + 1];
} *tally;

static void check_result(int op, int result)
{
	static const int errors[] = {
		EINVAL, ENOENT, EPERM,	ESRCH,	EACCES, EXDEV,	      EBUSY,	  EMLINK,
		ENOSPC, ENOMEM, E2BIG,	ERANGE, EFAULT, ENAMETOOLONG, EOPNOTSUPP, EEXIST,
	};

	if (result >= 0) {
		CHECK_LT(op, NR_OPS);
		tally->successes[op]++;
		return;
	}
	tally->failures[op]++;
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (errno == errors[i])
			return;
	if (op == UTILE_OP_CALL && errno == ENOSYS)
		return;
	if ((op == UTILE_OP_CALL || op == UTILE_OP_RUN) && errno == ECANCELED)
		return;
	FAIL("operation %d gave an error that the interface does not have", op);
}

static void note_new_id(struct member *member, int op, int id)
{
	static const int makers[NR_KINDS] = {
		[TILE] = UTILE_OP_CREATE,
		[TAG] = UTILE_OP_CREATE_TAG,
		[VIEW] = UTILE_OP_CREATE_VIEW,
		[STACK] = UTILE_OP_CREATE_STACK,
		[GATE] = UTILE_OP_SEAL,
		[SANDBOX] = UTILE_OP_CREATE_SANDBOX,
	};

	if (op == UTILE_OP_CREATE_COMMON || op == UTILE_OP_CREATE_HEAP)
		op = UTILE_OP_CREATE;
	for (int kind = 0; kind < NR_KINDS; kind++)
		if (op == makers[kind])
			ids[kind][pick(member, POOL)] = latest[kind] = id;
}

static void furnish(int id)
{
	unsigned char *page = tile_map(id, NULL, PAGE, PROT_RWX);

	if (page != MAP_FAILED)
		latest_box = (struct sandbox){ id, page, page };
}

/* Too few of the random attempts at sealing succeed to keep the calls busy. */
static void make_gate(struct member *member)
{
	const int id = TILE_OP(CREATE, NULL);
	const unsigned char *page = tile_map(id, NULL, PAGE, PROT_RW);

	if (page != MAP_FAILED && gate_seal(id, page) == 0)
		note_new_id(member, UTILE_OP_SEAL, id);
}

static void check_run(int exit)
{
	CHECK(exit >= UTILE_EXIT_SYSCALL && exit <= UTILE_EXIT_DEADLINE);
	tally->exits[exit]++;
	CHECK(!memmem(&scratch.run, sizeof(scratch.run), canary, sizeof(*canary)));
}

static void random_call(struct member *member)
{
	int op = (int)pick(member, NR_OPS + 1), result;
	long args[3] = { 0 };

	/* A thread that keeps losing everything gets nowhere. */
	if (op == UTILE_OP_DROP_ALL && pick(member, 4))
		op = UTILE_OP_MAP;
	/* These two have the most that can go wrong. */
	if (pick(member, 8) == 0)
		op = pick(member, 3) ? UTILE_OP_RUN : UTILE_OP_CALL;
	choose_arguments(member, op, args);
	/* Chance would hardly ever name a heap at the right moment. */
	if ((op == UTILE_OP_RELEASE_HEAP || op == UTILE_OP_ADOPT_HEAP) && pick(member, 2)) {
		args[0] = TILE_OP(CREATE_HEAP, NULL);
		if (op == UTILE_OP_ADOPT_HEAP)
			TILE_OP(RELEASE_HEAP, args[0]);
	}
	result = SYS(SYS_prctl, PR_UTILE, op, args[0], args[1], args[2]);
	check_result(op, result);
	if (result < 0)
		return;
	note_new_id(member, op, op == UTILE_OP_SEAL ? (int)args[0] : result);
	if (op == UTILE_OP_CREATE_SANDBOX)
		furnish(result);
	if (op == UTILE_OP_RUN)
		check_run(result);
	/* That is the only way for a call to succeed. */
	if (op == UTILE_OP_CALL)
		tally->successes[UTILE_OP_RETURN]++;
	if (op == UTILE_OP_COPY_OUT)
		CHECK(!memmem(landing, PAGE, canary, sizeof(*canary)));
	if (op == UTILE_OP_MAP) {
		latest_mapping.id = (int)args[0];
		latest_mapping.mem = (unsigned char *)(uintptr_t)scratch.map.addr;
		addresses[pick(member, POOL)] = latest_mapping.mem;
	}
}

static void *try_bystander(void *unused)
{
	CHECK_EQ(TILE_OP(UNLOCK, bystander.id), -1);
	CHECK_EQ(probe_read(bystander.mem).signal, SIGSEGV);
	return unused;
}

/* The kernel reads an offer only at a clone, and a fork mode only at a fork. */
static void start_something(struct member *member)
{
	pthread_t thread;
	pid_t pid;
	int status;

	if (pick(member, 4)) {
		if (pthread_create(&thread, NULL, try_bystander, NULL) == 0)
			CHECK_EQ(pthread_join(thread, NULL), 0);
		return;
	}
	pid = fork();
	if (pid == 0) {
		try_bystander(NULL);
		for (int i = 0; i < POOL; i++)
			probe_read(addresses[i]);
		_exit(0);
	}
	if (pid < 0) {
		CHECK_EQ(errno, ENOMEM);
		return;
	}
	CHECK_EQ(waitpid(pid, &status, 0), pid);
	CHECK_EQ(status, 0);
}

static void step(struct member *member)
{
	test_context("UTILE_TEST_SEED=%u, round %d", test_seed(), round_number);
	if (!landing) {
		landing = map_ordinary(2 * PAGE);
		CHECK_OK(mprotect(landing + PAGE, PAGE, PROT_NONE));
	}
	if (pick(member, 4) == 0)
		make_gate(member);
	for (int i = 0; i < CALLS_PER_STEP; i++) {
		random_call(member);
		/* Only reads: once its tile is dead, an address may belong to anything. */
		if (pick(member, 4) == 0)
			probe_read(some_address(member));
	}
	CHECK_NO_READ(bystander.mem);
	if (pick(member, 4) == 0)
		start_something(member);
}

static void run_round(void)
{
	bystander = tile_with_secret();
	CHECK_OK(TILE_OP(SET_FORK, bystander.id, UTILE_FORK_COPY));
	if (round_number % 2)
		use_slots(CROWDED_SLOTS);
	inaccessible = bad_pointer();
	canary = (void *)map_ordinary(PAGE);
	for (size_t i = 0; i < PAGE / sizeof(*canary); i++)
		canary[i] = CANARY;
	team_start(&team, NR_CPUS);
	for (int i = 0; i < NR_CPUS; i++)
		team.members[i].seed = stream_seed(round_number * NR_CPUS + i);
	team_run(&team, step, STEPS_PER_ROUND);
	CHECK_PROTECTED(bystander);
	for (size_t i = 0; i < PAGE / sizeof(*canary); i++)
		CHECK_EQ(canary[i], CANARY);
}

static bool has_seen_everything(void)
{
	for (int op = 0; op < NR_OPS; op++)
		if (!tally->successes[op] || !tally->failures[op])
			return false;
	return true;
}

/* Only root can read the totals, so it is the children that are unprivileged. */
TEST_ROOT(random_calls)
{
	const int rounds = 1 + (test_count(USUAL_COUNT) - 1) / CALLS_PER_ROUND;
	const long long mapped = total("mapped_bytes");
	const long long tiles = total("tiles");

	tally = map_shared(sizeof(*tally));
	for (round_number = 1; round_number <= rounds + EXTRA_ROUNDS; round_number++) {
		struct child child;

		if (round_number > rounds && has_seen_everything())
			break;
		test_context("UTILE_TEST_SEED=%u, round %d", test_seed(), round_number);
		if (child_fork(&child)) {
			if (round_number % 4 > 1)
				test_become_user(TEST_NOBODY);
			run_round();
			_exit(0);
		}
		child_join(&child);
	}
	for (int op = 0; op < NR_OPS; op++) {
		test_context("operation %d", op);
		CHECK_GT(tally->successes[op], 0);
		CHECK_GT(tally->failures[op], 0);
	}
	test_note("%d calls of gates returned; runs stopped at %d system calls, %d faults and %d deadlines",
		  tally->successes[UTILE_OP_CALL], tally->exits[UTILE_EXIT_SYSCALL],
		  tally->exits[UTILE_EXIT_FAULT], tally->exits[UTILE_EXIT_DEADLINE]);
	CHECK_GT(tally->exits[UTILE_EXIT_SYSCALL], 0);
	CHECK_GT(tally->exits[UTILE_EXIT_FAULT], 0);
	CHECK_GT(tally->exits[UTILE_EXIT_DEADLINE], 0);
	CHECK_EQ(total("tiles"), tiles);
	CHECK_EQ(total("mapped_bytes"), mapped);
}

static void churn(struct member *member)
{
	const struct tile tile = tile_with_secret();
	const struct utile_cap_attr cap = { tile.id, RIGHTS_ALL };
	const struct sandbox box = sandbox_new();

	CHECK_OK(tile_transfer(tile.id, UTILE_READ, team.members[pick(member, team.size)].peer->tid));
	CHECK_OK(TILE_OP(OFFER, &cap, 1));
	peer_stop(peer_start());
	CHECK_OK(gate_seal(tile.id, tile.mem));
	CHECK_EQ(gate_errand(tile.id, ERRAND(load, tile.mem)), tile_byte(tile));
	CHECK_EQ(sandbox_errand(box, 0, ERRAND(watch, box.data, 0, 10000)), 0);
	CHECK_OK(TILE_OP(KILL, box.id));
	CHECK_OK(TILE_OP(KILL, tile.id));
}

static atomic_int *churned;

static void churn_and_count(struct member *member)
{
	churn(member);
	++*churned;
}

TEST_ROOT(process_killed_in_the_middle_of_operations)
{
	const long long processes = total("processes");
	const long long resident = total("resident_bytes");

	churned = map_shared(sizeof(*churned));
	for (int round = 1; round <= 8; round++) {
		struct child child;

		*churned = 0;
		if (child_fork(&child)) {
			if (round % 2)
				test_become_user(TEST_NOBODY);
			team_start(&team, NR_CPUS);
			team_run(&team, churn_and_count, INT32_MAX);
		}
		AWAIT(*churned >= round * NR_CPUS);
		child_kill(&child);
	}
	AWAIT(total("processes") == processes);
	CHECK_EQ(total("resident_bytes"), resident);
}
