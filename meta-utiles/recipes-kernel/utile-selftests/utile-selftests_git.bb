# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Tests of the kernel's tiles"
DESCRIPTION = "Programs that test the security module through its system calls. \
               libutile-ptest installs and runs them."
SECTION = "kernel"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://meson.build;endline=1;md5=b2dccaa94b3629a08bfb4f983cad6f89"

CVE_PRODUCT = "utile-selftests"

DEPENDS += "libutile utile-testlib"

PV = "${UTILES_VERSION}"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${THISDIR}:"

SRC_URI = "\
    file://arch \
    file://common \
    file://domains \
    file://meson.build \
    file://meson_options.txt \
    file://support \
    file://tables \
"

S = "${UNPACKDIR}"

require recipes-kernel/linux/utile-uapi.inc

inherit features_check meson pkgconfig

REQUIRED_DISTRO_FEATURES = "utiles"

EXTRA_OEMESON = "-Dptest_dir=${libdir}/libutile/ptest"

FILES:${PN} += "${libdir}/libutile/ptest"
