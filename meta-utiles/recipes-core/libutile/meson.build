# SPDX-License-Identifier: MIT
project('libutile', 'c',
  version: files('VERSION'),
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: [
    'buildtype=debugoptimized',
    'c_std=gnu11',
    'cpp_std=c++17',
    'warning_level=2',
  ],
)

# Each part's package and its folders. A part may use those above it, and only through
# dependency(), because each recipe builds one part and has no other's files.
parts = [
  ['core', 'libutile', ['src', 'man', 'examples', 'bench', 'tests']],
  ['policy', 'libutile-policy', ['src', 'man', 'tests']],
  ['harden', 'libutile-harden', ['src', 'man', 'bench', 'tests']],
  ['sandbox', 'libutile-sandbox', ['src', 'man', 'examples', 'bench', 'tests']],
  ['utilectl', 'utilectl', ['src', 'man', 'tests']],
]

# On any other processor the libraries build too, and their calls fail with ENOSYS.
ports = {'arm': 'arm', 'aarch64': 'arm64'}
has_tiles = host_machine.cpu_family() in ports
arch = ports.get(host_machine.cpu_family(), 'generic')
arch_include = include_directories('src/arch' / arch)
arch_sources = []
foreach name : has_tiles ? ['gate-exit.S', 'switch.S'] : []
  arch_sources += files('src/arch' / arch / name)
endforeach
arch_link_args = []
if arch == 'arm64'
  arch_sources += files('src/arch/arm64/personality.c')
  arch_link_args += '-Wl,--wrap=__gcc_personality_v0'
endif

# The tests run the examples, and use the benchmarks' workloads.
wanted = {
  'src': true,
  'man': true,
  'examples': get_option('examples') or get_option('tests'),
  'bench': has_tiles and (get_option('benchmarks') or get_option('tests')),
  'tests': has_tiles and get_option('tests'),
}

fs = import('fs')
pkgconfig = import('pkgconfig')
cc = meson.get_compiler('c')
threads = dependency('threads')
dl = dependency('dl')

add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    # Or every atomic operation is a call, and every program that starts asks which kind to make.
    '-mno-outline-atomics',
  ),
  language: 'c',
)

uapi_dir = get_option('uapi_dir')
if not fs.is_file(uapi_dir / 'linux/utile.h')
  error('no linux/utile.h in "@0@": set the option uapi_dir'.format(uapi_dir))
endif
uapi_include = include_directories(uapi_dir)

if wanted['examples']
  add_languages('cpp', native: false)
endif
if wanted['bench']
  testlib = dependency('utile-testlib')
endif

foreach row : parts
  part = row[0]
  package = row[1]
  if part not in get_option('parts')
    continue
  endif

  private_dir = get_option('libexecdir') / package
  ptest_dir = get_option('ptest_dir').replace('@PACKAGE@', package)
  foreach folder : row[2]
    if wanted[folder]
      subdir(folder / part)
    endif
  endforeach
  if wanted['tests']
    install_data(testlib.get_variable('scriptsdir') / 'run-ptest', install_dir: ptest_dir)
  endif
endforeach

if get_option('tests') and not has_tiles
  subdir('tests/portable')
endif
