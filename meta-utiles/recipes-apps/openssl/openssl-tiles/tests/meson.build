# SPDX-License-Identifier: MIT
ptest_dir = get_option('prefix') / get_option('ptest_dir')
policies_dir = ptest_dir / 'policies'
harness_dir = '..' / get_option('harness_dir')
census_dir = '..' / get_option('census_dir')
programs = ['export', 'foreign', 'keys', 'legacy', 'mistakes', 'numbers', 'quic', 'separation', 'tls']

install_data(harness_dir / 'run-ptest', install_dir: ptest_dir, install_mode: 'rwxr-xr-x')

policies = {
  'shared': 'keys = process\nsessions = shared',
  'separate': 'keys = per-key\nsessions = per-session',
  'sessions': 'keys = off\nsessions = shared',
  'log': 'keys = process\nsessions = shared\nexport = log',
  'deny': 'keys = process\nsessions = shared\nexport = deny',
}
foreach name, settings : policies
  sections = []
  foreach program : programs
    sections += '[@0@]\n@1@'.format(ptest_dir / program, settings)
  endforeach
  configure_file(
    input: 'policy.in',
    output: name + '.conf',
    configuration: {'SECTIONS': '\n'.join(sections)},
    install_dir: policies_dir,
  )
endforeach

includes = include_directories(harness_dir, census_dir)
# Applications still use the legacy interfaces.
test_args = ['-DPOLICIES_DIR="@0@"'.format(policies_dir), '-DOPENSSL_SUPPRESS_DEPRECATED']
dependencies = [openssl, threads, dependency('libutile')]

support = static_library('support',
  harness_dir / 'harness.c', census_dir / 'needles.c', census_dir / 'readable.c',
  'connection.c', 'support.c',
  c_args: test_args,
  include_directories: includes,
  dependencies: dependencies,
)

foreach program : programs
  executable(program, program + '.c',
    c_args: test_args,
    include_directories: includes,
    link_with: support,
    dependencies: dependencies,
    install: true,
    install_dir: ptest_dir,
  )
endforeach
