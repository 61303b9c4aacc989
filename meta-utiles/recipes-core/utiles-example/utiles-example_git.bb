# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "A threaded program with a bug, which utiles-harden contains"

require utiles-example.inc

inherit utiles-harden utiles-meson-ptest

UTILES_STACKS = "private"
UTILES_HEAPS = "private"
UTILES_THREADS = "teller()"

RDEPENDS:${PN}-ptest += "${PN}-plain"
