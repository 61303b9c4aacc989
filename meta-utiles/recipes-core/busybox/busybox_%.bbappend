# SPDX-License-Identifier: MIT

require ${@bb.utils.contains('DISTRO_FEATURES', 'utiles-device', 'busybox-utiles.inc', '', d)}
