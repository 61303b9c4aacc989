# nooelint: oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Shows tiles and violations, and checks and learns policies"
DESCRIPTION = "The administrator's tool for tiles. Its native variant validates the policies \
               that utiles-harden installs."
SECTION = "console/utils"

DEPENDS += "elfutils json-c libutile-policy"
# nooelint: oelint.vars.dependsordered
DEPENDS += "${@bb.utils.contains('PTEST_ENABLED', '1', 'libutile libutile-harden openssl', '', d)}"

require libutile.inc

SRC_URI += "\
    file://man/utilectl \
    file://src/ledger \
    file://src/utilectl \
    file://tests/utilectl \
"

EXTRA_OEMESON = "-Dparts=utilectl"

# The tests need their static functions.
INHIBIT_PACKAGE_STRIP_FILES = "\
    ${PKGD}${PTEST_PATH}/programs/relay \
    ${PKGD}${PTEST_PATH}/programs/relay-other \
    ${PKGD}${PTEST_PATH}/programs/relay-unoptimised \
    ${PKGD}${PTEST_PATH}/programs/subject \
"

# The class needs the native variant to package any recipe, and that has no process to search.
PACKAGECONFIG ??= "verify"
PACKAGECONFIG:class-native = ""
PACKAGECONFIG[verify] = "-Dcensus=true,-Dcensus=false,utile-census"

BBCLASSEXTEND = "native"
