backend_code += {'serial': declare_dependency(
  link_whole: static_library('serial', 'plugin.cpp',
    dependencies: backend_common,
    gnu_symbol_visibility: 'inlineshidden'),
  dependencies: backend_common)}
