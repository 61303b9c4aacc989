# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Tests and a benchmark of OpenSSL's tiles"
DESCRIPTION = "The ptests search a process for copies of its keys and TLS secrets, with each \
               policy and with none. The main package has the benchmark."
SECTION = "libs/network"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://meson.build;endline=1;md5=b2dccaa94b3629a08bfb4f983cad6f89"

CVE_PRODUCT = "openssl-tiles"

DEPENDS += "libutile openssl utile-census utile-testlib"

PV = "${UTILES_VERSION}"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${THISDIR}:"

SRC_URI = "file://openssl-tiles"

S = "${UNPACKDIR}/openssl-tiles"

inherit features_check pkgconfig utiles-meson-ptest

REQUIRED_DISTRO_FEATURES = "utiles"
