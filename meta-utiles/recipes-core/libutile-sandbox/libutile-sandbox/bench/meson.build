# SPDX-License-Identifier: MIT
executable('sandbox', 'sandbox.c',
  dependencies: workloads,
  install: true,
  install_dir: private_dir / 'bench',
)
