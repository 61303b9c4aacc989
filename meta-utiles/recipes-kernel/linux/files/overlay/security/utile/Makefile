# SPDX-License-Identifier: GPL-2.0-only
#
# Each folder is a layer, and uses only those after it:
#
#   interface/	prctl, securityfs and the LSM's hooks
#   monitor/	which destinations and devices a process may reach
#   policy/	who may do what, over the life of a tile, a thread and a process
#   events/	the record of violations
#   memory/	regions and pages
#   domains/	ARMv7's back end, or
#   tables/	arm64's. The other layers know either only by backend.h.
#   core/	the structures, and how they are found and paid for

obj-$(CONFIG_SECURITY_UTILE) := utile.o

backend-$(CONFIG_ARM) := domains
backend-$(CONFIG_ARM64) := tables
ccflags-y := -I$(src) -I$(src)/$(backend-y)

utile-y += $(addprefix interface/, fs.o listing.o lsm.o prctl.o \
	programs.o reader.o)
utile-y += $(addprefix monitor/, check.o devices.o draft.o rules.o sets.o \
	sockets.o)
utile-y += $(addprefix policy/, call.o caps.o clone.o common.o copy.o \
	debug.o fault.o flush.o fork.o gate.o grant.o guards.o heap.o hold.o \
	label.o lock.o lockdown.o map.o mman.o note.o options.o pass.o revoke.o \
	rights.o sandbox.o seal.o signal.o space.o stack.o syscalls.o \
	thread.o tile.o view.o violation.o)
utile-y += $(addprefix events/, buildid.o caller.o events.o field.o site.o)
utile-$(CONFIG_SECURITY_UTILE_INNER) += events/stray.o
utile-y += $(addprefix memory/, contents.o pages.o place.o region.o)
utile-$(CONFIG_ARM) += $(addprefix domains/, cache.o entries.o mode.o \
	pack.o region.o slots.o)
utile-$(CONFIG_ARM64) += $(addprefix tables/, alloc.o entries.o open.o region.o)
utile-y += $(addprefix core/, account.o region.o sysctl.o thread.o vma.o)
