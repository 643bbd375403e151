kernel_files = files(
  '__init__.py',
  'atomics.py',
  'expressions.py',
  'library.py',
  'merging.py',
  'names.py',
  'portable.py',
  'raw.py',
  'shipping.py',
  'source.py',
  'statements.py',
  'surroundings.py',
  'values.py',
)
python.install_sources(kernel_files, subdir: 'trine/_kernels')
foreach file : kernel_files
  python_package += import('fs').copyfile(file)
endforeach
