// SPDX-License-Identifier: MIT
/* The program whose start is measured. */
#include <stdio.h>

int main(void)
{
	return puts("Hello, world") < 0;
}
