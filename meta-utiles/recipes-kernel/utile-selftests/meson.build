# SPDX-License-Identifier: MIT
project('utile-selftests', 'c',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['buildtype=debugoptimized', 'c_std=gnu11', 'warning_level=2'],
)

add_project_arguments('-D_GNU_SOURCE', '-Wformat=2', '-Wmissing-prototypes', '-Wshadow', language: 'c')

arch = 'arch' / {'arm': 'arm', 'aarch64': 'arm64'}[host_machine.cpu_family()]
programs = {}
subdir(arch)
subdir(back_end)

basics = declare_dependency(
  include_directories: include_directories('.', arch, back_end, get_option('uapi_dir')),
  dependencies: [dependency('utile-testlib'), dependency('libutile'), dependency('threads')],
)

subdir('support')
subdir('common')

foreach name, sources : programs
  executable('kernel-' + name, sources, arch_parts.get(name, []), back_end_parts.get(name, []),
    link_with: support,
    dependencies: basics,
    install: true,
    install_dir: get_option('ptest_dir'),
  )
endforeach
