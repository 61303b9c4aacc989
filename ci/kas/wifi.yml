# SPDX-License-Identifier: MIT
#
# Adds Wi-Fi. By using this file you accept the licence of the radio's firmware: read
# layers/meta-raspberrypi/docs/ipcompliance.md first.
header:
  version: 19

local_conf_header:
  wifi: |
    LICENSE_FLAGS_ACCEPTED += "synaptics-killswitch"
    CORE_IMAGE_EXTRA_INSTALL += "packagegroup-utiles-wifi"
