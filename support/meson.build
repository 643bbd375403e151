support = declare_dependency(
  link_with: static_library('support', 'files.cpp', 'saving.cpp',
    include_directories: project_includes,
    gnu_symbol_visibility: 'inlineshidden'),
  include_directories: project_includes,
  dependencies: fmt)
