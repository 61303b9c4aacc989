# SPDX-License-Identifier: MIT
install_data('70-utiles-wired.network', '70-utiles-wifi.network', install_dir: systemd / 'network')
install_data('resolved.conf', rename: '50-utiles.conf', install_dir: systemd / 'resolved.conf.d')
install_data('timesyncd.conf', rename: '50-utiles.conf', install_dir: systemd / 'timesyncd.conf.d')
install_data('99-utiles-wifi.rules', install_dir: 'lib/udev/rules.d')
configure_file(
  input: 'utiles-wifi@.service.in',
  output: '@BASENAME@',
  configuration: paths,
  install_dir: units,
)
