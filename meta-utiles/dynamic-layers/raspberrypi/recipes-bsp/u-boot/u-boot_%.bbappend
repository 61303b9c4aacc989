# SPDX-License-Identifier: MIT

require ${@bb.utils.contains('DISTRO_FEATURES', 'utiles-device', 'u-boot-utiles.inc', '', d)}
