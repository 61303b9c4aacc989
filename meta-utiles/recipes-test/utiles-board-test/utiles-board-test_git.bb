# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Tests tiles on a board, and writes one report"
DESCRIPTION = "One command that runs every installed suite, the races that only hardware can \
               lose, and the benchmarks. ci/kas/ptest.yml builds what it runs."
SECTION = "devel"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://utiles-board-test;beginline=2;endline=2;md5=b2dccaa94b3629a08bfb4f983cad6f89"

CVE_PRODUCT = "utiles-board-test"

PV = "${UTILES_VERSION}"

SRC_URI = "file://utiles-board-test"

S = "${UNPACKDIR}"

inherit features_check

REQUIRED_DISTRO_FEATURES = "utiles"

do_install() {
    install -D -m 0755 ${S}/utiles-board-test ${D}${bindir}/utiles-board-test
}

RDEPENDS:${PN} += "${VIRTUAL-RUNTIME_base-utils} utilectl"
