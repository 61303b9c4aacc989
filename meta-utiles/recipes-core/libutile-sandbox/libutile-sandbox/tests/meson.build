# SPDX-License-Identifier: MIT
add_languages('cpp', native: false)

ptest_dir = get_option('ptest_dir')
harness_dir = '..' / get_option('harness_dir')
# A directory of their own, where run-ptest does not take them for tests.
libraries_dir = ptest_dir / 'libraries'

install_data(harness_dir / 'run-ptest', install_dir: ptest_dir, install_mode: 'rwxr-xr-x')

libraries = {
  'hostile': ['libraries/hostile.c', 'libraries/hostile-registers.S'],
  'plain': ['libraries/plain.c'],
  'throwing': ['libraries/throwing.cpp'],
  'yielding': ['libraries/yielding.c'],
}
foreach name, sources : libraries
  shared_module(name, sources,
    name_prefix: '',
    include_directories: [public_include, uapi_include, include_directories('../guest')],
    dependencies: threads,
    install: true,
    install_dir: libraries_dir,
  )
endforeach

places = [
  '-DLIBRARIES_DIR="@0@"'.format(get_option('prefix') / libraries_dir),
  '-DEXAMPLES_DIR="@0@"'.format(get_option('prefix') / examples_dir),
]
support = declare_dependency(
  link_with: static_library('support', harness_dir / 'harness.c', 'support.c',
    c_args: places,
    include_directories: include_directories(harness_dir),
    dependencies: sandbox_dep,
  ),
  compile_args: places,
  include_directories: [uapi_include, include_directories(harness_dir)],
  dependencies: [sandbox_dep, dl],
)

programs = {
  'callbacks.c': [],
  'calls.c': [],
  'containment.c': [],
  'coroutines.c': [],
  'cxx.cpp': [],
  'failures.c': [],
  'loading.c': [],
  'memory.c': [],
  'real-libraries.c': workloads,
  'stock.c': [],
  'system-calls.c': [],
  'threads.c': [],
}
foreach source, more : programs
  executable(fs.stem(source), source,
    dependencies: [support, more],
    install: true,
    install_dir: ptest_dir,
  )
endforeach
