openmp = dependency('openmp', required: get_option('openmp'))
if not openmp.found()
  subdir_done()
endif

cpu_levels = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  cpu_levels = {
    'baseline': ['-march=x86-64'],
    'v3': ['-march=x86-64-v3'],
    'v4': ['-march=x86-64-v4', '-mprefer-vector-width=512'],
  }
endif

cpu_kernels = []
foreach level, flags : cpu_levels
  cpu_kernels += static_library('kernels-' + level, 'kernels.cpp',
    cpp_args: flags + ['-fopenmp-simd', '-DTRINE_KERNELS=kernels_' + level],
    include_directories: project_includes,
    gnu_symbol_visibility: 'inlineshidden')
endforeach

backend_code += {'openmp': declare_dependency(
  link_whole: static_library('openmp',
    files('cpu_level.cpp', 'machine.cpp', 'plugin.cpp', 'schedule.cpp', 'team.cpp', 'tile.cpp', 'tile_program.cpp'),
    dependencies: [backend_common, openmp],
    gnu_symbol_visibility: 'inlineshidden'),
  link_with: cpu_kernels,
  dependencies: [backend_common, openmp])}
