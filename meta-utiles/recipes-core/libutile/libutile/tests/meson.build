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

if fs.is_file('kernel/meson.build')
  subdir('kernel')
endif
