# SPDX-License-Identifier: MIT
#
# Builds the development image, where root logs in with no password. Not for a device in the field.
header:
  version: 19

target: utiles-image-dev

local_conf_header:
  login: |
    EXTRA_IMAGE_FEATURES += "allow-empty-password allow-root-login empty-root-password"
    ENABLE_UART = "1"
