# SPDX-License-Identifier: MIT
#
# Raspberry Pi 2 Model B
header:
  version: 19

machine: raspberrypi2
