# SPDX-License-Identifier: MIT
foreach source : ['containers.cpp', 'heartbleed.c', 'minimal.c', 'threads.c']
  executable(fs.stem(source), source,
    dependencies: libutile_dep,
    install: true,
    install_dir: examples_dir,
  )
endforeach
