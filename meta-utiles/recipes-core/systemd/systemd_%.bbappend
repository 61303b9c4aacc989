# SPDX-License-Identifier: MIT

require ${@bb.utils.contains('DISTRO_FEATURES', 'utiles', 'systemd-utiles.inc', '', d)}
