# SPDX-License-Identifier: MIT
configure_file(
  input: 'utiles-collector.service.in',
  output: 'utiles-collector.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system',
)
configure_file(
  input: 'policy.conf.in',
  output: 'utiles-collector.conf',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/utiles/policy.d',
  install_mode: 'rw-r--r--',
)
install_data('sysusers.conf', rename: 'utiles-collector.conf', install_dir: 'lib/sysusers.d')
install_data('tmpfiles.conf', rename: 'utiles-collector.conf', install_dir: 'lib/tmpfiles.d')
install_data('collector.conf', install_dir: get_option('sysconfdir') / 'utiles')
