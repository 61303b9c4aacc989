# SPDX-License-Identifier: MIT
ptest_dir = get_option('ptest_dir')

harness = static_library('harness', 'harness.c',
  include_directories: [public_include, uapi_include],
  dependencies: threads,
)
test_deps = declare_dependency(
  link_with: harness,
  include_directories: [include_directories('.'), uapi_include],
  dependencies: libutile_dep,
)

install_data('run-ptest', install_dir: ptest_dir, install_mode: 'rwxr-xr-x')

support = static_library('support', 'support.c', dependencies: test_deps)

programs = [
  'calls.c',
  'cxx.cpp',
  'malloc.c',
  'malloc-corruption.c',
  'malloc-threads.c',
  'stock.c',
]
if get_option('examples')
  programs += 'examples.c'
endif

foreach source : programs
  executable(fs.stem(source), source,
    c_args: '-DEXAMPLES_DIR="@0@"'.format(get_option('prefix') / examples_dir),
    dependencies: [test_deps, dependency('dl')],
    link_with: support,
    install: true,
    install_dir: ptest_dir,
  )
endforeach

if fs.is_file('kernel/meson.build')
  subdir('kernel')
endif
