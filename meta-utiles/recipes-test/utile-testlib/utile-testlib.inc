# SPDX-License-Identifier: MIT
#
# Both recipes give a static library, so no test needs them on a device.

SECTION = "devel"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://meson.build;endline=1;md5=b2dccaa94b3629a08bfb4f983cad6f89"

CVE_PRODUCT = "${BPN}"

PV = "${UTILES_VERSION}"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${THISDIR}:"

SRC_URI = "\
    file://VERSION \
    file://meson.build \
    file://meson_options.txt \
"

S = "${UNPACKDIR}"

inherit features_check meson pkgconfig

REQUIRED_DISTRO_FEATURES = "utiles"
