# SPDX-License-Identifier: MIT
project('utiles-system', 'c',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['buildtype=debugoptimized', 'warning_level=2'],
)

prefix = get_option('prefix')
etc = get_option('sysconfdir') / 'utiles'
libexec = get_option('libexecdir') / 'utiles-system'
systemd = 'lib/systemd'
units = systemd / 'system'

# For the units
paths = {
  'etc': prefix / etc,
  'libexec': prefix / libexec,
  'sbindir': prefix / get_option('sbindir'),
}

subdir('firewall')
subdir('limits')
subdir('lockdown')
subdir('network')
subdir('ssh')
subdir('storage')
subdir('update')
