# SPDX-License-Identifier: MIT

# utiles-boot has the script, and only EFI's tools need GnuTLS.
DEPENDS:remove = "gnutls-native u-boot-default-script"

FILESEXTRAPATHS:prepend := "${THISDIR}/files:"

SRC_URI += "file://utiles.cfg"
