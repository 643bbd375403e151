openmp = dependency('openmp', required: get_option('openmp'))
if not openmp.found()
  subdir_done()
endif

isolated_code = []
cpu_kernels = []
foreach level, flags : cpu_levels
  cpu_kernels += static_library('kernels-' + level, 'kernels.cpp',
    cpp_args: flags + ['-fopenmp-simd', '-DTRINE_KERNELS=kernels_' + level],
    include_directories: project_includes,
    gnu_symbol_visibility: 'inlineshidden')
  isolated_code += level == 'baseline' ? [] : cpu_products[level]

  table = 'trine_vector_routines_' + level
  code = static_library('vector-routines-' + level,
    files('vector/distances.cpp', 'vector/iir.cpp', 'vector/quicksort.cpp', 'vector/resize.cpp', 'vector/table.cpp'),
    fft_sources,
    cpp_args: flags + ['-ffp-contract=fast',  '-DTRINE_VECTOR_ROUTINES=' + table] + cpp.get_supported_arguments('-fno-gnu-unique'),
    include_directories: project_includes,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: ['b_lto=false'],
    build_by_default: false)
  isolated_code += custom_target(
    input: code.extract_all_objects(recursive: false),
    output: 'vector-routines-@0@.o'.format(level),
    command: [isolate, table, '@OUTPUT@', '@INPUT@'])
endforeach

embedded_prelude = custom_target(
  input: 'compiled/prelude.h',
  output: 'embedded_prelude.cpp',
  command: [embed, 'backends/openmp/compiled/frame.hpp', 'trine::openmp::prelude', 'text', '@INPUT@'],
  capture: true)

backend_code += {'openmp': declare_dependency(
  link_whole: static_library('openmp',
    files('arena.cpp', 'batch.cpp', 'compiled/body.cpp', 'compiled/compiler.cpp', 'compiled/counted_loop.cpp',
          'compiled/direct.cpp', 'compiled/emitter.cpp', 'compiled/formulas.cpp', 'compiled/frame.cpp',
          'compiled/function.cpp', 'compiled/lanes.cpp', 'compiled/scalar_emitter.cpp', 'compiled/values.cpp',
          'cpu_level.cpp', 'in_place.cpp', 'launch.cpp', 'plugin.cpp', 'prefetcher.cpp', 'product_sum.cpp',
          'reduction_state.cpp', 'row_interpreter.cpp', 'scan.cpp', 'schedule.cpp', 'script.cpp',
          'sequence.cpp', 'sequence_planner.cpp', 'sort.cpp', 'streamer.cpp', 'tallies.cpp', 'tasks.cpp',
          'team.cpp', 'tile.cpp', 'tile_interpreter.cpp', 'tile_program.cpp', 'wavefront.cpp'),
    embedded_prelude,
    isolated_code,
    dependencies: [backend_common, openmp],
    gnu_symbol_visibility: 'inlineshidden'),
  link_with: cpu_kernels,
  dependencies: [cpu_routines, openmp])}
