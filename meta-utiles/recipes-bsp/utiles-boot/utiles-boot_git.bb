# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "What U-Boot needs to start one of two slots"
DESCRIPTION = "Puts the kernel, its device trees and a script to start them in the root, and \
               deploys the script that chooses a slot."
SECTION = "bootloaders"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://choose-slot.cmd;endline=1;md5=b2dccaa94b3629a08bfb4f983cad6f89"

CVE_PRODUCT = "utiles-boot"

DEPENDS = "dtc-native"

PV = "${UTILES_VERSION}"

SRC_URI = "file://choose-slot.cmd file://start-slot.cmd.in"

S = "${UNPACKDIR}"

inherit deploy features_check

REQUIRED_DISTRO_FEATURES = "utiles-device"

UTILES_KERNEL_ARGUMENTS ?= ""
UTILES_KERNEL_ARGUMENTS[doc] = "Kernel arguments that an update changes, unlike those of cmdline.txt."

UTILES_SLOT_TREES ?= ""
UTILES_SLOT_TREES[doc] = "The device trees that an update changes."

B = "${WORKDIR}/build"
INHIBIT_DEFAULT_DEPS = "1"
PACKAGE_ARCH = "${MACHINE_ARCH}"

python do_compile() {
    from pathlib import Path

    deployed, sources, build = (Path(d.getVar(name)) for name in ("DEPLOY_DIR_IMAGE", "S", "B"))
    trees = [deployed / Path(name).name for name in d.getVar("UTILES_SLOT_TREES").split()]
    config = deployed / d.expand("${BOOTFILES_DIR_NAME}/config.txt")
    try:
        name = utiles.boot.write_slot(build / "slot", sources, deployed / d.getVar("KERNEL_IMAGETYPE"),
                                      trees, config.read_text() if config.exists() else "",
                                      d.getVar("UTILES_KERNEL_ARGUMENTS"))
    except ValueError as error:
        bb.fatal(str(error))
    utiles.boot.write_boot_files(build / "card", sources, name)
    (build / "card/records.bin").write_bytes(utiles.boot.first_records())
}
do_compile[cleandirs] = "${B}"
do_compile[depends] += "virtual/kernel:do_deploy"
do_compile[depends] += "${@'rpi-config:do_deploy' if d.getVar('BOOTFILES_DIR_NAME') else ''}"

do_install() {
    install -d ${D}${nonarch_libdir}/utiles
    cp -R ${B}/slot ${D}${nonarch_libdir}/utiles/boot
}

do_deploy() {
    install -D -m 0644 -t ${DEPLOYDIR}/utiles-boot ${B}/card/*
}
addtask deploy after do_compile before do_build

FILES:${PN} += "${nonarch_libdir}/utiles"
