# SPDX-License-Identifier: MIT
bench_dir = get_option('libexecdir') / 'libutile/bench'

executable('tiles',
  'measure.c',
  'tiles.c',
  'tiles-access.c',
  'tiles-clone.c',
  'tiles-gate.c',
  'tiles-malloc.c',
  'tiles-mmap.c',
  'tiles-scale.c',
  dependencies: libutile_dep,
  link_args: '-Wl,-z,relro,-z,now',
  install: true,
  install_dir: bench_dir,
)

executable('no-tiles', 'measure.c', 'no-tiles.c', install: true, install_dir: bench_dir)
