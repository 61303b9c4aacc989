# SPDX-License-Identifier: MIT
#
# For the recipe of one program of the meson project beside it. Each adds only
# its own folder, so that an edit to the other does not rebuild it. The lab reads
# those lists too.

SECTION = "base"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://meson.build;endline=1;md5=b2dccaa94b3629a08bfb4f983cad6f89"

CVE_PRODUCT = "${BPN}"

DEPENDS += "curl"

PV = "${UTILES_VERSION}"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${THISDIR}:"

SRC_URI = "\
    file://VERSION \
    file://meson.build \
    file://meson_options.txt \
    file://shared \
"

S = "${UNPACKDIR}"

inherit features_check systemd utiles-meson-ptest

REQUIRED_DISTRO_FEATURES = "systemd utiles"

SYSTEMD_SERVICE:${PN} = "${BPN}.service"

# iconv() loads this for a file that Notepad saved as UTF-16.
RDEPENDS:${PN}:append:libc-glibc = " glibc-gconv-utf-16"
RDEPENDS:${PN}-ptest += "systemd"
