# nooelint: oelint.var.suggestedvar
# SPDX-License-Identifier: MIT

SUMMARY = "A console image with tiles"
DESCRIPTION = "A small system with a kernel that enforces tiles, libutile, utilectl and examples."
LICENSE = "MIT"

# Not packagegroup-base: on a Pi it brings Wi-Fi firmware whose licence the user must accept.
IMAGE_INSTALL = "\
    packagegroup-core-boot \
    kernel-modules \
    apache2 \
    libutile \
    libutile-examples \
    utilectl \
    utiles-example \
    utiles-example-plain \
    ${CORE_IMAGE_EXTRA_INSTALL} \
"
IMAGE_LINGUAS = ""

inherit core-image features_check utiles-fleet

REQUIRED_DISTRO_FEATURES = "utiles"
