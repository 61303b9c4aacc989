# SPDX-License-Identifier: MIT
#
# Raspberry Pi Compute Module 3
header:
  version: 19

machine: raspberrypi-cm3
