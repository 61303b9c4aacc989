# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Calls a shared library that cannot touch its host"
SUMMARY:${PN}-benchmarks = "${SUMMARY} - Benchmarks"
SUMMARY:${PN}-examples = "${SUMMARY} - Example programs"
SUMMARY:${PN}-testdata = "${SUMMARY} - Input for the tests and benchmarks"
DESCRIPTION = "Loads an unmodified shared library into a sandbox in the caller's process, where \
               it reaches only its own memory and the system calls that it is allowed."
SECTION = "libs"

# The library itself needs none of expat, libpng and zlib.
DEPENDS += "expat libpng libutile utile-testlib zlib"

require libutile.inc

SRC_URI += "\
    file://bench/sandbox \
    file://examples/sandbox \
    file://include/utile-sandbox.h \
    file://man/sandbox \
    file://src/sandbox \
    file://tests/sandbox \
"

EXTRA_OEMESON = "-Dparts=sandbox -Dbenchmarks=true -Dexamples=true"

PACKAGE_BEFORE_PN += "${PN}-benchmarks ${PN}-examples ${PN}-testdata"

FILES:${PN}-benchmarks += "${libexecdir}/${BPN}/bench"
FILES:${PN}-examples += "${libexecdir}/${BPN}/examples"
FILES:${PN}-testdata += "${libexecdir}/${BPN}/data"

RDEPENDS:${PN}-benchmarks += "${PN}-testdata"
# The example loads it into a sandbox, so no link shows the need.
RDEPENDS:${PN}-examples += "zlib"
RDEPENDS:${PN}-ptest += "${PN}-examples ${PN}-testdata expat"
