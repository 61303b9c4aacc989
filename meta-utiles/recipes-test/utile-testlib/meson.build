# SPDX-License-Identifier: MIT
project('utile-testlib', 'c',
  version: files('VERSION'),
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['buildtype=debugoptimized', 'c_std=gnu11', 'warning_level=2'],
)

add_project_arguments('-D_GNU_SOURCE', language: 'c')
pkgconfig = import('pkgconfig')

if get_option('census')
  subdir('census')
else
  subdir('src')
  install_subdir('include', install_dir: get_option('includedir') / 'utile-test',
    strip_directory: true,
  )
  install_subdir('scripts', install_dir: get_option('datadir') / 'utile-testlib',
    strip_directory: true,
  )
endif
