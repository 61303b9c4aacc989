# SPDX-License-Identifier: MIT
test_deps = declare_dependency(
  include_directories: [arch_include, uapi_include, include_directories('arch' / arch)],
  dependencies: [libutile_dep, testlib],
)

support = static_library('support', 'arch' / arch / 'dirty.S', 'private.c', 'support.c',
  # Exceptions pass through must_call().
  c_args: '-fexceptions',
  dependencies: test_deps,
)

plugins_dir = ptest_dir / 'plugins'
plugins_arg = '-DPLUGINS_DIR="@0@"'.format(get_option('prefix') / plugins_dir)
foreach name, dependencies : {'plain': [], 'tiles': libutile_dep}
  shared_module(name, 'plugins' / name + '.c',
    name_prefix: '',
    dependencies: dependencies,
    install: true,
    install_dir: plugins_dir,
  )
endforeach
shared_module('lazy', 'plugins/plain.c',
  name_prefix: '',
  link_args: '-Wl,-z,lazy',
  install: true,
  install_dir: plugins_dir,
)

programs = [
  'brackets.cpp',
  'calls.c',
  'common.c',
  'cxx.cpp',
  'examples.c',
  'lockdown.cpp',
  'malloc.c',
  'malloc-access.c',
  'malloc-corruption.c',
  'malloc-fork.c',
  'malloc-inspect.c',
  'malloc-threads.c',
  'policy.c',
  'private-process.c',
  'private-setid.c',
  'private-stacks.c',
  'private-unwind.cpp',
  'restrict.c',
  'stock.c',
  'traced.c',
]

foreach source : programs
  executable(fs.stem(source), source,
    c_args: ['-DEXAMPLES_DIR="@0@"'.format(get_option('prefix') / examples_dir), plugins_arg],
    dependencies: [test_deps, dl],
    link_with: support,
    install: true,
    install_dir: ptest_dir,
  )
endforeach

foreach name, more : {
  'gates': arch == 'arm' ? 'arch/arm/gates.c' : [],
  'gate-attacks': 'arch' / arch / 'gate-registers.S',
}
  executable(name, name + '.c', 'vault.c', more,
    c_args: plugins_arg,
    dependencies: [test_deps, dl],
    link_args: '-Wl,-z,relro,-z,now',
    link_with: support,
    install: true,
    install_dir: ptest_dir,
  )
endforeach

# glibc goes another way about the same thing under each of these flags.
fortify = ['-O2', '-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2']
no_unwind_tables = ['-fno-exceptions', '-fno-unwind-tables', '-fno-asynchronous-unwind-tables']
foreach name, build : {
  'private-cancel': ['private-cancel.c', no_unwind_tables],
  'private-cancel-unwind': ['private-cancel.c', '-fexceptions'],
  'private-signals': ['private-signals.c', '-U_FORTIFY_SOURCE'],
  'private-signals-fortify': ['private-signals.c', fortify],
}
  executable(name, build[0],
    c_args: build[1],
    dependencies: test_deps,
    link_with: support,
    install: true,
    install_dir: ptest_dir,
  )
endforeach

# Not linked with libutile.
executable('late-loading', 'late-loading.c',
  c_args: plugins_arg,
  dependencies: [testlib, dl],
  install: true,
  install_dir: ptest_dir,
)
