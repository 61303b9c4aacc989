# SPDX-License-Identifier: MIT
#
# Lets root log in on the console with no password. Not for a device in the field.
header:
  version: 19

local_conf_header:
  login: |
    EXTRA_IMAGE_FEATURES += "allow-empty-password allow-root-login empty-root-password"
    ENABLE_UART = "1"
