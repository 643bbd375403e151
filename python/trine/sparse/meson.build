sparse_files = files('__init__.py', '_arguments.py', '_arrays.py', '_builders.py', '_operators.py', 'linalg.py')
python.install_sources(sparse_files, subdir: 'trine/sparse')
foreach file : sparse_files
  python_package += import('fs').copyfile(file)
endforeach
