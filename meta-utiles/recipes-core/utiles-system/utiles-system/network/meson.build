# SPDX-License-Identifier: MIT
install_data('70-utiles-wired.network', '70-utiles-wifi.network', install_dir: systemd / 'network')
install_data('resolved.conf', rename: '50-utiles.conf', install_dir: systemd / 'resolved.conf.d')
install_data('timesyncd.conf', rename: '50-utiles.conf', install_dir: systemd / 'timesyncd.conf.d')

# What the provisioning file says. These lead nowhere until it does, and systemd passes over them.
# Older versions of install_symlink() refuse to make such a link.
foreach directory, stored : {
  'network/70-utiles-wired.network.d': 'ethernet.network',
  'network/70-utiles-wifi.network.d': 'wifi.network',
  'timesyncd.conf.d': 'timesyncd.conf',
}
  install_emptydir(systemd / directory)
  meson.add_install_script(
    'sh', '-c', 'ln -sf "$0" "$MESON_INSTALL_DESTDIR_PREFIX/$1"',
    '/var/lib/utiles-provision/current' / stored,
    systemd / directory / '60-utiles-provision.conf',
  )
endforeach

install_data('99-utiles-wifi.rules', install_dir: 'lib/udev/rules.d')
configure_file(
  input: 'utiles-wifi@.service.in',
  output: '@BASENAME@',
  configuration: paths,
  install_dir: units,
)
