# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Provisions a device from one file on its boot partition"
DESCRIPTION = "Takes the host name, SSH keys, network settings and dashboard from utiles.conf, \
               removes its secrets, and reports mistakes in a file beside it."
SECTION = "base"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://meson.build;endline=1;md5=b2dccaa94b3629a08bfb4f983cad6f89"

CVE_PRODUCT = "utiles-provision"

DEPENDS += "curl openssl"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${THISDIR}:${THISDIR}/../utiles-collector/utiles-collector:"

SRC_URI = "\
    file://utiles-provision \
    file://common;subdir=utiles-provision \
"

S = "${UNPACKDIR}/utiles-provision"

inherit features_check pkgconfig systemd utiles-meson-ptest

REQUIRED_DISTRO_FEATURES = "systemd utiles"

EXTRA_OEMESON = "-Dcommon_dir=common"

SYSTEMD_SERVICE:${PN} = "utiles-provision.service"

FILES:${PN} += "${systemd_system_unitdir}/utiles-collector.service.d"

# iconv() loads this for a file that Notepad saved as UTF-16.
RDEPENDS:${PN}:append:libc-glibc = " glibc-gconv-utf-16"
RDEPENDS:${PN}-ptest += "systemd"
