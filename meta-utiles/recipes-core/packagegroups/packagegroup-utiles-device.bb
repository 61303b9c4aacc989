# nooelint: oelint.var.suggestedvar
# SPDX-License-Identifier: MIT

SUMMARY = "The services of a device with tiles"
DESCRIPTION = "Storage, the network, the firewall, SSH, provisioning and httpd."

# The libraries' packages are renamed, and the modules are the machine's.
PACKAGE_ARCH = "${MACHINE_ARCH}"

inherit features_check packagegroup

REQUIRED_DISTRO_FEATURES = "utiles-device"

RDEPENDS:${PN} = "apache2 libutile utilectl utiles-provision utiles-system"

# The common USB Ethernet adapters, for boards with no port
RRECOMMENDS:${PN} = "\
    kernel-module-asix \
    kernel-module-ax88179-178a \
    kernel-module-cdc-ether \
    kernel-module-cdc-ncm \
    kernel-module-r8152 \
"
