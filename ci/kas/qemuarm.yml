# SPDX-License-Identifier: MIT
#
# QEMU's virt machine, for runqemu
header:
  version: 19

machine: qemuarm

local_conf_header:
  qemuarm: |
    QB_MEM = "-m 768"
    # The machine adds the formats that runqemu needs.
    IMAGE_FSTYPES = ""
