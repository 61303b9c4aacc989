// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

MODULE_DESCRIPTION("Does nothing, for the tests of module signatures");
MODULE_LICENSE("GPL");
