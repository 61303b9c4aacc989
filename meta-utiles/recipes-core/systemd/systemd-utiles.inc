# SPDX-License-Identifier: MIT
#
# bitbake builds what any of systemd's packages needs, installed or not. The
# distro "utiles" goes without these; another distro keeps them.

# One file of MIME types would build GLib and libxml2.
DEPENDS:remove:utiles = "shared-mime-info"
PACKAGE_WRITE_DEPS:remove:utiles = "shared-mime-info-native"
do_install:append:utiles() {
    rm -r ${D}${MIMEDIR}
}

# ukify, for EFI, would build Python.
EXTRA_OEMESON:append:utiles = " -Dukify=disabled"
RDEPENDS:${PN}-ukify:utiles = ""

# Only machined, which is off, runs tar.
RRECOMMENDS:${PN}-container:remove:utiles = "tar"
