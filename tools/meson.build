trine_command = executable('trine', 'conformance.cpp', 'trine.cpp',
  include_directories: project_includes,
  override_options: lighter_optimization,
  dependencies: [trine_dep, fmt],
  install: true,
  install_rpath: '$ORIGIN' / libdir_from_bindir)
