# SPDX-License-Identifier: MIT
#
# For a meson recipe whose ptests use libutile's harness.c, harness.h and
# run-ptest. Its option harness_dir names the directory that holds them.

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${THISDIR}/libutile:"

SRC_URI:append = " \
    file://tests/harness.c;subdir=${S}/harness \
    file://tests/harness.h;subdir=${S}/harness \
    file://tests/run-ptest;subdir=${S}/harness \
"

EXTRA_OEMESON:append = " -Dharness_dir=harness/tests"
