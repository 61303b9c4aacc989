# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Memory that is private to chosen threads"
SUMMARY:${PN}-benchmarks = "${SUMMARY} - Benchmarks"
SUMMARY:${PN}-examples = "${SUMMARY} - Example programs"
DESCRIPTION = "The C library for tiles: regions of a process's memory that only chosen \
               threads can reach, enforced by ARM memory domains."
SECTION = "libs"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://include/utile.h;endline=1;md5=234d7d4edd08962c0144e4604050e0b6"

CVE_PRODUCT = "libutile"

# The header comes from the kernel's overlay, not from its build, so that the
# library stays the same for every machine of one tune.
# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${THISDIR}:${THISDIR}/../../recipes-kernel/linux/files/overlay/include:"

SRC_URI = "\
    file://libutile \
    file://uapi/linux/utile.h;subdir=libutile \
"

S = "${UNPACKDIR}/libutile"

inherit features_check meson ptest

REQUIRED_DISTRO_FEATURES = "utiles"

EXTRA_OEMESON = "\
    -Dbenchmarks=true \
    -Dexamples=true \
    -Dtests=${@bb.utils.contains('PTEST_ENABLED', '1', 'true', 'false', d)} \
    -Dptest_dir=${PTEST_PATH} \
    -Duapi_dir=uapi \
"

# The ptest class empties PTEST_PATH after do_install has filled it.
do_install_ptest() {
    meson_do_install
}

PACKAGE_BEFORE_PN += "${PN}-benchmarks ${PN}-examples"

FILES:${PN}-benchmarks += "${libexecdir}/${BPN}/bench"
FILES:${PN}-examples += "${libexecdir}/${BPN}/examples"

# utile_lockdown() cancels a thread, for which glibc loads this at run time.
RDEPENDS:${PN} += "libgcc"
RDEPENDS:${PN}-ptest += "${PN}-examples"
