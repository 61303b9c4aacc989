# SPDX-License-Identifier: MIT
project('libutile-harden', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: [
    'buildtype=debugoptimized',
    'c_std=gnu11',
    'cpp_std=c++17',
    'warning_level=2',
  ],
)

cc = meson.get_compiler('c')
threads = dependency('threads')
libutile = dependency('libutile')
# Each shared library that a program loads adds about a tenth to its start.
policy = dependency('libutile-policy', static: true)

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

subdir('start')
subdir('src')
install_man('man/utiles-harden.7')

if get_option('benchmarks')
  subdir('bench')
endif
if get_option('tests')
  add_languages('cpp', native: false)
  subdir('tests')
endif
