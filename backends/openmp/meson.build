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

embedded_prelude = custom_target(
  input: 'compiled/prelude.h',
  output: 'embedded_prelude.cpp',
  command: [embed, 'backends/openmp/compiled/emitter.hpp', 'trine::openmp::prelude', 'text', '@INPUT@'],
  capture: true)

backend_code += {'openmp': declare_dependency(
  link_whole: static_library('openmp',
    files('compiled/body.cpp', 'compiled/compiler.cpp', 'compiled/emitter.cpp', 'compiled/formulas.cpp',
          'compiled/lanes.cpp', 'compiled/values.cpp', 'cpu_level.cpp', 'machine.cpp', 'machine_state.cpp', 'plugin.cpp',
          'scan.cpp', 'schedule.cpp', 'sort.cpp', 'tallies.cpp', 'team.cpp', 'tile.cpp', 'tile_program.cpp'),
    embedded_prelude,
    faster_products,
    dependencies: [backend_common, openmp],
    gnu_symbol_visibility: 'inlineshidden'),
  link_with: cpu_kernels,
  dependencies: [cpu_routines, openmp])}
