# nanobind comes as sources, which each extension builds for itself.
nanobind_root = run_command(python, '-c', 'import nanobind; print(nanobind.__path__[0], end="")', check: true).stdout()
nanobind_version = run_command(python, '-c', 'import nanobind; print(nanobind.__version__, end="")', check: true).stdout()
assert(nanobind_version.version_compare('>=3.1'), 'nanobind 3.1 or later is needed, and this Python has ' + nanobind_version)
# Before 3.12, the stable ABI has no vectorcall. It also turns macros into calls, which are quicker without the PLT.
abi_flags = []
abi = {}
if portable
  abi_flags = ['-DPy_LIMITED_API=0x030c0000', '-fno-plt']
  abi = {'limited_api': '3.12'}
endif
# Without NDEBUG, it checks for the GIL at each change of a reference count.
nanobind_headers = declare_dependency(
  compile_args: ['-isystem', nanobind_root / 'include'] + abi_flags + (get_option('debug') ? [] : ['-DNDEBUG']),
  dependencies: python.dependency(include_type: 'system'))
nanobind = declare_dependency(
  link_with: static_library('nanobind',
    configure_file(input: 'src/nanobind.cpp.in', output: 'nanobind.cpp', configuration: {'root': nanobind_root}),
    cpp_args: ['-isystem', nanobind_root / 'ext/robin_map/include', '-fno-strict-aliasing', '-DNDEBUG'],
    dependencies: nanobind_headers,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: ['warning_level=0', 'werror=false'] + lighter_optimization),
  dependencies: nanobind_headers)

binding_sources = files(
  'src/analysis.cpp',
  'src/arithmetic.cpp',
  'src/arrangement.cpp',
  'src/array_object.cpp',
  'src/array_type.cpp',
  'src/buffers.cpp',
  'src/calls.cpp',
  'src/compiled_calls.cpp',
  'src/compiled_type.cpp',
  'src/distributions.cpp',
  'src/elementwise.cpp',
  'src/errors.cpp',
  'src/exchange.cpp',
  'src/file_object.cpp',
  'src/files.cpp',
  'src/functions.cpp',
  'src/guards.cpp',
  'src/image.cpp',
  'src/interrupts.cpp',
  'src/kernels.cpp',
  'src/module.cpp',
  'src/ndimage.cpp',
  'src/numerical.cpp',
  'src/operands.cpp',
  'src/operators.cpp',
  'src/resampling.cpp',
  'src/results.cpp',
  'src/runtime.cpp',
  'src/scalars.cpp',
  'src/series.cpp',
  'src/shortcuts.cpp',
  'src/signal.cpp',
  'src/sparse.cpp',
  'src/spatial.cpp',
  'src/special.cpp',
  'src/spectra.cpp',
  'src/streams.cpp',
  'src/subscripts.cpp',
  'src/validation.cpp',
  'src/variables.cpp',
)
subdir('trine')
