// SPDX-License-Identifier: MIT
/* Reads a tile, locks it and reads it again. */
#include <err.h>
#include <stdio.h>

#include <utile.h>

int main(void)
{
	int tile = utile_create();
	volatile char *secret = tile < 0 ? NULL : utile_malloc(tile, 1);

	if (!secret)
		err(1, "no tile");
	*secret = 'x';
	printf("unlocked: %c\n", *secret);
	if (fflush(stdout) || utile_lock(tile) < 0)
		err(1, "cannot lock");
	printf("locked: %c\n", *secret);
	return 0;
}
