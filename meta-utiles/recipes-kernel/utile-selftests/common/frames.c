// SPDX-License-Identifier: MIT
/* Only the kernel's own signal frame reopens tiles, and none gives away a private stack. */
#include <setjmp.h>
#include <string.h>

#include "support/gate.h"
#include "support/handler.h"
#include "support/policy.h"

/* The secrets of registers_to_raise(): in all core registers but four, and two per SIMD word. */
#define CORE_SECRETS (NR_CORE - 4)
#define SIMD_SECRETS (2 * NR_SIMD)

struct frame {
	siginfo_t info;
	ucontext_t context;
};

static struct tile tile, stack;
static struct registers registers;
static unsigned char *alternate;
static struct frame copy;
static int victim;

static void raise_with_secrets(void)
{
	registers = registers_to_raise(SIGUSR1);
	syscall_with(&registers);
}

static void change_nothing(void)
{
}

/* The handler unlocks a tile too, so that neither state can be the one that is left. */
static void (*change_frame)(void);
static struct tile handlers_tile;

static void unlock_and_change(void)
{
	tile_unlock(handlers_tile);
	change_frame();
}

static void check_change_locks_all(int flags, void (*change)(void))
{
	tile = tile_with_secret();
	handlers_tile = tile_with_secret();
	handle_with(SIGUSR1, flags, unlock_and_change);
	change_frame = change_nothing;
	raise_with_secrets();
	CHECK_READS(tile);

	change_frame = change;
	raise_with_secrets();
	CHECK_NO_READ(tile.mem);
	CHECK_NO_READ(handlers_tile.mem);
}

static void change_core_register(void)
{
	*context_core(handler_context, victim) = ~0UL;
}

TEST(changed_core_register)
{
	for (victim = 0; victim < NR_CORE; victim++) {
		test_context("register %d", victim);
		check_change_locks_all(SA_SIGINFO, change_core_register);
		CHECK_EQ(registers.core[victim], ~0UL);
	}
}

static void change_sp(void)
{
	CONTEXT_SP(handler_context) -= STACK_ALIGN;
}

TEST(changed_sp)
{
	check_change_locks_all(SA_SIGINFO, change_sp);
}

static void change_pc(void)
{
	CONTEXT_PC(handler_context) += 4;
}

TEST(changed_pc)
{
	check_change_locks_all(SA_SIGINFO, change_pc);
}

static void change_flags(void)
{
	CONTEXT_FLAGS(handler_context) ^= CARRY_FLAG;
}

TEST(changed_flags)
{
	check_change_locks_all(SA_SIGINFO, change_flags);
}

static void change_simd_register(void)
{
	context_simd(handler_context)[victim] ^= 1ULL << (2 * victim % 64);
}

TEST(changed_simd_register)
{
	for (victim = 0; victim < NR_SIMD; victim++) {
		test_context("word %d", victim);
		check_change_locks_all(SA_SIGINFO, change_simd_register);
		CHECK(registers.simd[victim] != registers_to_raise(SIGUSR1).simd[victim]);
	}
}

static void change_simd_flags(void)
{
	*context_simd_flags(handler_context) ^= SIMD_FLAG;
}

TEST(changed_simd_flags)
{
	check_change_locks_all(SA_SIGINFO, change_simd_flags);
}

/* Without SA_SIGINFO a handler is not told where its frame is, but it can look. */
static void change_register_in_plain_frame(void)
{
	unsigned long *word = (unsigned long *)(alternate + STACK_SIZE) - 1;

	while (*word != registers.core[4])
		word--;
	*word = 0;
}

TEST(changed_register_in_a_frame_without_siginfo)
{
	alternate = map_ordinary(STACK_SIZE);
	set_alternate_stack(alternate);
	check_change_locks_all(SA_ONSTACK, change_register_in_plain_frame);
	CHECK_EQ(registers.core[4], 0);
}

static void nest_a_changed_frame(void)
{
	tile_unlock(tile);
	handle_with(SIGUSR1, SA_SIGINFO, change_frame);
	raise_with_secrets();
	CHECK_EQ(is_unlocked(tile.id), change_frame == change_nothing);
}

TEST(changed_inner_frame_locks_for_the_outer_code_too)
{
	tile = tile_with_secret();
	change_frame = change_nothing;
	in_handler(SIGUSR2, SA_SIGINFO, nest_a_changed_frame);
	CHECK_READS(tile);
	change_frame = change_pc;
	in_handler(SIGUSR2, SA_SIGINFO, nest_a_changed_frame);
	CHECK_NO_READ(tile.mem);
}

static void preempt(void)
{
	victim = 4;
	change_core_register();
	change_sp();
	change_pc();
}

/* Returns whether the handler's changes took effect. */
static bool is_preempted(void)
{
	handle_with(SIGURG, SA_SIGINFO, preempt);
	registers = registers_to_raise(SIGURG);
	syscall_with(&registers);
	return registers.core[4] != registers_to_raise(SIGURG).core[4];
}

TEST(preemption_waits_until_tiles_are_locked)
{
	tile = tile_with_secret();
	CHECK(!is_preempted());
	CHECK_READS(tile);

	tile_lock(tile);
	CHECK(is_preempted());
	CHECK_NO_READ(tile.mem);
}

static void check_is_preempted(void)
{
	CHECK(is_preempted());
}

TEST(private_stack_does_not_put_off_preemption)
{
	run_on(stack_new(STACK_SIZE), check_is_preempted);
}

static void block_another_signal(void)
{
	sigaddset(&handler_context->uc_sigmask, SIGUSR2);
}

TEST(signal_mask_is_not_a_register)
{
	tile = tile_with_secret();
	in_handler(SIGUSR1, SA_SIGINFO, block_another_signal);
	CHECK_READS(tile);
}

static void unblock_outer_signal(void)
{
	CHECK_OK(sigdelset(&handler_context->uc_sigmask, SIGUSR1));
}

static void return_to_a_changed_mask(void)
{
	in_handler(SIGUSR2, SA_SIGINFO, unblock_outer_signal);
	CHECK_NO_READ(tile.mem);
}

TEST(changed_mask_does_not_end_the_outer_handler)
{
	tile = tile_with_secret();
	in_handler(SIGUSR1, SA_SIGINFO, return_to_a_changed_mask);
	CHECK_READS(tile);
}

static void move_the_alternate_stack(void)
{
	handler_context->uc_stack = (stack_t){ .ss_sp = alternate, .ss_size = STACK_SIZE };
}

static bool frame_moves_the_alternate_stack(void *to)
{
	stack_t now;

	alternate = to;
	in_handler(SIGUSR1, SA_SIGINFO, move_the_alternate_stack);
	CHECK_OK(sigaltstack(NULL, &now));
	return now.ss_sp == to;
}

TEST(changed_uc_stack_does_not_send_the_next_frame_into_a_tile)
{
	CHECK(frame_moves_the_alternate_stack(map_ordinary(STACK_SIZE)));
	tile = tile_new(STACK_SIZE, PROT_RW);
	tile_fill(tile);
	CHECK(!frame_moves_the_alternate_stack(tile.mem));
	in_handler(SIGUSR1, SA_SIGINFO | SA_ONSTACK, change_nothing);
	CHECK(tile_is_intact(tile));
}

static void return_through_own_frame(void)
{
	return_through(handler_info);
}

static void return_through_a_copy(void)
{
	struct frame deeper = *(struct frame *)handler_info;

	return_through(&deeper);
}

TEST(exact_copy_of_the_frame)
{
	tile = tile_with_secret();
	in_handler(SIGUSR1, SA_SIGINFO, return_through_own_frame);
	CHECK_READS(tile);
	check_change_locks_all(SA_SIGINFO, return_through_a_copy);
}

static struct frame *original;

static void keep_a_copy(void)
{
	original = (struct frame *)handler_info;
	copy = *original;
}

/* Takes a signal, calls @between and goes back to where the signal came, through @frame. */
static void return_twice(void (*between)(void), struct frame **frame)
{
	static volatile int returns;

	tile = tile_with_secret();
	set_alternate_stack(map_ordinary(STACK_SIZE));
	handle_with(SIGUSR1, SA_SIGINFO | SA_ONSTACK, keep_a_copy);
	registers = registers_to_raise(SIGUSR1);
	syscall_with(&registers);
	if (++returns == 1) {
		CHECK_READS(tile);
		between();
		**frame = copy;
		return_through(*frame);
	}
	CHECK_NO_READ(tile.mem);
	tile_unlock(tile);
	CHECK_READS(tile);
}

static void lock_the_tile(void)
{
	tile_lock(tile);
}

TEST(replayed_frame_unlocks_nothing)
{
	return_twice(lock_the_tile, &original);
}

TEST(made_up_frame_unlocks_nothing)
{
	struct frame *elsewhere = (struct frame *)map_ordinary(sizeof(*elsewhere));

	return_twice(lock_the_tile, &elsewhere);
}

TEST(made_up_frame_locks_what_was_unlocked)
{
	struct frame *elsewhere = (struct frame *)map_ordinary(sizeof(*elsewhere));

	return_twice(change_nothing, &elsewhere);
}

static sigjmp_buf target;

static void keep_a_copy_and_jump(void)
{
	keep_a_copy();
	siglongjmp(target, 1);
}

TEST(frame_that_was_left_by_a_jump_unlocks_nothing)
{
	tile = tile_with_secret();
	set_alternate_stack(map_ordinary(STACK_SIZE));
	handle_with(SIGUSR1, SA_SIGINFO | SA_ONSTACK, keep_a_copy_and_jump);
	registers = registers_to_raise(SIGUSR1);
	if (sigsetjmp(target, 1)) {
		CHECK_READS(tile);
		tile_lock(tile);
		return_through(original);
	}
	syscall_with(&registers);
	CHECK_NO_READ(tile.mem);
}

static void change_a_frame_on_the_stack(void)
{
	victim = 4;
	check_change_locks_all(SA_SIGINFO, change_core_register);
	CHECK(is_unlocked(stack.id));
}

TEST(changed_frame_leaves_only_its_own_stack_unlocked)
{
	const struct tile other = stack_new(STACK_SIZE);

	stack = stack_new(STACK_SIZE);
	run_on(stack, change_a_frame_on_the_stack);
	CHECK_NO_READ(other.mem);
}

static void set_up_stacks(void)
{
	tile = tile_with_secret();
	stack = stack_new(STACK_SIZE);
	alternate = map_ordinary(STACK_SIZE);
	set_alternate_stack(alternate);
}

/* Raises SIGUSR1 on the ordinary stack, and then on the private one. */
static void compare_secrets(const void *mem, size_t len, int at_least)
{
	raise_with_secrets();
	CHECK_GE(count_secrets(mem, len), at_least);
	memset(alternate, 0, STACK_SIZE);
	run_on(stack, raise_with_secrets);
	CHECK_EQ(count_secrets(mem, len), 0);
}

TEST(registers_are_not_in_the_frame)
{
	set_up_stacks();
	handle_with(SIGUSR1, SA_SIGINFO | SA_ONSTACK, change_nothing);
	compare_secrets(alternate, STACK_SIZE, CORE_SECRETS + SIMD_SECRETS);
}

TEST(registers_are_not_in_a_frame_without_siginfo)
{
	set_up_stacks();
	handle_with(SIGUSR1, SA_ONSTACK, change_nothing);
	compare_secrets(alternate, STACK_SIZE, CORE_SECRETS + SIMD_SECRETS);
}

TEST(handler_does_not_start_with_the_core_registers)
{
	set_up_stacks();
	set_handler(SIGUSR1, SA_SIGINFO | SA_ONSTACK, record_registers);
	compare_secrets(recorded_registers.core, sizeof(recorded_registers.core), CORE_SECRETS - 2);
}

TEST(handler_does_not_start_with_the_simd_registers)
{
	set_up_stacks();
	set_handler(SIGUSR1, SA_SIGINFO | SA_ONSTACK, record_registers);
	compare_secrets(recorded_registers.simd, sizeof(recorded_registers.simd), SIMD_SECRETS);
}

static void check_stack_is_locked(void)
{
	keep_a_copy();
	CHECK_NO_READ(stack.mem + stack.len - 1);
}

TEST(handler_sees_sp_and_pc_but_not_the_stack)
{
	set_up_stacks();
	handle_with(SIGUSR1, SA_SIGINFO | SA_ONSTACK, check_stack_is_locked);
	raise_with_secrets();
	const unsigned long pc = CONTEXT_PC(&copy.context);

	run_on(stack, raise_with_secrets);
	CHECK_EQ(CONTEXT_PC(&copy.context), pc);
	CHECK_LT(CONTEXT_SP(&copy.context) - (uintptr_t)stack.mem, stack.len);
	CHECK_ALLOWED(probe_read(stack.mem + stack.len - 1));
}

static void check_registers_are_back(void)
{
	struct registers expected = registers_to_raise(SIGUSR1);

	expected.core[0] = 0;
	CHECK_EQ(memcmp(registers.core, expected.core, sizeof(expected.core)), 0);
	CHECK_EQ(memcmp(registers.simd, expected.simd, sizeof(expected.simd)), 0);
	CHECK_READS(tile);
}

static void change_everything(void)
{
	for (victim = 0; victim < NR_CORE; victim++)
		change_core_register();
	memset(context_simd(handler_context), 0xff, sizeof(registers.simd));
	CONTEXT_SP(handler_context) = 0;
	CONTEXT_PC(handler_context) = 0;
}

TEST(changes_to_hidden_registers_are_ignored)
{
	set_up_stacks();
	handle_with(SIGUSR1, SA_SIGINFO | SA_ONSTACK, change_everything);
	run_on(stack, raise_with_secrets);
	check_registers_are_back();
}

TEST(hidden_registers_come_back_from_a_frame_without_siginfo)
{
	set_up_stacks();
	handle_with(SIGUSR1, SA_ONSTACK, change_nothing);
	run_on(stack, raise_with_secrets);
	check_registers_are_back();
}

/* A frame that cannot be written turns the signal into a SIGSEGV, here on the private stack. */
TEST(hidden_registers_come_back_if_delivery_fails)
{
	set_up_stacks();
	CHECK_OK(mprotect(alternate, STACK_SIZE, PROT_NONE));
	handle_with(SIGUSR1, SA_SIGINFO | SA_ONSTACK, change_nothing);
	handle_with(SIGSEGV, SA_SIGINFO, keep_a_copy);
	run_on(stack, raise_with_secrets);
	CHECK_EQ(copy.info.si_signo, SIGSEGV);
	check_registers_are_back();
}

static void take_another_signal(void)
{
	in_handler(SIGUSR2, SA_SIGINFO | SA_ONSTACK, check_stack_is_locked);
}

TEST(hidden_registers_outlast_a_nested_handler)
{
	set_up_stacks();
	handle_with(SIGUSR1, SA_SIGINFO | SA_ONSTACK, take_another_signal);
	run_on(stack, raise_with_secrets);
	check_registers_are_back();
	CHECK_EQ(count_secrets(alternate, STACK_SIZE), 0);
}

static void jump_back_to_the_stack(void)
{
	if (sigsetjmp(target, 0) == 0) {
		in_handler(SIGUSR1, SA_SIGINFO | SA_ONSTACK, keep_a_copy_and_jump);
		FAIL("the handler returned");
	}
	CHECK_READS(tile);
}

TEST(jump_from_an_alternate_stack_back_to_a_private_one)
{
	set_up_stacks();
	run_on(stack, jump_back_to_the_stack);
}

/* The second frame lies where the first did, and by then the thread has no right on anything. */
TEST(later_return_does_not_get_the_registers_of_a_handler_that_jumped)
{
	stack = stack_new(STACK_SIZE);
	set_alternate_stack(map_ordinary(STACK_SIZE));
	handle_with(SIGUSR1, SA_SIGINFO | SA_ONSTACK, keep_a_copy_and_jump);
	if (sigsetjmp(target, 1) == 0) {
		run_on(stack, raise_with_secrets);
		FAIL("the first signal has returned");
	}
	CHECK_OK(TILE_OP(KILL, stack.id));
	in_handler(SIGUSR1, SA_SIGINFO | SA_ONSTACK, change_nothing);
	CHECK((struct frame *)handler_info == original);
}

static void check_only_own_stack_is_open(void)
{
	CHECK_LT((uintptr_t)handler_info - (uintptr_t)stack.mem, stack.len);
	CHECK_NO_READ(tile.mem);
	keep_a_copy();
}

TEST(handler_on_a_private_stack_has_that_one_unlocked)
{
	stack = stack_new(STACK_SIZE);
	tile = stack_new(STACK_SIZE);
	handle_with(SIGUSR1, SA_SIGINFO, check_only_own_stack_is_open);
	run_on(stack, raise_with_secrets);
	CHECK_GE(count_secrets(&copy, sizeof(copy)), CORE_SECRETS + SIMD_SECRETS);
	CHECK_ALLOWED(probe_read(tile.mem));
}

TEST(stack_that_a_handler_ran_on_is_locked_for_the_next)
{
	set_up_stacks();
	handle_with(SIGUSR1, SA_SIGINFO, check_only_own_stack_is_open);
	run_on(stack, raise_with_secrets);
	in_handler(SIGUSR1, SA_SIGINFO, check_stack_is_locked);
}

TEST(alternate_stack_may_be_private)
{
	stack = stack_new(STACK_SIZE);
	tile = tile_with_secret();
	set_alternate_stack(stack.mem);
	in_handler(SIGUSR1, SA_SIGINFO | SA_ONSTACK, check_only_own_stack_is_open);
	CHECK(original);
	CHECK_READS(tile);
}

static uintptr_t last_fault;

static void note_last_fault(void)
{
	last_fault = handler_context->uc_mcontext.fault_address;
}

/* The address may depend on the gate's secret. */
TEST(fault_of_a_gate_is_not_in_the_next_frame)
{
	const struct tile gate = tile_new(PAGE, PROT_RW);
	unsigned char *hole = map_ordinary(PAGE);

	CHECK_OK(mprotect(hole, PAGE, PROT_NONE));
	CHECK_NO_READ(hole);
	in_handler(SIGUSR1, SA_SIGINFO, note_last_fault);
	CHECK_EQ(last_fault, (uintptr_t)hole);

	CHECK_OK(gate_seal(gate.id, gate.mem));
	CHECK_ERRNO(gate_errand(gate.id, ERRAND(load, hole + 1)), EFAULT);
	in_handler(SIGUSR1, SA_SIGINFO, note_last_fault);
	CHECK_EQ(last_fault, 0);
}
