trine_command = executable('trine', 'trine.cpp',
  dependencies: [trine_dep, fmt],
  install: true,
  install_rpath: '$ORIGIN' / libdir_from_bindir)
