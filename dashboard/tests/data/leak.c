// SPDX-License-Identifier: MIT
/* Never run. The tests find addresses in it, and lines by their comments. */
#include <string.h>

volatile int sink;
char reply[256];

static inline __attribute__((always_inline)) void peek(void)
{
	__asm__ volatile("in_peek: nop"); /* peek */
}

__attribute__((noinline)) void handle(void)
{
	sink = 1;
	peek(); /* inlined */
	sink = 2;
}

__attribute__((noinline)) void leak(const char *key, size_t size)
{
	memcpy(reply, key, size); /* copy */
	sink = 3;
}

int main(int argc, char **argv)
{
	handle();
	leak(argv[0], (size_t)argc);
	return 0;
}
