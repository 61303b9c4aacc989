# SPDX-License-Identifier: MIT

require ${@bb.utils.contains('DISTRO_FEATURES', 'utiles', 'recipes-apps/leveldb/leveldb-utiles.inc', '', d)}
