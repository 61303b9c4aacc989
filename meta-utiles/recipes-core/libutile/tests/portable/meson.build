# SPDX-License-Identifier: MIT
# For `meson test` on a computer without tiles, with -Dparts=core,policy,harden.
testlib = dependency('utile-testlib')

test('stock', executable('stock', '../core/stock.c',
  include_directories: uapi_include,
  dependencies: [libutile_dep, testlib],
), args: '--unprivileged')

test('word-size', executable('word-size', 'word-size.c',
  '../../src/core/atlas.c',
  '../../src/core/block.c',
  '../../src/harden/symbols.c',
  include_directories: [arch_include, '../../src', '../../src/internal'],
  dependencies: [libutile_dep, testlib, dl],
))
