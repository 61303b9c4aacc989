# SPDX-License-Identifier: MIT
public_include = include_directories('../../include')
install_headers('../../include/utile-policy.h', '../../include/utile-record.h')

version_script = meson.current_source_dir() / 'libutile-policy.map'

# The first line is what every start runs, kept together so that it spans few pages.
sources = files(
  'apply.c', 'start.c', 'find.c', 'layers.c', 'read.c', 'parse.c', 'policy.c', 'enforce.c', 'sys.c',
  'error.c', 'identity.c', 'match.c', 'restrict.c', '../rules/rule.c',
  'list.c', 'load.c', 'record.c',
)

libraries = both_libraries('utile-policy', sources,
  include_directories: [public_include, arch_include, uapi_include],
  c_args: cc.get_supported_arguments(
    # A program takes only what it calls from the static library.
    '-fdata-sections',
    '-ffunction-sections',
    '-fno-semantic-interposition',
    # Or the compiler turns the loops of sys.h back into calls to the C library.
    '-fno-builtin',
  ),
  gnu_symbol_visibility: 'hidden',
  pic: true,
  link_args: [
    '-Wl,--version-script=' + version_script,
    # Callers keep the policy, even past a dlclose() of whoever loaded us.
    '-Wl,-z,nodelete',
    '-Wl,-z,relro,-z,now',
  ],
  link_depends: 'libutile-policy.map',
  version: '0.1.0',
  install: true,
)

policy_archive = libraries.get_static_lib()
foreach library : [[true, policy_archive], [false, libraries.get_shared_lib()]]
  meson.override_dependency('libutile-policy',
    declare_dependency(
      link_with: library[1],
      include_directories: public_include,
      variables: {'libdir': meson.current_build_dir()},
    ),
    static: library[0],
  )
endforeach

pkgconfig.generate(libraries.get_shared_lib(),
  name: 'libutile-policy',
  filebase: 'libutile-policy',
  description: 'Finds, reads and applies the tile policy of a program',
)
