# SPDX-License-Identifier: MIT

require ${@bb.utils.contains('DISTRO_FEATURES', 'utiles', 'recipes-kernel/linux/linux-utiles.inc', '', d)}
