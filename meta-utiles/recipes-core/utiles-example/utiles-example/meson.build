# SPDX-License-Identifier: MIT
project('utiles-example', 'c',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['buildtype=debugoptimized', 'c_std=gnu11', 'warning_level=2'],
)

executable(get_option('name'), 'example.c', dependencies: dependency('threads'), install: true)

if get_option('tests')
  harness = dependency('utile-testlib').get_variable('scriptsdir') / 'harness.sh'
  install_data('run-ptest', harness, install_dir: get_option('ptest_dir'))
endif
