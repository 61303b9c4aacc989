# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Benchmarks of tiles, and of other ways to hold a key"
DESCRIPTION = "One command that times tiles and gates on a board, beside libsodium's guarded \
               memory, OpenSSL's secure heap and SoftHSM, and shows which leaks each stops."
SECTION = "benchmark"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://meson.build;endline=1;md5=b2dccaa94b3629a08bfb4f983cad6f89"

CVE_PRODUCT = "utiles-bench"

DEPENDS = "libsodium libutile openssl p11-kit"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${THISDIR}:${THISDIR}/../../../../recipes-apps:${THISDIR}/../../../../recipes-core/libutile/libutile:"

SRC_URI = "\
    file://utiles-bench \
    file://bench/measure.c;subdir=${S} \
    file://bench/measure.h;subdir=${S} \
    file://census;subdir=${S} \
"

S = "${UNPACKDIR}/utiles-bench"

inherit features_check meson pkgconfig

REQUIRED_DISTRO_FEATURES = "utiles"

EXTRA_OEMESON = "-Dcensus_dir=census -Dmeasure_dir=bench"

RDEPENDS:${PN} += "libutile-benchmarks libutile-harden-benchmarks p11-kit softhsm"
