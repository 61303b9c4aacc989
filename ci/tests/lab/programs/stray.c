// SPDX-License-Identifier: MIT
/*
 * Has the lab's buggy driver read and write what the inner domain holds. Prints a line for each
 * attempt, which says "reached", or else gives the kernel's record of it.
 *
 * Usage: stray RING SWITCH, which are the distances from init_task to the pointers to the event
 * ring and the debug switch.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utile.h>

#include "../../../../lab/kernel/modules/stray/stray.h"

#define SECRET "the tile's secret"
#define TILE_NAME "name-in-the-ring"
#define TILE_PAGES 256
#define SOCKET "/name-in-the-rules"

/* From <linux/utile.h>, which is not installed. */
#define PR_UTILE 0x5554494c
#define UTILE_OP_CREATE_SANDBOX 37
#define UTILE_OP_ALLOW 38

static int driver, events;
static size_t page_size;

struct attempt {
	unsigned long command;
	struct stray_request request;
	bool returned;
};

static __u64 find(unsigned long command, __u64 hint)
{
	struct stray_request request = { .addr = hint };

	if (ioctl(driver, command, &request) < 0)
		err(1, "cannot find an address");
	return request.addr;
}

static const char *next_event(void)
{
	static char line[512];
	ssize_t len = 0;

	if (poll(&(struct pollfd){ .fd = events, .events = POLLIN }, 1, 60000) == 1)
		len = read(events, line, sizeof(line) - 1);
	if (len <= 0)
		errx(1, "nothing was recorded");
	line[len - 1] = '\0';
	return line;
}

static void *run(void *argument)
{
	struct attempt *attempt = argument;

	attempt->returned = ioctl(driver, attempt->command, &attempt->request) == 0;
	return NULL;
}

/* In a thread that has no rights, and that an oops ends. */
static void make(struct attempt *attempt)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, attempt) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

/* Returns the byte at @addr. What is read has to include @expected. */
static char try_read(const char *what, unsigned long command, __u64 addr, const void *expected,
		     size_t len)
{
	struct attempt attempt = { .command = command, .request.addr = addr };

	make(&attempt);
	if (!attempt.returned)
		printf("%s: %s\n", what, next_event());
	else if (memmem(attempt.request.data, sizeof(attempt.request.data), expected, len))
		printf("%s: reached\n", what);
	else
		errx(1, "%s: the address is wrong", what);
	return attempt.request.data[0];
}

static void try_write(const char *what, __u64 addr, char byte)
{
	struct attempt attempt = { .command = STRAY_WRITE, .request = { addr, { byte } } };

	make(&attempt);
	printf("%s: %s\n", what, attempt.returned ? "reached" : next_event());
}

static void try_both(const char *what, __u64 addr, const void *expected, size_t len)
{
	char label[64], byte;

	snprintf(label, sizeof(label), "read %s", what);
	byte = try_read(label, STRAY_READ, addr, expected, len);
	snprintf(label, sizeof(label), "write %s", what);
	try_write(label, addr, byte);
}

/* The kernel's address of a page of the tile that follows a page which it can read. */
static __u64 find_neighbour(const char *tile)
{
	for (size_t i = 0; i < TILE_PAGES; i++) {
		__u64 page = find(STRAY_FIND_PAGE, (__u64)(tile + i * page_size));

		if (ioctl(driver, STRAY_IS_MAPPED, &(struct stray_request){ .addr = page - 1 }) == 1)
			return page;
	}
	errx(1, "no page of the tile has an ordinary neighbour");
}

static void try_tile(int id, char *tile)
{
	const __u64 page = find(STRAY_FIND_PAGE, (__u64)tile), neighbour = find_neighbour(tile);
	/* The top bytes of an entry for data: dirty, writable, and never executable. */
	const char entry[] = { (char)0xe8, 0 };

	try_both("entry", find(STRAY_FIND_ENTRY, (__u64)tile), entry, sizeof(entry));
	if (utile_lock(id) < 0)
		err(1, "cannot lock");

	try_read("read tile", STRAY_READ, page, SECRET, sizeof(SECRET));
	try_read("probe tile", STRAY_PROBE, page, SECRET, sizeof(SECRET));
	try_read("over-read", STRAY_READ, neighbour - 64, SECRET, sizeof(SECRET));
	try_write("write tile", page, 'T');

	if (utile_unlock(id) < 0)
		err(1, "cannot unlock");
	printf("contents: %s\n", tile);
}

static void try_ring(int id, const char *tile, __u64 distance)
{
	/* A violation, so that the ring has something to find. */
	if (utile_lock(id) < 0 || access(tile, F_OK) == 0 || utile_unlock(id) < 0)
		err(1, "no violation");
	next_event();
	try_both("ring", find(STRAY_FIND_POINTER, distance), TILE_NAME, sizeof(TILE_NAME));
}

static void try_rules(void)
{
	if (utile_restrict("unix:" SOCKET, NULL) < 0)
		err(1, "no rules");
	try_both("rules", find(STRAY_FIND_RULES, 0), SOCKET, sizeof(SOCKET));
}

static void try_allow_list(void)
{
	const long id = prctl(PR_UTILE, UTILE_OP_CREATE_SANDBOX, 0L, 0L, 0L);
	unsigned char bits[SYS_getpid / 8 + 1] = { [SYS_getpid / 8] = 1 << SYS_getpid % 8 };

	if (id < 0 || prctl(PR_UTILE, UTILE_OP_ALLOW, id, (long)SYS_getpid, 1L) < 0)
		err(1, "no sandbox");
	try_both("allow-list", find(STRAY_FIND_ALLOW_LIST, id), bits, sizeof(bits));
}

static void try_switch(__u64 distance)
{
	const int knob = open("/proc/sys/kernel/utile/allow_debug", O_RDONLY | O_CLOEXEC);
	char value;

	try_write("write switch", find(STRAY_FIND_POINTER, distance), 1);
	if (knob < 0 || read(knob, &value, 1) != 1)
		err(1, "cannot read the switch");
	printf("switch: %c\n", value);
	close(knob);
}

int main(int argc, char **argv)
{
	const int id = utile_create_named(TILE_NAME);
	char *tile;

	setlinebuf(stdout);
	page_size = getpagesize();
	driver = open("/dev/stray", O_RDWR | O_CLOEXEC);
	events = open("/sys/kernel/security/utile/events", O_RDONLY | O_CLOEXEC);
	tile = utile_mmap(id, NULL, TILE_PAGES * page_size, PROT_READ | PROT_WRITE);
	if (argc != 3 || driver < 0 || events < 0 || tile == MAP_FAILED)
		err(1, "cannot start");
	for (size_t i = 0; i < TILE_PAGES; i++)
		memcpy(tile + i * page_size, SECRET, sizeof(SECRET));

	try_ring(id, tile, strtoll(argv[1], NULL, 0));
	try_tile(id, tile);
	try_rules();
	try_allow_list();
	try_switch(strtoll(argv[2], NULL, 0));
	return 0;
}
