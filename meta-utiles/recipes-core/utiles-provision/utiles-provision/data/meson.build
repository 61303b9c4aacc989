# SPDX-License-Identifier: MIT
configure_file(
  input: 'utiles-provision.service.in',
  output: 'utiles-provision.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system',
)
install_data(
  'proxy.conf',
  rename: '50-utiles-provision.conf',
  install_dir: 'lib/systemd/system/utiles-collector.service.d',
)
install_data('utiles.conf', install_dir: get_option('datadir') / 'utiles-provision')
