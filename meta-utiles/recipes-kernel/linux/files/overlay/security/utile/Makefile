# SPDX-License-Identifier: GPL-2.0-only

obj-$(CONFIG_SECURITY_UTILE) := utile.o

utile-y := account.o cache.o events.o fault.o fs.o guards.o hold.o lsm.o \
	memory.o pages.o prctl.o region.o rights.o space.o sysctl.o tile.o
