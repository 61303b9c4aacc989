# SPDX-License-Identifier: MIT
common_dir = '..' / get_option('common_dir')

executable('utiles-provision',
  'apply.c',
  'base64.c',
  'card.c',
  'certificate.c',
  'encoding.c',
  'lines.c',
  'main.c',
  'plan.c',
  'report.c',
  'settings.c',
  'ssh-key.c',
  'store.c',
  'wifi.c',
  common_dir / 'file.c',
  common_dir / 'log.c',
  common_dir / 'syntax.c',
  common_dir / 'url.c',
  include_directories: common_dir,
  dependencies: [
    dependency('libcrypto', version: '>= 3.0'),
    dependency('libcurl', version: '>= 7.84'),
  ],
  install: true,
)
