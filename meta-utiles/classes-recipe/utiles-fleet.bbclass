# nooelint: oelint.bbclass.underscores
# SPDX-License-Identifier: MIT
#
# For an image whose devices report to a dashboard. It installs the collector
# and node exporter, tells the device which version it runs, and deploys
# ${IMAGE_LINK_NAME}-dbg.tar.gz for "utiles-dashboard symbols upload".

UTILES_IMAGE_VERSION ?= "${DISTRO_VERSION}${IMAGE_VERSION_SUFFIX}"
UTILES_FLEET_PACKAGES ?= "prometheus-node-exporter utiles-collector"

IMAGE_INSTALL:append = " os-release ${UTILES_FLEET_PACKAGES}"

IMAGE_GEN_DEBUGFS = "1"
# The dashboard cannot read the usual tar.zst.
IMAGE_FSTYPES_DEBUGFS = "tar.gz"

python utiles_stamp_release() {
    from pathlib import Path
    from utiles import release

    try:
        release.stamp(Path(d.expand("${IMAGE_ROOTFS}${nonarch_libdir}/os-release")),
                      d.getVar("IMAGE_BASENAME"), d.getVar("UTILES_IMAGE_VERSION"))
    except ValueError as error:
        bb.fatal("UTILES_IMAGE_VERSION: %s" % error)
}
utiles_stamp_release[doc] = "Writes the name and version of the image into os-release"
ROOTFS_POSTPROCESS_COMMAND += "utiles_stamp_release"
