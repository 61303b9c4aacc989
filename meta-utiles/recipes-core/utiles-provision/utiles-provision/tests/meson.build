# SPDX-License-Identifier: MIT
ptest_dir = get_option('ptest_dir')

install_data('run-ptest', install_dir: ptest_dir, install_mode: 'rwxr-xr-x')
install_data('sample.conf', 'sample-utf16.conf', install_dir: ptest_dir)
install_subdir('format-1', install_dir: ptest_dir)
# Only the files in which the sample differs from format 1
install_subdir('format-2', install_dir: ptest_dir)
