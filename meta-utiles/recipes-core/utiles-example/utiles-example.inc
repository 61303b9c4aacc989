# SPDX-License-Identifier: MIT

DESCRIPTION = "A program with two threads, of which one can be told to read the stack or \
               the heap of the other."
SECTION = "examples"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://example.c;endline=1;md5=6ec41034e04432ee375d0e14fba596f4"

CVE_PRODUCT = "utiles-example"

PV = "${UTILES_VERSION}"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${THISDIR}:"

SRC_URI = "file://utiles-example"

S = "${UNPACKDIR}/utiles-example"

inherit features_check meson

REQUIRED_DISTRO_FEATURES = "utiles"

EXTRA_OEMESON = "-Dname=${BPN}"
