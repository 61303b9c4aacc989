# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Provisions a device from one file on its boot partition"
DESCRIPTION = "Takes the host name, SSH keys, network settings and dashboard from utiles.conf, \
               removes its secrets, and reports mistakes in a file beside it."

require program.inc

DEPENDS += "openssl"

SRC_URI += "file://provision"

EXTRA_OEMESON = "-Dprograms=provision"

FILES:${PN} += "${systemd_system_unitdir}/utiles-collector.service.d"
