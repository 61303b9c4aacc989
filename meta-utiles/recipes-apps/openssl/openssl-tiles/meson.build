# SPDX-License-Identifier: MIT
project('openssl-tiles', 'c',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=2'],
)

add_project_arguments('-D_GNU_SOURCE', language: 'c')

openssl = dependency('openssl', version: '>= 3.5.0')
testlib = dependency('utile-testlib')

subdir('bench')
if get_option('tests')
  subdir('tests')
endif
