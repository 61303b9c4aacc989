# SPDX-License-Identifier: MIT
version_script = meson.current_source_dir() / 'libutile.map'

libutile = library('utile',
  'arena.c',
  'block.c',
  'call.c',
  'heap.c',
  'label.c',
  'lock.c',
  'malloc.c',
  'option.c',
  'rights.c',
  'thread.c',
  'tile.c',
  'view.c',
  include_directories: [public_include, uapi_include],
  dependencies: threads,
  gnu_symbol_visibility: 'hidden',
  # Heaps and thread-exit handlers outlive a dlclose() of whoever loaded us.
  link_args: ['-Wl,--version-script=' + version_script, '-Wl,-z,nodelete'],
  link_depends: 'libutile.map',
  version: '1.0.0',
  install: true,
)

libutile_dep = declare_dependency(
  link_with: libutile,
  include_directories: public_include,
  dependencies: threads,
)

import('pkgconfig').generate(libutile,
  name: 'libutile',
  filebase: 'libutile',
  description: 'Memory that is private to chosen threads',
)
