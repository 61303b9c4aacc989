# nooelint: oelint.var.bbclassextend
# SPDX-License-Identifier: MIT

SUMMARY = "Prometheus exporter for a machine's metrics"
DESCRIPTION = "Serves CPU, memory, disk and network figures on loopback, with the metrics that \
               other programs leave under /run/node-exporter/textfile."
HOMEPAGE = "https://github.com/prometheus/node_exporter"
BUGTRACKER = "https://github.com/prometheus/node_exporter/issues"
SECTION = "net"
LICENSE = "Apache-2.0"
LIC_FILES_CHKSUM = "file://src/${GO_IMPORT}/LICENSE;md5=86d3f3a95c324c9479bd8986968f4327"
require ${BPN}-licenses.inc

CVE_PRODUCT = "prometheus:node_exporter"

SRC_URI = "\
    gomod://${GO_IMPORT};version=v${PV};sha256sum=9d85e5f99be3ff58bb117d0762343c58b902529f76d72e5fd54a82f3ab3469af \
    file://prometheus-node-exporter.service \
    file://sysusers.conf \
    file://tmpfiles.conf \
"
require ${BPN}-go-mods.inc

inherit features_check go-mod go-mod-update-modules systemd useradd

REQUIRED_DISTRO_FEATURES = "systemd"

GO_IMPORT = "github.com/prometheus/node_exporter"
GO_INSTALL = "${GO_IMPORT}"
GO_EXTRA_LDFLAGS = "-X github.com/prometheus/common/version.Version=${PV}"
# It is the only Go program in the image, so a shared runtime would save nothing.
GO_LINKSHARED = ""
GO_RPATH = ""

SYSTEMD_SERVICE:${PN} = "prometheus-node-exporter.service"

USERADD_PACKAGES = "${PN}"
USERADD_PARAM:${PN} = "--system --user-group --no-create-home --home-dir / --shell /sbin/nologin \
                       --comment 'Prometheus node exporter' node-exporter"

# The fetcher leaves every module as a zip file in the cache, this one too.
python unpack_main_module() {
    import zipfile

    module = d.expand("${GO_IMPORT}@v${PV}")
    with zipfile.ZipFile(d.expand("${GOMODCACHE}/cache/download/${GO_IMPORT}/@v/v${PV}.zip")) as archive:
        archive.extractall(d.expand("${S}/src"))
    bb.utils.rename(d.expand("${S}/src/") + module, d.expand("${S}/src/${GO_IMPORT}"))
}
unpack_main_module[doc] = "Unpacks node exporter itself where the go class expects it"
do_unpack[postfuncs] += "unpack_main_module"

# A module that SRC_URI lacks is an error, and never a download.
do_compile:prepend() {
    export GOPROXY=off GOTOOLCHAIN=local
}

do_install() {
    install -D -m 0755 ${B}/${GO_BUILD_BINDIR}/node_exporter ${D}${bindir}/${BPN}
    install -D -m 0644 -t ${D}${systemd_system_unitdir} ${UNPACKDIR}/${BPN}.service
    install -D -m 0644 ${UNPACKDIR}/sysusers.conf ${D}${nonarch_libdir}/sysusers.d/${BPN}.conf
    install -D -m 0644 ${UNPACKDIR}/tmpfiles.conf ${D}${nonarch_libdir}/tmpfiles.d/${BPN}.conf
}

FILES:${PN} += "${nonarch_libdir}/sysusers.d ${nonarch_libdir}/tmpfiles.d"
