# SPDX-License-Identifier: MIT
foreach unit : ['utiles-grow.service.in', 'utiles-storage.service.in']
  configure_file(input: unit, output: '@BASENAME@', configuration: paths, install_dir: units)
endforeach
install_data('var-log.conf', rename: '50-utiles.conf', install_dir: units / 'var-log.mount.d')
install_data('provision.conf', rename: '50-utiles.conf', install_dir: units / 'utiles-provision.service.d')
install_data('card', install_dir: libexec)
install_data('grow', 'identity', 'storage', install_dir: libexec, install_mode: 'rwxr-xr-x')
install_data('utiles-reset', install_dir: get_option('sbindir'), install_mode: 'rwxr-xr-x')
install_emptydir('/boot')
install_emptydir('/data')
