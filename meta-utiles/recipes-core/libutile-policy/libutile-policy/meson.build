# SPDX-License-Identifier: MIT
project('libutile-policy', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: [
    'buildtype=debugoptimized',
    'c_std=gnu11',
    'warning_level=2',
  ],
)

fs = import('fs')
cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
  ),
  language: 'c',
)

uapi_dir = get_option('uapi_dir')
if not fs.is_file(uapi_dir / 'linux/utile.h')
  error('no linux/utile.h in "@0@": set the option uapi_dir'.format(uapi_dir))
endif
uapi_include = include_directories(uapi_dir)
public_include = include_directories('include')

subdir('src')
subdir('man')
install_headers('include/utile-policy.h', 'include/utile-record.h')

if get_option('tests')
  subdir('tests')
endif
