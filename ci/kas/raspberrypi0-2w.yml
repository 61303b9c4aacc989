# SPDX-License-Identifier: MIT
#
# Raspberry Pi Zero 2 W
header:
  version: 19

machine: raspberrypi0-2w
