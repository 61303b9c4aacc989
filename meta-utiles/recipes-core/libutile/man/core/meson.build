# SPDX-License-Identifier: MIT
# Each page, with the other functions that it describes.
pages = {
  'utile_alloc_tag': [
    'utile_declassify',
    'utile_endorse',
    'utile_get_label',
    'utile_modify_label',
  ],
  'utile_call': ['utile_call_common', 'utile_call_pinned', 'utile_clone_private'],
  'utile_clone': ['utile_join'],
  'utile_create': ['utile_create_common', 'utile_create_named', 'utile_kill'],
  'utile_create_heap': ['utile_adopt_heap', 'utile_release_heap'],
  'utile_drop_all': [],
  'utile_enter': ['utile_leave'],
  'utile_find': ['utile_usable_size'],
  'utile_gate_seal': ['utile_gate_call'],
  'utile_get_stack': ['utile_close_stack', 'utile_open_stack'],
  'utile_get_stats': ['utile_tally'],
  'utile_grant': ['utile_revoke_grant'],
  'utile_lock': ['utile_lock_set', 'utile_unlock', 'utile_unlock_set'],
  'utile_lockdown': [],
  'utile_malloc': ['utile_aligned_alloc', 'utile_free', 'utile_trim'],
  'utile_mmap': ['utile_discard', 'utile_mprotect', 'utile_munmap'],
  'utile_restrict': [],
  'utile_set_fork_mode': ['utile_get_fork_mode'],
  'utile_set_name': ['utile_get_name'],
  'utile_set_option': ['utile_get_option'],
  'utile_supported': [],
  'utile_transfer_caps': ['utile_get', 'utile_revoke_caps'],
  'utile_view_create': [
    'utile_view_add',
    'utile_view_get',
    'utile_view_join',
    'utile_view_leave',
    'utile_view_remove',
  ],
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
