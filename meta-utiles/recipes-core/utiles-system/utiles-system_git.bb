# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Storage, updates, network, firewall and SSH for a device with a read-only root"
DESCRIPTION = "Grows, checks and mounts the data partition, denies incoming traffic by default, \
               admits SSH by key only, bounds the logs and turns the watchdog on."
SECTION = "base"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://meson.build;endline=1;md5=b2dccaa94b3629a08bfb4f983cad6f89"

CVE_PRODUCT = "utiles-system"

DEPENDS = "openssl"

PV = "${UTILES_VERSION}"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${THISDIR}:"

SRC_URI = "file://utiles-system"

S = "${UNPACKDIR}/utiles-system"

inherit features_check meson pkgconfig systemd

REQUIRED_DISTRO_FEATURES = "systemd utiles-device"

EXTRA_OEMESON = "-Dsshd_helpers=${libexecdir}/sshd-session,${libexecdir}/sshd-auth"

SYSTEMD_SERVICE:${PN} = "\
    utiles-firewall.service \
    utiles-slots.service \
    utiles-sshd.socket \
    utiles-storage.service \
    utiles-trial.service \
    utiles-update-request.socket \
"

# Only the production image installs it.
PACKAGES =+ "${PN}-lockdown"
SYSTEMD_PACKAGES += "${PN}-lockdown"
SYSTEMD_SERVICE:${PN}-lockdown = "utiles-lockdown.service"
FILES:${PN}-lockdown += "${libexecdir}/${BPN}/lockdown ${systemd_system_unitdir}/utiles-lockdown.service"

FILES:${PN} += "/boot /data ${nonarch_libdir}/sysctl.d ${nonarch_libdir}/utiles ${systemd_unitdir}"

RDEPENDS:${PN} += "\
    ${VIRTUAL-RUNTIME_base-utils} \
    dosfstools \
    e2fsprogs-e2fsck \
    e2fsprogs-mke2fs \
    e2fsprogs-resize2fs \
    nftables \
    openssh-keygen \
    openssh-sshd \
    rauc \
    systemd \
    systemd-analyze \
    systemd-networkd \
    util-linux-blkdiscard \
    util-linux-mount \
    util-linux-partx \
    util-linux-sfdisk \
"
RDEPENDS:${PN}-lockdown = "${VIRTUAL-RUNTIME_base-utils}"
