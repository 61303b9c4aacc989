// SPDX-License-Identifier: MIT
/* Options of the process. */
#include "call.h"

int utile_set_option(int option, int value)
{
	return call(UTILE_OP_SET_OPTION, option, value, 0);
}

int utile_get_option(int option)
{
	return call(UTILE_OP_GET_OPTION, option, 0, 0);
}

int utile_lockdown(void)
{
	return utile_set_option(UTILE_OPT_LOCKDOWN, 1);
}
