# SPDX-License-Identifier: MIT
project('utiles-device', 'c',
  version: files('VERSION'),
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

curl = dependency('libcurl', version: '>= 7.84')

# Both programs link this, so that utiles-provision accepts only what the collector will.
shared = declare_dependency(
  link_with: static_library('shared',
    'shared/encoding.c',
    'shared/file.c',
    'shared/log.c',
    'shared/syntax.c',
    'shared/url.c',
    dependencies: curl,
  ),
  include_directories: 'shared',
  dependencies: curl,
)

places = {'bindir': get_option('prefix') / get_option('bindir')}

foreach program : get_option('programs')
  ptest_dir = get_option('ptest_dir').replace('@PACKAGE@', 'utiles-' + program)
  subdir(program)
  if get_option('tests')
    harness = dependency('utile-testlib').get_variable('scriptsdir') / 'harness.sh'
    install_data(program / 'tests/run-ptest', harness, install_dir: ptest_dir)
  endif
endforeach
