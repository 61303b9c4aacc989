# SPDX-License-Identifier: MIT
require ${@bb.utils.contains('DISTRO_FEATURES', 'utiles', 'openssl-utiles.inc', '', d)}
