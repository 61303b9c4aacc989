# SPDX-License-Identifier: MIT
configure_file(
  input: 'utiles-lockdown.service.in',
  output: '@BASENAME@',
  configuration: paths,
  install_dir: units,
)
install_data('lockdown', install_dir: libexec, install_mode: 'rwxr-xr-x')
