# SPDX-License-Identifier: MIT
install_data('journald.conf', rename: '50-utiles.conf', install_dir: systemd / 'journald.conf.d')
install_data('watchdog.conf', rename: '50-utiles.conf', install_dir: systemd / 'system.conf.d')
install_data('sysctl.conf', rename: '60-utiles.conf', install_dir: 'lib/sysctl.d')
