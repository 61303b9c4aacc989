// SPDX-License-Identifier: MIT
/* Prints each argument and a zero byte. */
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		printf("%s%c", argv[i], 0);
	return 0;
}
