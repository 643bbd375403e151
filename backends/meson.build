backend_common = declare_dependency(
  link_with: static_library('backend-common',
    files(
      'common/background_worker.cpp',
      'common/host_ops.cpp',
      'common/kernel_cache.cpp',
      'common/plugin_support.cpp',
      'common/reference_interpreter.cpp',
      'common/registers.cpp',
      'common/tiers.cpp',
      'common/transition.cpp',
    ),
    dependencies: [support, system],
    gnu_symbol_visibility: 'inlineshidden'),
  dependencies: [support, system])

embed = find_program('common/embed.sh')

# For each backend that can be built, everything that goes into its plug-in.
backend_code = {}
# Where plug-ins in a wheel also look for the libraries that they load.
wheel_search_path = []
subdir('cpu')
subdir('serial')
subdir('openmp')
subdir('cuda')
