// SPDX-License-Identifier: MIT
/* A hardened program that breaks the rules on request. It takes each argument as a step. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
#include <linux/utile.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>
#include <utile.h>

#include "arch.h"
#include "code.h"
#include "sandbox/machine.h"

/* Several times what the kernel keeps. */
#define STORM 1500
#define FILE_MAX 4096

void make_message(void);
void *producer(void *name);
void *a_start_function_with_a_very_long_name(void *name);
void *a_start_function_with_a_very_long_name_and_more_than_a_policy_has_room_for(void *name);
char peek(const volatile char *address);
void fork_at_once(void);

static sem_t ready;
static char *volatile message, *volatile kept;
static const volatile char *volatile local;

__attribute__((noinline)) void make_message(void)
{
	message = malloc(16);
}

__attribute__((noinline)) char peek(const volatile char *address)
{
	return *address;
}

__attribute__((flatten)) void fork_at_once(void)
{
	arch_syscall_raw(SYS_clone, SIGCHLD, 0, 0, 0, 0, 0);
	__builtin_trap();
}

static __attribute__((noreturn)) void serve(const char *name)
{
	const volatile char mine = 0;

	pthread_setname_np(pthread_self(), name);
	make_message();
	kept = malloc(48);
	local = &mine;
	sem_post(&ready);
	for (;;)
		pause();
}

void *producer(void *name)
{
	serve(name);
}

void *a_start_function_with_a_very_long_name(void *name)
{
	(void)name;
	serve("long");
}

void *a_start_function_with_a_very_long_name_and_more_than_a_policy_has_room_for(void *name)
{
	(void)name;
	serve("longer");
}

static void start(void *(*function)(void *), const char *name)
{
	pthread_t thread;

	if (sem_init(&ready, 0, 0) || pthread_create(&thread, NULL, function, (void *)name) ||
	    sem_wait(&ready))
		errx(1, "cannot start a thread");
}

static void read_locked_tile(const char *name, int times)
{
	int id = utile_create_named(name);
	const char *page = utile_mmap(id, NULL, 4096, PROT_READ | PROT_WRITE);

	if (page == MAP_FAILED)
		err(1, "cannot make a tile");
	while (times--) {
		utile_unlock(id);
		utile_lock(id);
		peek(page);
	}
}

static void read_into(const char *path, void *memory)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || read(fd, memory, FILE_MAX) <= 0)
		err(1, "%s", path);
	close(fd);
}

static int operate(unsigned long op, unsigned long a, uintptr_t b, unsigned long c)
{
	const int result = prctl(PR_UTILE, op, a, b, c);

	if (result < 0)
		err(1, "operation %lu", op);
	return result;
}

/* Leaves a sandbox that has read the program's memory, and then tried to exec. */
static void break_out(const char *name)
{
	static const uint32_t code[] = CODE_LOAD_THEN_CALL;
	const int id = operate(UTILE_OP_CREATE_SANDBOX, (uintptr_t)name, 0, 0);
	struct utile_map_attr map = { .len = 4096, .prot = PROT_READ | PROT_WRITE };
	struct utile_copy_attr copy = { .outside = (uintptr_t)code, .len = sizeof(code) };
	struct utile_run_attr run = { 0 };

	REG_ARGS(&run.regs)[0] = (uintptr_t)&ready;
	REG_SYSCALL(&run.regs) = SYS_execve;
	operate(UTILE_OP_MAP, id, (uintptr_t)&map, sizeof(map));
	copy.inside = map.addr;
	operate(UTILE_OP_COPY_IN, id, (uintptr_t)&copy, sizeof(copy));
	map.prot = PROT_READ | PROT_EXEC;
	operate(UTILE_OP_PROTECT_PAGES, id, (uintptr_t)&map, sizeof(map));
	for (size_t offset = 0; offset < sizeof(code); offset += sizeof(*code)) {
		REG_PC(&run.regs) = map.addr + offset;
		operate(UTILE_OP_RUN, id, (uintptr_t)&run, sizeof(run));
	}
	operate(UTILE_OP_REPORT, id, SYS_execve, REG_PC(&run.regs));
}

/* Leaves a gate whose function has tried to fork. */
static void misbehave_in_gate(const char *name)
{
	const int id = utile_create_named(name);
	const char *page = utile_mmap(id, NULL, 4096, PROT_READ | PROT_WRITE);
	const struct utile_gate_attr gate = {
		.entry = (uintptr_t)fork_at_once,
		.exit = (uintptr_t)fork_at_once,
		.stack = (uintptr_t)page + 2048,
		.tls = (uintptr_t)page + 2048,
		.nr_stacks = 1,
	};

	operate(UTILE_OP_SEAL, id, (uintptr_t)&gate, sizeof(gate));
	if (prctl(PR_UTILE, UTILE_OP_CALL, id, 0UL, 0UL) != -1 || errno != ENOSYS)
		errx(1, "the gate's call was not ended");
}

/* Sends nothing, so it needs no server. */
static void aim(const char *host)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(9) };

	if (!inet_aton(host, &address.sin_addr) ||
	    connect(socket(AF_INET, SOCK_DGRAM, 0), (void *)&address, sizeof(address)))
		err(1, "connect");
}

static void talk_to_self(const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const int fd = socket(AF_UNIX, SOCK_DGRAM, 0);

	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "%s", name);
	if (bind(fd, (void *)&address, sizeof(address)) ||
	    connect(fd, (void *)&address, sizeof(address)))
		err(1, "connect");
}

static void take(const char *step)
{
	const char *value = strchr(step, '=') ? strchr(step, '=') + 1 : "";

	if (!strncmp(step, "thread=", 7)) {
		start(producer, value);
	} else if (!strcmp(step, "long")) {
		start(a_start_function_with_a_very_long_name, NULL);
	} else if (!strcmp(step, "longer")) {
		start(a_start_function_with_a_very_long_name_and_more_than_a_policy_has_room_for, NULL);
	} else if (!strcmp(step, "heap")) {
		peek(message);
	} else if (!strcmp(step, "kept")) {
		peek(kept);
	} else if (!strcmp(step, "stack")) {
		peek(local);
	} else if (!strncmp(step, "tile=", 5)) {
		read_locked_tile(value, 1);
	} else if (!strncmp(step, "create=", 7)) {
		utile_create_named(value);
	} else if (!strncmp(step, "load=", 5)) {
		message = malloc(FILE_MAX);
		read_into(value, message);
	} else if (!strncmp(step, "hide=", 5)) {
		read_into(value, utile_mmap(utile_create(), NULL, FILE_MAX, PROT_READ | PROT_WRITE));
	} else if (!strncmp(step, "open=", 5)) {
		if (!dlopen(value, RTLD_NOW))
			errx(1, "%s", dlerror());
	} else if (!strcmp(step, "apply")) {
		/* As libcrypto does. */
		((void *(*)(void))dlsym(dlopen("libutile-policy.so.0", RTLD_NOW), "utile_policy_apply"))();
	} else if (!strncmp(step, "tally=", 6)) {
		utile_tally(*value - '0', 1);
	} else if (!strncmp(step, "sandbox=", 8)) {
		break_out(value);
	} else if (!strncmp(step, "gate=", 5)) {
		misbehave_in_gate(value);
	} else if (!strncmp(step, "aim=", 4)) {
		aim(value);
	} else if (!strncmp(step, "unix=", 5)) {
		talk_to_self(value);
	} else if (!strcmp(step, "ioctl")) {
		if (ioctl(open("/dev/urandom", O_RDONLY), RNDGETENTCNT, &(int){ 0 }))
			err(1, "ioctl");
	} else if (!strncmp(step, "become=", 7)) {
		execl(value, value, "aim=127.0.0.7", NULL);
		err(1, "%s", value);
	} else if (!strcmp(step, "storm")) {
		read_locked_tile("storm", STORM);
	} else if (!strcmp(step, "unwatched-storm")) {
		kill(getppid(), SIGSTOP);
		read_locked_tile("storm", STORM);
		kill(getppid(), SIGCONT);
	} else if (!strcmp(step, "daemon")) {
		if (daemon(1, 1))
			err(1, "daemon");
	} else if (!strcmp(step, "wait")) {
		fputs("waiting\n", stderr);
		getchar();
	} else if (!strcmp(step, "print")) {
		puts("the program's output");
	} else {
		errx(1, "unknown step");
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		take(argv[i]);
	return 0;
}
