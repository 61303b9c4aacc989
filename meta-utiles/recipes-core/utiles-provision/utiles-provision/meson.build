# SPDX-License-Identifier: MIT
project('utiles-provision', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: [
    'buildtype=debugoptimized',
    'c_std=gnu11',
    'warning_level=2',
  ],
)

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DVERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
  ),
  language: 'c',
)

subdir('src')
subdir('data')
install_man('man/utiles-provision.8', 'man/utiles.conf.5')
if get_option('tests')
  subdir('tests')
endif
