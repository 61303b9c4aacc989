# SPDX-License-Identifier: MIT
json = dependency('json-c', include_type: 'system')

sandbox = []
if host_machine.cpu_family() in ['arm', 'aarch64']
  module_dir = get_option('prefix') / get_option('libdir') / 'utiles-collector'
  shared_module('answer', 'src/answer.c',
    name_prefix: '',
    include_directories: '../shared',
    dependencies: json,
    install: true,
    install_dir: module_dir,
  )
  sandbox = declare_dependency(
    compile_args: '-DANSWER_MODULE="@0@"'.format(module_dir / 'answer.so'),
    dependencies: dependency('libutile-sandbox'),
  )
endif

executable('utiles-collector',
  'src/answer.c',
  'src/api.c',
  'src/batch.c',
  'src/config.c',
  'src/credential.c',
  'src/fields.c',
  'src/handover.c',
  'src/http.c',
  'src/journal.c',
  'src/main.c',
  'src/parser.c',
  'src/reader.c',
  'src/relay.c',
  'src/service.c',
  'src/spool.c',
  'src/sql.c',
  'src/state.c',
  'src/store.c',
  'src/system.c',
  'src/textfile.c',
  'src/update.c',
  'src/uplink.c',
  'src/wipe.c',
  dependencies: [
    json,
    sandbox,
    shared,
    dependency('libsystemd'),
    dependency('sqlite3', version: '>= 3.35'),
    dependency('threads'),
    dependency('utile-monitor'),
  ],
  install: true,
)

configure_file(
  input: 'data/utiles-collector.service.in',
  output: 'utiles-collector.service',
  configuration: places,
  install_dir: 'lib/systemd/system',
)
configure_file(
  input: 'data/policy.conf.in',
  output: 'utiles-collector.conf',
  configuration: places,
  install_dir: 'lib/utiles/policy.d',
  install_mode: 'rw-r--r--',
)
install_data('data/sysusers.conf', rename: 'utiles-collector.conf', install_dir: 'lib/sysusers.d')
install_data('data/tmpfiles.conf', rename: 'utiles-collector.conf', install_dir: 'lib/tmpfiles.d')
install_data('data/collector.conf', install_dir: get_option('sysconfdir') / 'utiles')
install_man('man/utiles-collector.8', 'man/utiles-collector.conf.5')

if get_option('tests')
  executable('violate', 'tests/violate.c',
    dependencies: dependency('libutile'),
    install: true,
    install_dir: ptest_dir,
  )
  shared_module('faulty-parser', 'tests/faulty-parser.c',
    name_prefix: '',
    include_directories: '../shared',
    install: true,
    install_dir: ptest_dir,
  )
  install_data('tests/spool-1.db', install_dir: ptest_dir)
endif
