# SPDX-License-Identifier: MIT
#
# QEMU's virt machine, for runqemu
header:
  version: 19

machine: qemuarm

local_conf_header:
  qemuarm: |
    QB_MEM = "-m 768"
