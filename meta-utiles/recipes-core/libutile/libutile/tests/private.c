// SPDX-License-Identifier: MIT
#include "private.h"

#define ALTSTACK_SIZE	(128 * KB)
#define PATTERN		0x5ec2e75e
/* r1 to r3 and ip, d0 to d7, and d16 to d31. */
#define DUMP_WORDS	(4 + 16 + 32)

#define STRING(x)	#x
#define EXPANDED(x)	STRING(x)

void *must_call(void *(*fn)(void *), void *arg)
{
	void *result = NULL;

	CHECK_OK(utile_call(fn, arg, 0, &result));
	return result;
}

pthread_t start_private(void *(*fn)(void *), void *arg)
{
	pthread_t thread;

	CHECK_OK(utile_clone_private(&thread, NULL, NULL, 0, fn, arg));
	return thread;
}

bool is_locked(const void *addr)
{
	const struct probe got = probe_read(addr);

	/* A probe jumps out of its handler with no system call. This lets the kernel notice. */
	CHECK_OK(utile_get_option(UTILE_OPT_VIOLATION));
	return got.signal == SIGSEGV && got.code == SEGV_ACCERR;
}

static void *is_locked_here(void *addr)
{
	return is_locked(addr) ? addr : NULL;
}

bool is_private(const void *addr)
{
	/* Not a probe: its handler would find any private stack but its own locked. */
	(void)*(const volatile char *)addr;
	return finish(start_with(0, 0, is_locked_here, (void *)addr));
}

bool on_private_stack(void)
{
	return is_private(__builtin_frame_address(0));
}

void *stack_address(void *unused)
{
	(void)unused;
	return __builtin_frame_address(0);
}

static void *run_body(void *body)
{
	CHECK(on_private_stack());
	((void (*)(void))body)();
	CHECK(on_private_stack());
	return __builtin_frame_address(0);
}

void run_in_call(void (*body)(void))
{
	CHECK(!on_private_stack());
	CHECK(is_locked(must_call(run_body, (void *)body)));
}

void run_in_thread(void (*body)(void))
{
	CHECK(finish(start_private(run_body, (void *)body)));
}

void handle(int sig, void (*handler)(int), int flags)
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	CHECK_OK(sigaction(sig, &action, NULL));
}

void use_altstack(int flags)
{
	const stack_t stack = {
		.ss_sp = mmap(NULL, ALTSTACK_SIZE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		.ss_size = ALTSTACK_SIZE,
		.ss_flags = flags,
	};

	CHECK_OK(stack.ss_sp);
	CHECK_OK(sigaltstack(&stack, NULL));
}

void call_and_dump(void *(*fn)(void *), uint32_t *dump);

__asm__(".pushsection .text\n"
	".syntax unified\n"
	".fpu vfpv3\n"
	".p2align 2\n"
	".globl dirty_registers\n"
	".type dirty_registers, %function\n"
	"dirty_registers:\n"
	"	movw r1, #:lower16:" EXPANDED(PATTERN) "\n"
	"	movt r1, #:upper16:" EXPANDED(PATTERN) "\n"
	"	mov r2, r1\n"
	"	mov r3, r1\n"
	"	mov ip, r1\n"
	"	.irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
	"	vmov d\\n, r1, r1\n"
	"	.endr\n"
	"	bx lr\n"
	".type call_and_dump, %function\n"
	"call_and_dump:\n"
	"	push {r4, lr}\n"
	"	mov r4, r1\n"
	"	blx r0\n"
	"	stmia r4!, {r1-r3, ip}\n"
	"	vstmia r4!, {d0-d7}\n"
	"	vstmia r4!, {d16-d31}\n"
	"	pop {r4, pc}\n"
	".popsection\n");

int dirty_words_after(void *(*fn)(void *))
{
	uint32_t dump[DUMP_WORDS] = { 0 };
	int dirty = 0;

	call_and_dump(fn, dump);
	for (int i = 0; i < DUMP_WORDS; i++)
		dirty += dump[i] == PATTERN;
	return dirty;
}
