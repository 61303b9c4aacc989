# SPDX-License-Identifier: MIT
public_include = include_directories('../../include')
install_headers('../../include/utile.h', '../../include/utile.hpp')

version_script = meson.current_source_dir() / 'libutile.map'

libutile = shared_library('utile',
  'aligned.c',
  'arena.c',
  'atlas.c',
  'block.c',
  'call.c',
  'fork.c',
  'gate.c',
  'handover.c',
  'heap.c',
  'inspect.c',
  'label.c',
  'lock.c',
  'malloc.c',
  'objects.c',
  'option.c',
  'private.c',
  'restrict.c',
  'rights.c',
  'sanitizer.c',
  'setid.c',
  'stack.c',
  'thread.c',
  'ticket.c',
  'tile.c',
  'tracing.c',
  'trim.c',
  'view.c',
  '../rules/rule.c',
  arch_sources,
  include_directories: [public_include, arch_include, uapi_include, '../internal'],
  dependencies: [threads, dl],
  # Exceptions and cancellation pass through, and must lock a private stack on their way.
  c_args: '-fexceptions',
  gnu_symbol_visibility: 'hidden',
  link_args: [
    '-Wl,--version-script=' + version_script,
    # Heaps and private stacks outlive a dlclose() of whoever loaded us.
    '-Wl,-z,nodelete',
    # Lockdown then protects every address that we call through the GOT.
    '-Wl,-z,relro,-z,now',
    # The mappings of one more library would add a tenth to every fork.
    '-static-libgcc',
    arch_link_args,
  ],
  link_depends: 'libutile.map',
  version: '1.2.0',
  install: true,
)

libutile_dep = declare_dependency(
  link_with: libutile,
  include_directories: public_include,
  dependencies: threads,
)
meson.override_dependency('libutile', libutile_dep)

pkgconfig.generate(libutile,
  name: 'libutile',
  filebase: 'libutile',
  description: 'Memory that is private to chosen threads',
)
