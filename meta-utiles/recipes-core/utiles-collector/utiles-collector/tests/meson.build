# SPDX-License-Identifier: MIT
ptest_dir = get_option('ptest_dir')

executable('violate', 'violate.c',
  dependencies: dependency('libutile'),
  install: true,
  install_dir: ptest_dir,
)
install_data('run-ptest', install_dir: ptest_dir, install_mode: 'rwxr-xr-x')
install_data('spool-1.db', install_dir: ptest_dir)
