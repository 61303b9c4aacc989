# SPDX-License-Identifier: MIT
#
# The recipes here build one part each of the meson project beside them. Each
# lists only its own files, so that an edit to one part rebuilds only what
# depends on that part. The lab reads those lists too.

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
    file://src/arch \
"

S = "${UNPACKDIR}"

require recipes-kernel/linux/utile-uapi.inc

inherit features_check utiles-meson-ptest

REQUIRED_DISTRO_FEATURES:class-target = "utiles"
