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

#include "fuzz/code.h"
#include "support/child.h"
#include "support/gate.h"
#include "support/pack.h"
#include "support/sandbox.h"
#include "support/securityfs.h"
#include "support/settings.h"

#define CALLS_PER_STEP 25
#define STEPS_PER_ROUND 40
#define CALLS_PER_ROUND (NR_CPUS * STEPS_PER_ROUND * CALLS_PER_STEP)
#define USUAL_COUNT (2 * CALLS_PER_ROUND)

#define NR_OPS (UTILE_OP_REPORT + 1)
#define POOL 8
#define LIST_MAX 3
#define CANARY 0x6b3a91d7U

enum kind { TILE, TAG, VIEW, STACK, GATE, SANDBOX, NR_KINDS };

static struct team team;
static struct tile bystander;
static void *inaccessible;
static uint32_t *canary;
static int round_number;

/* What the threads have made lately, for each other to use. */
static atomic_int ids[NR_KINDS][POOL];
static _Atomic(unsigned char *) addresses[POOL];
static _Thread_local int latest[NR_KINDS];
static _Thread_local struct tile latest_mapping;
/* Its one page is both its code and its data. */
static _Thread_local struct sandbox latest_box;
/* A page for copies to end in. One that is too long runs into the next, which is inaccessible. */
static _Thread_local unsigned char *landing;

static _Thread_local struct {
	struct utile_map_attr map;
	struct utile_cap_attr caps[LIST_MAX];
	int ids[LIST_MAX];
	struct utile_label_attr label;
	struct utile_gate_attr gate;
	struct errand errand;
	struct utile_copy_attr copy;
	struct utile_run_attr run;
	/* Room for the longest structure or list that the kernel accepts. */
	char bytes[UTILE_CAPS_MAX * sizeof(struct utile_cap_attr)];
} scratch;

/* The last entry is for an operation that does not exist. */
static struct {
	atomic_int successes[NR_OPS + 1];
	atomic_int failures[NR_OPS + 1];
	atomic_int exits[UTILE_EXIT_DEADLINE + 1];
} *tally;

static long odd_number(struct member *member)
{
	static const unsigned long edges[] = {
		0, 1, 8, PAGE - 1, PAGE, PAGE + 1, MIB, INT32_MAX, 1UL << 31, -PAGE, -2UL, -1UL,
	};

	return pick(member, 4) ? (long)edges[pick(member, ARRAY_SIZE(edges))] :
				 rand_r(&member->seed);
}

/* Mostly @good, so that calls get past their first checks. */
static long number(struct member *member, long good)
{
	return pick(member, 10) ? good : odd_number(member);
}

/* The kernel may write through it, so it never points at the test's own data by chance. */
static long pointer(struct member *member, const void *good)
{
	const void *const bad[] = {
		NULL, inaccessible, bystander.mem, (void *)0xc0008000, (void *)0xffff0000, (void *)-1,
	};

	return (long)(pick(member, 10) ? good : bad[pick(member, ARRAY_SIZE(bad))]);
}

static unsigned char *some_address(struct member *member)
{
	return addresses[pick(member, POOL)];
}

static long some_tid(struct member *member)
{
	const long special[] = { UTILE_SELF, UTILE_OTHER_THREADS };

	if (pick(member, 4) == 0)
		return special[pick(member, ARRAY_SIZE(special))];
	return number(member, team.members[pick(member, team.size)].peer->tid);
}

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

/* Half of the time the latest that this thread has made, since it has every right on that. */
static long some_id(struct member *member, enum kind kind)
{
	if (pick(member, 8) == 0)
		kind = pick(member, NR_KINDS);
	return number(member, pick(member, 2) ? latest[kind] : ids[kind][pick(member, POOL)]);
}

static long some_view(struct member *member)
{
	return pick(member, 4) ? some_id(member, VIEW) : UTILE_PROCESS;
}

static struct utile_cap_attr some_cap(struct member *member)
{
	const enum kind kind = pick(member, 2) ? TILE : pick(member, NR_KINDS);
	unsigned int rights = pick(member, 3) ? 0 : UTILE_OWN;

	if (kind == TAG || kind == VIEW)
		rights |= kind == TAG ? UTILE_PLUS : UTILE_MEMBER;
	else if (kind == GATE || kind == SANDBOX)
		rights |= UTILE_CALL;
	else
		rights |= pick(member, 16) | (pick(member, 4) ? UTILE_READ : 0);
	return (struct utile_cap_attr){ some_id(member, kind), number(member, rights) };
}

static long some_count(struct member *member)
{
	return number(member, 1 + pick(member, 2) * pick(member, LIST_MAX));
}

static void choose_label(struct member *member, struct utile_label_attr *label, bool to_set)
{
	label->kind = number(member, pick(member, 2));
	label->change = number(member, to_set ? pick(member, 3) : 0);
	label->count = number(member, pick(member, pick(member, 8) ? 2 : UTILE_LABEL_MAX + 2));
	for (int i = 0; i < UTILE_LABEL_MAX; i++)
		label->tags[i] = some_id(member, TAG);
}

static void choose_option(struct member *member, long *option, long *value)
{
	*option = number(member, pick(member, UTILE_OPT_LOCKDOWN + 1));
	*value = number(member, pick(member, 2));
	/* These would end the round at the next bad pointer. */
	if (*value == UTILE_VIOLATION_KILL_THREAD || *value == UTILE_VIOLATION_KILL_PROCESS)
		*value = UTILE_VIOLATION_KILL_PROCESS + 1;
	/* Otherwise every round would spend nearly all of its time in lockdown. */
	if (*option == UTILE_OPT_LOCKDOWN && round_number % 4 != 2)
		*value = 0;
}

/* For the wide fields of a structure, whose upper half must not be dropped. */
static uint64_t wide(struct member *member, long value)
{
	return (unsigned long)value | (uint64_t)(pick(member, 60) == 0) << 32;
}

static void choose_gate(struct member *member, struct utile_gate_attr *gate)
{
	*gate = gate_attr(pick(member, 8) ? latest_mapping.mem : some_address(member));
	gate->entry = wide(member, pointer(member, errand_gate_entry));
	gate->exit = wide(member, pointer(member, errand_gate_exit));
	gate->data = wide(member, odd_number(member));
	if (pick(member, 2))
		return;
	gate->stack = wide(member, number(member, (long)gate->stack));
	gate->tls = wide(member, number(member, (long)gate->tls));
	gate->stride = wide(member, number(member, 64));
	gate->nr_stacks = number(member, pick(member, UTILE_GATE_STACKS_MAX + 2));
	gate->flags = number(member, 0);
}

/* A gate can reach all that its caller can, so it gets no random code. */
static struct errand some_errand(struct member *member)
{
	switch (pick(member, 6)) {
	case 0:
		return ERRAND(load, pointer(member, some_address(member)));
	case 1:
		return ERRAND(store, bystander.mem);
	case 2:
		return ERRAND_SYSCALL(SYS_prctl, PR_UTILE, pick(member, UTILE_OP_RETURN));
	case 3:
		return ERRAND_JUMP(pointer(member, errand_undefined));
	default:
		/* Results from -511 to -1 would pass for the kernel's errors. */
		return ERRAND(return, pick(member, 4) ? pick(member, 256) : -512 - pick(member, 8));
	}
}

static uint32_t some_register(struct member *member)
{
	const void *const places[] = {
		canary + CODE_WORDS, bystander.mem, some_address(member), latest_box.data + KIB,
	};

	if (pick(member, 4) == 0)
		return odd_number(member);
	return (uintptr_t)places[pick(member, ARRAY_SIZE(places))];
}

static void choose_run(struct member *member, struct utile_run_attr *run)
{
	uint32_t code[CODE_WORDS];

	random_code(member, code);
	sandbox_copy_in(latest_box.id, latest_box.code, code, sizeof(code));
	/* Without a deadline, nothing would end a loop. */
	*run = (struct utile_run_attr){
		.deadline_ns = pick(member, 10) ? monotonic_ns() + 5 * MILLISECOND : 1,
		.shared = pick(member, 3) ? 0 : some_id(member, TILE),
		.flags = number(member, 0),
		.regs.cpsr = number(member, 0),
		.regs.tls = some_register(member),
		.regs.tpidrurw = some_register(member),
		.regs.fpscr = odd_number(member),
	};
	for (int i = 0; i < REG_PC; i++)
		run->regs.r[i] = some_register(member);
	for (size_t i = 0; i < ARRAY_SIZE(run->regs.d); i++)
		run->regs.d[i] = odd_number(member);
	run->regs.r[REG_SYSCALL] = number(member, random_syscall(member));
	run->regs.r[REG_PC] = pick(member, 10) ? (uintptr_t)latest_box.code : some_register(member);
}

static long some_box(struct member *member)
{
	return pick(member, 3) ? latest_box.id : some_id(member, SANDBOX);
}

static uint64_t some_inside(struct member *member)
{
	return wide(member, pick(member, 4) ? (long)latest_box.data : (long)some_register(member));
}

static void pass_attr(struct member *member, long args[3], long id, const void *attr, size_t size)
{
	args[0] = id;
	args[1] = pointer(member, attr);
	args[2] = number(member, (long)size);
}

static void choose_confining_arguments(struct member *member, int op, long args[3])
{
	switch (op) {
	case UTILE_OP_SEAL:
		choose_gate(member, &scratch.gate);
		pass_attr(member, args, number(member, latest_mapping.id), &scratch.gate,
			  sizeof(scratch.gate));
		break;
	case UTILE_OP_CALL:
		scratch.errand = some_errand(member);
		pass_attr(member, args, some_id(member, GATE), &scratch.errand,
			  sizeof(scratch.errand));
		break;
	case UTILE_OP_ALLOW:
	case UTILE_OP_REPORT:
		args[0] = some_box(member);
		args[1] = number(member, random_syscall(member));
		args[2] = number(member, pick(member, 4) > 0);
		break;
	case UTILE_OP_RUN:
		choose_run(member, &scratch.run);
		pass_attr(member, args, some_box(member), &scratch.run, sizeof(scratch.run));
		break;
	case UTILE_OP_COPY_IN:
	case UTILE_OP_COPY_OUT:
		scratch.copy.inside = some_inside(member);
		scratch.copy.outside = wide(member, pointer(member, landing));
		scratch.copy.len = wide(member, number(member, pick(member, PAGE)));
		pass_attr(member, args, some_box(member), &scratch.copy, sizeof(scratch.copy));
		break;
	case UTILE_OP_PROTECT_PAGES:
		scratch.map.addr = some_inside(member);
		scratch.map.len = wide(member, number(member, PAGE));
		scratch.map.prot = number(member, pick(member, 2) ? PROT_RWX : pick(member, 8));
		scratch.map.flags = number(member, 0);
		pass_attr(member, args, some_box(member), &scratch.map, sizeof(scratch.map));
		break;
	default:
		break;
	}
}

/* Fills in the arguments after the operation. */
static void choose_arguments(struct member *member, int op, long args[3])
{
	static const enum kind mappable[] = { TILE, TILE, TILE, TILE, STACK, SANDBOX };

	args[0] = some_id(member, TILE);
	switch (op) {
	case UTILE_OP_VERSION:
	case UTILE_OP_DROP_ALL:
		args[0] = number(member, 0);
		break;
	case UTILE_OP_CREATE:
	case UTILE_OP_CREATE_TAG:
	case UTILE_OP_CREATE_VIEW:
	case UTILE_OP_CREATE_STACK:
	case UTILE_OP_CREATE_SANDBOX:
		args[0] = pointer(member, NULL);
		break;
	case UTILE_OP_KILL:
	case UTILE_OP_GET:
		args[0] = some_id(member, pick(member, NR_KINDS));
		break;
	case UTILE_OP_MAP:
		scratch.map = (struct utile_map_attr){
			.addr = pick(member, 2) ? 0 : number(member, (long)some_address(member)),
			.len = number(member, (long)PAGE << pick(member, 1 + pick(member, 10))),
			.prot = number(member, PROT_READ | pick(member, 8)),
			.flags = number(member, 0),
		};
		args[0] = some_id(member, mappable[pick(member, ARRAY_SIZE(mappable))]);
		pass_attr(member, args, args[0], &scratch.map, sizeof(scratch.map));
		break;
	case UTILE_OP_UNMAP:
		args[0] = number(member, latest_mapping.id);
		args[1] = number(member, (long)(pick(member, 4) ? latest_mapping.mem :
								  some_address(member)));
		args[2] = number(member, PAGE);
		break;
	case UTILE_OP_PROTECT:
	case UTILE_OP_SET_FORK:
		args[1] = number(member, pick(member, op == UTILE_OP_PROTECT ? 8 : 4));
		break;
	case UTILE_OP_TRANSFER:
	case UTILE_OP_REVOKE:
	case UTILE_OP_GRANT:
	case UTILE_OP_REVOKE_GRANT:
	case UTILE_OP_OFFER:
	case UTILE_OP_VIEW_ADD:
	case UTILE_OP_VIEW_REMOVE:
		for (int i = 0; i < LIST_MAX; i++)
			scratch.caps[i] = some_cap(member);
		args[0] = pointer(member, scratch.caps);
		args[1] = some_count(member);
		if (op == UTILE_OP_VIEW_ADD || op == UTILE_OP_VIEW_REMOVE)
			args[2] = some_view(member);
		else if (op != UTILE_OP_OFFER)
			args[2] = some_tid(member);
		break;
	case UTILE_OP_LOCK_SET:
	case UTILE_OP_UNLOCK_SET:
		for (int i = 0; i < LIST_MAX; i++)
			scratch.ids[i] = some_id(member, TILE);
		args[0] = pointer(member, scratch.ids);
		args[1] = some_count(member);
		break;
	case UTILE_OP_SET_NAME:
		args[1] = pointer(member, pick(member, 2) ? "name" : scratch.bytes);
		break;
	case UTILE_OP_GET_NAME:
		args[1] = pointer(member, scratch.bytes);
		args[2] = number(member, UTILE_NAME_MAX);
		break;
	case UTILE_OP_STATS:
		args[0] = pointer(member, scratch.bytes);
		args[1] = number(member, sizeof(struct utile_stats_attr));
		break;
	case UTILE_OP_VIEW_GET:
		args[1] = args[0];
		args[0] = some_view(member);
		break;
	case UTILE_OP_SET_LABEL:
	case UTILE_OP_GET_LABEL:
		choose_label(member, &scratch.label, op == UTILE_OP_SET_LABEL);
		args[0] = pick(member, 2) ? args[0] : UTILE_SELF;
		args[1] = pointer(member, &scratch.label);
		args[2] = number(member, sizeof(scratch.label));
		break;
	case UTILE_OP_SET_OPTION:
		choose_option(member, &args[0], &args[1]);
		break;
	case UTILE_OP_SET_POLICY:
		args[0] = pointer(member, "id");
		args[1] = pointer(member, pick(member, 2) ? "text" : scratch.bytes);
		break;
	case UTILE_OP_OPEN_STACK:
	case UTILE_OP_CLOSE_STACK:
		args[0] = some_id(member, pick(member, 4) ? STACK : TILE);
		break;
	case UTILE_OP_GET_OPTION:
		args[0] = number(member, pick(member, UTILE_OPT_LOCKDOWN + 2));
		break;
	default:
		choose_confining_arguments(member, op, args);
		break;
	}
	if (pick(member, 30) == 0)
		args[2] = odd_number(member);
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
		use_slots(SLOTS_BEFORE_PACKING);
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

/* Only root can read the totals, so it is the children that are unprivileged. */
TEST_ROOT(random_calls)
{
	const int rounds = 1 + (test_count(USUAL_COUNT) - 1) / CALLS_PER_ROUND;
	const long long mapped = total("mapped_bytes");
	const long long tiles = total("tiles");

	tally = map_shared(sizeof(*tally));
	for (round_number = 1; round_number <= rounds; round_number++) {
		struct child child;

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
