# nooelint: oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Reads and applies the policy of a program"
DESCRIPTION = "The one parser of the policy files that say how a program is protected with \
               tiles, for the runtime, OpenSSL and the tools."
SECTION = "libs"

require libutile.inc

SRC_URI += "\
    file://include/utile-policy.h \
    file://include/utile-record.h \
    file://man/policy \
    file://src/policy \
    file://src/rules \
    file://tests/policy \
"

EXTRA_OEMESON = "-Dparts=policy"

BBCLASSEXTEND = "native"
