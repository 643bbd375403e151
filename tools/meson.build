command_code = static_library('command', 'command.cpp', 'conformance.cpp',
  include_directories: project_includes,
  override_options: lighter_optimization,
  dependencies: fmt,
  gnu_symbol_visibility: 'inlineshidden')

if not wheel
  trine_command = executable('trine', 'trine.cpp',
    include_directories: project_includes,
    link_with: command_code,
    dependencies: trine_dep,
    install: true,
    install_rpath: '$ORIGIN' / libdir_from_bindir)
endif
