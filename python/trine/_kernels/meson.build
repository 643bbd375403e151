kernel_files = files(
  '__init__.py',
  'aliasing.py',
  'arguments.py',
  'arrays.py',
  'atomics.py',
  'draws.py',
  'expressions.py',
  'folds.py',
  'formulas.py',
  'helpers.py',
  'iteration.py',
  'library.py',
  'merging.py',
  'names.py',
  'portable.py',
  'raw.py',
  'refusals.py',
  'sequences.py',
  'shipping.py',
  'source.py',
  'statements.py',
  'surroundings.py',
  'texts.py',
  'values.py',
  'views.py',
)
python.install_sources(kernel_files, subdir: 'trine/_kernels')
foreach file : kernel_files
  python_package += import('fs').copyfile(file)
endforeach
