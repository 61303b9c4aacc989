// SPDX-License-Identifier: MIT
/*
 * Random and bad arguments from several threads at once. Each call may fail, but only with an
 * error of the interface, and a tile that none of them has a right on must stay out of reach.
 */
#include <stdlib.h>

#include "support/child.h"
#include "support/securityfs.h"
#include "support/team.h"
#include "support/tile.h"

#define STEPS 2500
#define NR_OPS (UTILE_OP_STATS + 1)
#define POOL 16

static struct team team;
static struct tile bystander;
static void *inaccessible;

/* What the threads have made lately, for each other to use. */
static atomic_int ids[POOL];
static _Atomic(unsigned char *) addresses[POOL];
static atomic_int successes[NR_OPS];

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
		EINVAL, ENOENT, EPERM,	ESRCH,	EACCES, ENOSPC,
		ENOMEM, E2BIG,	ERANGE, EFAULT, ENAMETOOLONG,
	};

	if (result >= 0) {
		CHECK_LT(op, NR_OPS);
		successes[op]++;
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (errno == errors[i])
			return;
	FAIL("operation %d gave an error that the interface does not have", op);
}

static void random_call(struct member *member)
{
	static _Thread_local struct {
		struct utile_map_attr attr;
		struct utile_cap_attr caps[3];
		/* Room for the longest structure or list that the kernel accepts. */
		char bytes[UTILE_CAPS_MAX * sizeof(struct utile_cap_attr)];
	} scratch;
	const int op = (int)pick(member, NR_OPS + 1);
	const unsigned int slot = pick(member, POOL);
	long a = number(member, ids[slot]), b = 0, c = 0;
	int result;

	switch (op) {
	case UTILE_OP_VERSION:
	case UTILE_OP_CREATE:
		a = pointer(member, NULL);
		break;
	case UTILE_OP_MAP:
		scratch.attr = (struct utile_map_attr){
			.addr = pick(member, 2) ? 0 : number(member, (long)addresses[slot]),
			.len = number(member, (long)PAGE << pick(member, 10)),
			.prot = number(member, PROT_READ | pick(member, 8)),
			.flags = number(member, 0),
		};
		b = pointer(member, &scratch.attr);
		c = number(member, sizeof(scratch.attr));
		break;
	case UTILE_OP_UNMAP:
		b = number(member, (long)addresses[slot]);
		c = number(member, PAGE);
		break;
	case UTILE_OP_PROTECT:
		b = number(member, pick(member, 8));
		break;
	case UTILE_OP_TRANSFER:
	case UTILE_OP_REVOKE:
	case UTILE_OP_OFFER:
		for (size_t i = 0; i < ARRAY_SIZE(scratch.caps); i++)
			scratch.caps[i] = (struct utile_cap_attr){
				number(member, ids[(slot + i) % POOL]),
				number(member, UTILE_READ | pick(member, 16)),
			};
		a = pointer(member, scratch.caps);
		b = number(member, 1 + pick(member, 2) * pick(member, 3));
		c = op == UTILE_OP_OFFER ? 0 : some_tid(member);
		break;
	case UTILE_OP_SET_NAME:
		b = pointer(member, pick(member, 2) ? "name" : scratch.bytes);
		break;
	case UTILE_OP_GET_NAME:
		b = pointer(member, scratch.bytes);
		c = number(member, UTILE_NAME_MAX);
		break;
	case UTILE_OP_STATS:
		a = pointer(member, scratch.bytes);
		b = number(member, sizeof(struct utile_stats_attr));
		break;
	default:
		break;
	}

	result = SYS(SYS_prctl, PR_UTILE, op, a, b, pick(member, 30) ? c : odd_number(member));
	check_result(op, result);
	if (result >= 0 && op == UTILE_OP_CREATE)
		ids[slot] = result;
	if (result >= 0 && op == UTILE_OP_MAP)
		addresses[slot] = (unsigned char *)(uintptr_t)scratch.attr.addr;
}

static void step(struct member *member)
{
	random_call(member);
	/* Only reads: once its tile is dead, an address may belong to anything. */
	probe_read(addresses[pick(member, POOL)]);
	if (pick(member, 16) == 0)
		CHECK_NO_READ(bystander.mem);
}

TEST(random_calls)
{
	const long long mapped = total("mapped_bytes");
	const long long tiles = total("tiles");
	struct child child;

	if (child_fork(&child)) {
		bystander = tile_with_secret();
		inaccessible = bad_pointer();
		team_start(&team, NR_CPUS);
		team_run(&team, step, STEPS);
		for (int op = 0; op < NR_OPS; op++) {
			test_context("operation %d", op);
			CHECK_GT(successes[op], 0);
		}
		CHECK_PROTECTED(bystander);
		_exit(0);
	}
	child_join(&child);
	CHECK_EQ(total("tiles"), tiles);
	CHECK_EQ(total("mapped_bytes"), mapped);
}

static void churn(struct member *member)
{
	const struct tile tile = tile_with_secret();
	const struct utile_cap_attr cap = { tile.id, RIGHTS_ALL };

	CHECK_OK(tile_transfer(tile.id, UTILE_READ, team.members[pick(member, team.size)].peer->tid));
	CHECK_OK(TILE_OP(OFFER, &cap, 1));
	peer_stop(peer_start());
	CHECK_OK(TILE_OP(KILL, tile.id));
}

static atomic_int *churned;

static void churn_and_count(struct member *member)
{
	churn(member);
	++*churned;
}

TEST(process_killed_in_the_middle_of_operations)
{
	const long long processes = total("processes");
	const long long resident = total("resident_bytes");

	churned = map_shared(sizeof(*churned));
	for (int round = 1; round <= 8; round++) {
		struct child child;

		*churned = 0;
		if (child_fork(&child)) {
			team_start(&team, NR_CPUS);
			team_run(&team, churn_and_count, INT32_MAX);
		}
		AWAIT(*churned >= round * NR_CPUS);
		child_kill(&child);
	}
	AWAIT(total("processes") == processes);
	CHECK_EQ(total("resident_bytes"), resident);
}
