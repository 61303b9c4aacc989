# SPDX-License-Identifier: MIT
project('utiles-signer', 'c',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['buildtype=debugoptimized', 'c_std=gnu11', 'warning_level=2'],
)

executable('utiles-signer', 'signer.c',
  dependencies: [dependency('libutile'), dependency('libsodium')],
  # A gate's function must not call through a table that can be written.
  link_args: '-Wl,-z,relro,-z,now',
  install: true,
)

if get_option('tests')
  harness = dependency('utile-testlib').get_variable('scriptsdir') / 'harness.sh'
  install_data('run-ptest', harness, install_dir: get_option('ptest_dir'))
endif
