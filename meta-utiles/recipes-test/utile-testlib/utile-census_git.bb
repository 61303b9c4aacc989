# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Recognises pieces of keys and TLS secrets in memory"
DESCRIPTION = "The search behind utilectl verify, and behind the tests that look for stray \
               copies of a secret."

DEPENDS += "openssl"

require utile-testlib.inc

SRC_URI += "file://census"

EXTRA_OEMESON = "-Dcensus=true"
