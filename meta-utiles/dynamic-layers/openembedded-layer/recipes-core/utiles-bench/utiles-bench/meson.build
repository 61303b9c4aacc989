# SPDX-License-Identifier: MIT
project('utiles-bench', 'c',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['buildtype=debugoptimized', 'c_std=gnu11', 'warning_level=2'],
)

prefix = get_option('prefix')
libexec_dir = prefix / get_option('libexecdir')
private_dir = libexec_dir / 'utiles-bench'

# Only its header is used, and its library is loaded at run time.
p11_kit = dependency('p11-kit-1', include_type: 'system')
modules_dir = prefix / get_option('libdir') / get_option('multiarch')

has_memfd_secret = host_machine.cpu_family() == 'aarch64'

executable('compare',
  'src/compare.c',
  'src/cost.c',
  'src/keep-gate.c',
  'src/keep-memory.c',
  'src/keep-openssl.c',
  has_memfd_secret ? 'src/keep-secretmem.c' : [],
  'src/keep-softhsm.c',
  'src/keys.c',
  'src/leaks.c',
  'src/loot.c',
  'src/token.c',
  dependencies: [
    dependency('dl'),
    dependency('libcrypto', version: '>= 3.0.0'),
    dependency('libsodium'),
    dependency('libutile'),
    dependency('utile-census'),
    dependency('utile-testlib'),
    p11_kit.partial_dependency(compile_args: true, includes: true),
  ],
  c_args: [
    '-D_GNU_SOURCE',
    '-DP11_KIT_CLIENT="@0@"'.format(modules_dir / 'pkcs11/p11-kit-client.so'),
    '-DP11_KIT_REMOTE="@0@"'.format(libexec_dir / 'p11-kit/p11-kit-remote'),
    '-DSOFTHSM_MODULE="@0@"'.format(modules_dir / 'softhsm/libsofthsm2.so'),
  ],
  # A gate's function must not call through a table that can be written.
  link_args: '-Wl,-z,relro,-z,now',
  install: true,
  install_dir: private_dir,
)

paths = {'libexecdir': libexec_dir, 'memfd_secret': has_memfd_secret ? ' memfd-secret' : ''}
configure_file(input: 'keys.conf.in', output: 'keys.conf', configuration: paths,
  install_dir: private_dir,
  install_mode: 'rw-r--r--',
)
configure_file(input: 'utiles-bench.in', output: 'utiles-bench', configuration: paths,
  install_dir: get_option('bindir'),
  install_mode: 'rwxr-xr-x',
)
install_data('table.awk', install_dir: private_dir)
