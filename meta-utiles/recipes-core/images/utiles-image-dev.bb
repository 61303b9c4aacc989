# nooelint: oelint.var.suggestedvar
# SPDX-License-Identifier: MIT

SUMMARY = "utiles-image for a developer's desk"
DESCRIPTION = "utiles-image with the examples and every kernel module. It accepts the \
               development features, such as a login with no password."

require utiles-image.inc

IMAGE_INSTALL += "kernel-modules libutile-examples utiles-example utiles-example-plain"
