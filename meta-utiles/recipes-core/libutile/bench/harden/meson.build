# SPDX-License-Identifier: MIT
bench_dir = private_dir / 'bench'
hardening = ['-Wl,-z,relro,-z,now']

bench_args = '-DBENCH_DIR="@0@"'.format(get_option('prefix') / bench_dir)
work = files('work.c', 'work-heap.c', 'work-syscalls.c', 'work-threads.c')

# Two programs, linked in each way and under a name for each policy.
foreach name, link_args : {
  'small-plain': [],
  'small-start': start_link_args,
  'small-threads': threads_link_args,
  'work-plain': [],
  'work-threads': threads_link_args,
}
  is_small = name.startswith('small')
  executable(name, is_small ? 'small.c' : work,
    c_args: bench_args,
    link_args: hardening + link_args,
    link_depends: [libstart, libharden],
    dependencies: is_small ? [] : [threads, testlib],
    pie: true,
    install: true,
    install_dir: bench_dir,
  )
endforeach

private = 'stacks = private\nheaps = private'
foreach name, settings : {'small-start': '', 'small-threads': private, 'work-threads': private}
  configure_file(
    input: 'policy.conf.in',
    output: name + '.conf',
    configuration: {'program': get_option('prefix') / bench_dir / name, 'settings': settings},
    install_dir: 'lib/utiles/policy.d',
  )
endforeach

executable('harden', 'harden.c',
  c_args: bench_args,
  dependencies: testlib,
  install: true,
  install_dir: bench_dir,
)
