# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Applies a policy to a program that knows nothing of tiles"
SUMMARY:${PN}-benchmarks = "${SUMMARY} - Benchmarks"
DESCRIPTION = "The runtime that utiles-harden links into programs: start-up code that applies \
               the policy, and a library that gives threads private stacks and heaps."
SECTION = "libs"

DEPENDS += "libutile libutile-policy utile-testlib"

require libutile.inc

SRC_URI += "\
    file://bench/harden \
    file://man/harden \
    file://src/harden \
    file://src/internal \
    file://src/ledger \
    file://tests/harden \
"

EXTRA_OEMESON = "-Dparts=harden -Dbenchmarks=true"

PACKAGE_BEFORE_PN += "${PN}-benchmarks"

FILES:${PN}-benchmarks += "\
    ${libexecdir}/${BPN}/bench \
    ${nonarch_libdir}/utiles/policy.d/small-* \
    ${nonarch_libdir}/utiles/policy.d/work-* \
"
FILES:${PN}-dev += "${libdir}/*.specs"

# Lockdown cancels a thread, for which glibc loads this at run time.
RDEPENDS:${PN} += "libgcc"
# The specs link the archive into dynamic programs.
RDEPENDS:${PN}-dev += "${PN}-staticdev"
