# SPDX-License-Identifier: MIT
bench_dir = private_dir / 'bench'

executable('tiles',
  'tiles.c',
  'tiles-access.c',
  'tiles-clone.c',
  'tiles-fork.c',
  'tiles-gate.c',
  'tiles-malloc.c',
  'tiles-mmap.c',
  'tiles-reader.c',
  'tiles-scale.c',
  arch == 'arm' ? 'tiles-evicted.c' : [],
  dependencies: [libutile_dep, testlib],
  link_args: '-Wl,-z,relro,-z,now',
  install: true,
  install_dir: bench_dir,
)

executable('no-tiles', 'no-tiles.c', dependencies: testlib, install: true, install_dir: bench_dir)

executable('monitor', 'monitor.c',
  dependencies: [libutile_dep, testlib],
  install: true,
  install_dir: bench_dir,
)
