# SPDX-License-Identifier: MIT
foreach unit : ['slots', 'trial', 'update', 'update-request@']
  configure_file(input: f'utiles-@unit@.service.in', output: '@BASENAME@', configuration: paths, install_dir: units)
endforeach
install_data('utiles-update-request.socket', install_dir: units)
install_data('slots', 'system.conf.in', install_dir: libexec)
install_data('admit', 'bootloader', 'install', 'prepare', 'request', 'trial',
  install_dir: libexec,
  install_mode: 'rwxr-xr-x',
)
configure_file(
  input: 'utiles-update.in',
  output: '@BASENAME@',
  configuration: paths,
  install_dir: get_option('sbindir'),
  install_mode: 'rwxr-xr-x',
)
