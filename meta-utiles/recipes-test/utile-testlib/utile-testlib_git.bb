# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "What the tests and benchmarks of tiles share"
DESCRIPTION = "A harness for tests in C and another for tests in shell, run-ptest, helpers \
               for files and processes, and a timing loop."

require utile-testlib.inc

SRC_URI += "\
    file://include \
    file://scripts \
    file://src \
"

FILES:${PN}-dev += "${datadir}/${BPN}"
