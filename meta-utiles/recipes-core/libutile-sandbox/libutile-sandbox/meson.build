# SPDX-License-Identifier: MIT
project('libutile-sandbox', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: [
    'buildtype=debugoptimized',
    'c_std=gnu11',
    'cpp_std=gnu++17',
    'warning_level=2',
  ],
)

fs = import('fs')
cc = meson.get_compiler('c')

if host_machine.cpu_family() != 'arm'
  error('sandboxes need 32-bit ARM')
endif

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
private_dir = get_option('libexecdir') / 'libutile-sandbox'

libutile = dependency('libutile')
threads = dependency('threads')
dl = dependency('dl')

subdir('guest')
subdir('src')
subdir('man')
install_headers('include/utile-sandbox.h')

if get_option('examples') or get_option('tests')
  subdir('examples')
endif
if get_option('tests') or get_option('benchmarks')
  subdir('workloads')
endif
if get_option('tests')
  subdir('tests')
endif
if get_option('benchmarks')
  subdir('bench')
endif
