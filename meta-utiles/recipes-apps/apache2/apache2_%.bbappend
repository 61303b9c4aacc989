# SPDX-License-Identifier: MIT

require ${@bb.utils.contains('DISTRO_FEATURES', 'utiles', 'recipes-apps/apache2/apache2-utiles.inc', '', d)}
