// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"

struct team team;
struct tile bystander;
void *inaccessible;
uint32_t *canary;
int round_number;

atomic_int ids[NR_KINDS][POOL];
_Atomic(unsigned char *) addresses[POOL];
_Thread_local int latest[NR_KINDS];
_Thread_local struct tile latest_mapping;
_Thread_local struct sandbox latest_box;
_Thread_local unsigned char *landing;
_Thread_local struct scratch scratch;

long odd_number(struct member *member)
{
	const unsigned long edges[] = {
		0, 1, 8, PAGE - 1, PAGE, PAGE + 1, MB, INT32_MAX, 1UL << 31, -PAGE, -2UL, -1UL,
		UINT32_MAX, UINT32_MAX + 1UL, LONG_MAX, LONG_MIN,
	};

	return pick(member, 4) ? (long)edges[pick(member, ARRAY_SIZE(edges))] :
				 rand_r(&member->seed);
}

/* Mostly @good, so that calls get past their first checks. */
long number(struct member *member, long good)
{
	return pick(member, 10) ? good : odd_number(member);
}

/* The kernel may write through it, so it never points at the test's own data by chance. */
static long pointer(struct member *member, const void *good)
{
	const void *const bad[] = {
		NULL, inaccessible, bystander.mem, KERNEL_ADDRESS, (void *)0xffff0000, (void *)-1,
	};

	return (long)(pick(member, 10) ? good : bad[pick(member, ARRAY_SIZE(bad))]);
}

unsigned char *some_address(struct member *member)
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

/* For the wide fields of a structure, whose upper bits must not be dropped. */
static uint64_t wide(struct member *member, long value)
{
	return (unsigned long)value | (pick(member, 60) ? 0 : BEYOND_ADDRESSES);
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

uintptr_t some_register(struct member *member)
{
	const void *const places[] = {
		canary + CODE_WORDS, bystander.mem, some_address(member), latest_box.data + KB,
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
		.deadline_ns = pick(member, 10) ? now_ns() + 5 * MILLISECOND : 1,
		.shared = pick(member, 3) ? 0 : some_id(member, TILE),
		.flags = number(member, 0),
	};
	random_registers(member, run);
	REG(run->regs, REG_SYSCALL) = number(member, random_syscall(member));
	REG(run->regs, REG_PC) =
		pick(member, 10) ? (uintptr_t)latest_box.code : some_register(member);
}

static long some_box(struct member *member)
{
	return pick(member, 3) ? latest_box.id : some_id(member, SANDBOX);
}

static uint64_t some_inside(struct member *member)
{
	return wide(member, pick(member, 4) ? (long)latest_box.data : (long)some_register(member));
}

static void choose_rule(struct member *member, struct utile_rule_attr *rule)
{
	static const char *const names[] = {
		"*", "/", "/*", "@", "@a*", "/dev/null", "/dev/../dev//", "/proc/self/root/tmp/*", "a",
	};
	const char *name = names[pick(member, ARRAY_SIZE(names))];

	*rule = (struct utile_rule_attr){ .kind = number(member, pick(member, UTILE_RULE_DEVICE + 1)) };
	if (rule->kind == UTILE_RULE_UNIX || rule->kind == UTILE_RULE_DEVICE) {
		rule->name = wide(member, pointer(member, name));
		rule->length = number(member, (long)strlen(name));
	} else if (rule->kind != UTILE_RULE_SOCKET) {
		rule->address[pick(member, rule->kind == UTILE_RULE_IPV4 ? 5 : 16)] = pick(member, 256);
		rule->length = number(member, pick(member, rule->kind == UTILE_RULE_IPV4 ? 33 : 129));
	}
	if (rule->kind != UTILE_RULE_UNIX || pick(member, 10) == 0) {
		rule->first = number(member, pick(member, 100));
		rule->last = number(member, rule->first + pick(member, 100));
	}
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

void choose_arguments(struct member *member, int op, long args[3])
{
	static const enum kind mappable[] = { TILE, TILE, TILE, TILE, STACK, SANDBOX };

	args[0] = some_id(member, TILE);
	switch (op) {
	case UTILE_OP_VERSION:
	case UTILE_OP_DROP_ALL:
	case UTILE_OP_GET_ALTSTACK:
		args[0] = number(member, 0);
		break;
	case UTILE_OP_CREATE:
	case UTILE_OP_CREATE_TAG:
	case UTILE_OP_CREATE_VIEW:
	case UTILE_OP_CREATE_STACK:
	case UTILE_OP_CREATE_SANDBOX:
	case UTILE_OP_CREATE_HEAP:
		args[0] = pointer(member, NULL);
		break;
	case UTILE_OP_CREATE_COMMON:
		args[0] = pointer(member, NULL);
		args[1] = number(member, pick(member, 2));
		break;
	case UTILE_OP_RELEASE_HEAP:
	case UTILE_OP_ADOPT_HEAP:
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
	case UTILE_OP_DISCARD:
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
	case UTILE_OP_TALLY:
		args[0] = number(member, pick(member, UTILE_TALLY_POLICY_MISSING + 2));
		args[1] = odd_number(member);
		break;
	case UTILE_OP_RESTRICT:
		for (int i = 0; i < LIST_MAX; i++)
			choose_rule(member, &scratch.rules[i]);
		args[0] = pointer(member, scratch.rules);
		args[1] = some_count(member);
		args[2] = number(member, pick(member, 8) | (pick(member, 2) ? 3 : 0));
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
