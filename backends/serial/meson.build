backend_code += {'serial': declare_dependency(
  link_whole: static_library('serial', files('plain_routines.cpp', 'plugin.cpp'), fft_sources,
    dependencies: backend_common,
    gnu_symbol_visibility: 'inlineshidden'),
  dependencies: cpu_routines)}
