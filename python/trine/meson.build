# The build directory holds a whole package too, for the tests.
package_files = files(
  '__init__.py',
  '_core.pyi',
  '_creation.py',
  '_dtypes.py',
  '_elementwise.py',
  '_errors.py',
  '_exchange.py',
  '_file_arguments.py',
  '_files.py',
  '_flat_indices.py',
  '_grids.py',
  '_indices.py',
  '_info.py',
  '_manipulation.py',
  '_memory.py',
  '_methods.py',
  '_numpy_protocols.py',
  '_orders.py',
  '_pickling.py',
  '_products.py',
  '_reductions.py',
  '_runtime.py',
  '_shortcuts.py',
  '_sorting.py',
  '_statistics.py',
  '_subclasses.py',
  '_tracing.pyi',
  '_typing.py',
  '_ufunc.py',
  '_validation.py',
  'dask.py',
  'fft.py',
  'image.py',
  'linalg.py',
  'py.typed',
  'random.py',
  'series.py',
  'signal.py',
  'spatial.py',
)
python.install_sources(package_files, subdir: 'trine')
python_package = []
foreach file : package_files
  python_package += import('fs').copyfile(file)
endforeach

subdir('_kernels')

python_package += python.extension_module('_core', binding_sources,
  dependencies: [trine_dep, nanobind, fmt],
  include_directories: project_includes,
  override_options: lighter_optimization,
  install: true,
  install_rpath: wheel ? '$ORIGIN' : libdir,
  subdir: 'trine')
