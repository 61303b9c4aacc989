# nooelint: oelint.var.bbclassextend,oelint.var.mandatoryvar.HOMEPAGE,oelint.var.suggestedvar.BUGTRACKER
# SPDX-License-Identifier: MIT

SUMMARY = "Collects a device's tile violations"
DESCRIPTION = "A service that reads the kernel's violations and counters and the policies in \
               force, and passes them to the journal, to node exporter and to a dashboard."

require program.inc

# utilectl's recipe provides the static library utile-monitor.
DEPENDS += "json-c libutile libutile-policy libutile-sandbox sqlite3 systemd utilectl"

SRC_URI += "file://collector"

inherit useradd

EXTRA_OEMESON = "-Dprograms=collector"

USERADD_PACKAGES = "${PN}"
USERADD_PARAM:${PN} = "--system --user-group --no-create-home --home-dir / --shell /sbin/nologin \
                       --comment 'Collector of tile violations' utiles-collector"

# It may hold an enrolment token, and on a read-only root tmpfiles cannot see to that.
utiles_protect_settings() {
    chown root:utiles-collector ${D}${sysconfdir}/utiles/collector.conf
    chmod 0640 ${D}${sysconfdir}/utiles/collector.conf
}
utiles_protect_settings[doc] = "Lets only root and the collector read collector.conf"
do_install[postfuncs] += "utiles_protect_settings"
# This task has meson install everything again.
do_install_ptest_base[postfuncs] += "utiles_protect_settings"

FILES:${PN} += "${nonarch_libdir}/sysusers.d ${nonarch_libdir}/tmpfiles.d ${nonarch_libdir}/utiles"
CONFFILES:${PN} += "${sysconfdir}/utiles/collector.conf"

RRECOMMENDS:${PN} += "ca-certificates"
