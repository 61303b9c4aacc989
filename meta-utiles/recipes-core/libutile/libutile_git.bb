# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Memory that is private to chosen threads"
SUMMARY:${PN}-benchmarks = "${SUMMARY} - Benchmarks"
SUMMARY:${PN}-examples = "${SUMMARY} - Example programs"
DESCRIPTION = "The C library for tiles: regions of a process's memory that only chosen \
               threads can reach, enforced by the processor."
SECTION = "libs"

DEPENDS += "utile-testlib"

require libutile.inc

SRC_URI += "\
    file://bench/core \
    file://examples/core \
    file://include/utile.h \
    file://include/utile.hpp \
    file://man/core \
    file://src/core \
    file://src/internal \
    file://src/rules \
    file://tests/core \
"

EXTRA_OEMESON = "-Dparts=core -Dbenchmarks=true -Dexamples=true"

PACKAGE_BEFORE_PN += "${PN}-benchmarks ${PN}-examples"

FILES:${PN}-benchmarks += "${libexecdir}/${BPN}/bench"
FILES:${PN}-examples += "${libexecdir}/${BPN}/examples"

# utile_lockdown() cancels a thread, for which glibc loads this at run time.
RDEPENDS:${PN} += "libgcc"
RDEPENDS:${PN}-ptest += "${PN}-examples utile-selftests"
