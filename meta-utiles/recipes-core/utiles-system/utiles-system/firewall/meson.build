# SPDX-License-Identifier: MIT
configure_file(
  input: 'utiles-firewall.service.in',
  output: '@BASENAME@',
  configuration: paths,
  install_dir: units,
)
configure_file(input: 'firewall.nft.in', output: '@BASENAME@', configuration: paths, install_dir: etc)
install_emptydir(etc / 'firewall.d')
