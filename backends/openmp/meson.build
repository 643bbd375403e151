openmp = dependency('openmp', required: get_option('openmp'))
if not openmp.found()
  subdir_done()
endif

faster_products = []
cpu_kernels = []
foreach level, flags : cpu_levels
  cpu_kernels += static_library('kernels-' + level, 'kernels.cpp',
    cpp_args: flags + ['-fopenmp-simd', '-DTRINE_KERNELS=kernels_' + level],
    include_directories: project_includes,
    gnu_symbol_visibility: 'inlineshidden')
  faster_products += level == 'baseline' ? [] : cpu_products[level]
endforeach

backend_code += {'openmp': declare_dependency(
  link_whole: static_library('openmp',
    files('cpu_level.cpp', 'machine.cpp', 'plugin.cpp', 'scan.cpp', 'schedule.cpp', 'sort.cpp', 'team.cpp', 'tile.cpp',
          'tile_program.cpp'),
    faster_products,
    dependencies: [backend_common, openmp],
    gnu_symbol_visibility: 'inlineshidden'),
  link_with: cpu_kernels,
  dependencies: [cpu_routines, openmp])}
