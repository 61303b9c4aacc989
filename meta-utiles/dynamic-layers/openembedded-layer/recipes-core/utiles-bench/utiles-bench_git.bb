# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Benchmarks of tiles, and of other ways to hold a key"
DESCRIPTION = "One command that times tiles and gates on a board, beside libsodium's guarded \
               memory, OpenSSL's secure heap and SoftHSM, and shows which leaks each stops."
SECTION = "benchmark"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://meson.build;endline=1;md5=b2dccaa94b3629a08bfb4f983cad6f89"

CVE_PRODUCT = "utiles-bench"

DEPENDS = "libsodium libutile openssl p11-kit utile-census utile-testlib"

PV = "${UTILES_VERSION}"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${THISDIR}:"

SRC_URI = "file://utiles-bench"

S = "${UNPACKDIR}/utiles-bench"

inherit features_check meson pkgconfig

REQUIRED_DISTRO_FEATURES = "utiles"

RDEPENDS:${PN} += "libutile-benchmarks libutile-harden-benchmarks p11-kit softhsm"
