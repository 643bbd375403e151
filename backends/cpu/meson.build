eigen = dependency('eigen3', version: '>=3.4', include_type: 'system')
# GCC sees unset values inside Eigen's vector code and its own intrinsics that are not there.
eigen_flags = ['-DNDEBUG', '-DEIGEN_MPL2_ONLY'] + cpp.get_supported_arguments('-Wno-uninitialized', '-Wno-maybe-uninitialized')
# Eigen's kernels hold almost no code of ours, and take very long to build with UBSan. ASan still sees them.
eigen_kernel_flags = eigen_flags + (get_option('b_sanitize').contains('undefined') ? ['-fno-sanitize=undefined'] : [])

cpu_levels = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  cpu_levels = {
    'baseline': ['-march=x86-64'],
    'v3': ['-march=x86-64-v3'],
    'v4': ['-march=x86-64-v4', '-mprefer-vector-width=512'],
  }
endif

# A cross file names the two tools for its machine.
isolate = [find_program('isolate.sh'), find_program('ld'), find_program('objcopy')]
cpu_products = {}
foreach level, flags : cpu_levels
  table = 'trine_products_' + level
  code = static_library('products-' + level, 'products.cpp',
    cpp_args: flags + ['-ffp-contract=fast', '-DTRINE_PRODUCTS=' + table] + cpp.get_supported_arguments('-fno-gnu-unique'),
    include_directories: project_includes,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: ['b_lto=false'] + lighter_optimization,
    build_by_default: false)
  cpu_products += {level: custom_target(
    input: code.extract_all_objects(recursive: false),
    output: 'products-@0@.o'.format(level),
    command: [isolate, table, '@OUTPUT@', '@INPUT@'])}
endforeach

eigen_factors = []
foreach name, scalar : {'real': 'double', 'complex': 'Complex'}
  eigen_factors += static_library('eigen-factors-' + name, 'eigen_factors.cpp',
    cpp_args: eigen_kernel_flags + ['-DTRINE_SCALAR=' + scalar],
    include_directories: project_includes,
    dependencies: eigen,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: lighter_optimization)
endforeach

fft_sources = files('fft.cpp', 'fourier.cpp', 'stockham.cpp')

cpu_routines = declare_dependency(
  link_with: static_library('cpu-routines',
    files('iir.cpp', 'large_stack.cpp', 'matmul.cpp', 'openblas.cpp', 'routine_dispatch.cpp',
          'spectral.cpp', 'team.cpp', 'triangular.cpp'),
    cpu_products['baseline'],
    cpp_args: eigen_flags,
    link_with: eigen_factors,
    dependencies: [backend_common, eigen],
    gnu_symbol_visibility: 'inlineshidden'),
  dependencies: backend_common)
