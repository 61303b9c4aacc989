# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "An Ed25519 key behind a gate"
DESCRIPTION = "An example program that can sign with its key, and cannot read it."
SECTION = "examples"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://signer.c;endline=1;md5=6ec41034e04432ee375d0e14fba596f4"

CVE_PRODUCT = "utiles-signer"

DEPENDS = "libsodium libutile"

PV = "${UTILES_VERSION}"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${THISDIR}:"

SRC_URI = "file://utiles-signer"

S = "${UNPACKDIR}/utiles-signer"

inherit features_check pkgconfig utiles-meson-ptest

REQUIRED_DISTRO_FEATURES = "utiles"
