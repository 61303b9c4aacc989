# SPDX-License-Identifier: MIT
libutile = dependency('libutile')
# Each shared library that a program loads adds about a tenth to its start.
policy = dependency('libutile-policy', static: true)
policy_headers = policy.partial_dependency(compile_args: true, includes: true)

subdir('start')

libharden = shared_library('utile-harden',
  'chain.c',
  'code.c',
  'create.c',
  'cxx.c',
  'deepbind.c',
  'entry.c',
  'explain.c',
  'fork.c',
  'heap.c',
  'large.c',
  'ledger.c',
  'lockdown.c',
  'malloc.c',
  'naming.c',
  'next.c',
  'runtimes.c',
  'settings.c',
  'site.c',
  'symbols.c',
  'text.c',
  'thread.c',
  include_directories: [arch_include, '../internal', '../ledger'],
  dependencies: [libutile, policy, threads, dl],
  c_args: [
    # Exceptions and cancellation pass through.
    '-fexceptions',
    # The way to the allocator's callers leads through functions that never throw.
    '-funwind-tables',
    # Or the compiler turns our malloc() and memset() into a call of our calloc().
    '-fno-builtin-malloc',
  ],
  gnu_symbol_visibility: 'hidden',
  link_args: [
    '-Wl,--exclude-libs=ALL',
    '-Wl,-z,nodelete',
    '-Wl,-z,relro,-z,now',
    '-static-libgcc',
  ],
  version: '0.1.0',
  install: true,
)

threads_link_args = start_link_args + ['-specs=' + threads_specs, '-L' + meson.current_build_dir()]
