# SPDX-License-Identifier: MIT
# Each page, with the other functions that it describes.
pages = {
  'utile_clone': ['utile_join'],
  'utile_create': ['utile_create_named', 'utile_kill'],
  'utile_get_stats': [],
  'utile_lock': ['utile_unlock'],
  'utile_malloc': ['utile_free'],
  'utile_mmap': ['utile_mprotect', 'utile_munmap'],
  'utile_set_name': ['utile_get_name'],
  'utile_supported': [],
  'utile_transfer_caps': ['utile_get', 'utile_revoke_caps'],
}

install_man('utile.7')
foreach page, aliases : pages
  install_man(page + '.3')
  foreach alias : aliases
    install_symlink(alias + '.3',
      pointing_to: page + '.3',
      install_dir: get_option('mandir') / 'man3',
    )
  endforeach
endforeach
