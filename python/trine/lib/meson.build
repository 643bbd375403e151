lib_files = files('__init__.py', 'stride_tricks.py')
python.install_sources(lib_files, subdir: 'trine/lib')
foreach file : lib_files
  python_package += import('fs').copyfile(file)
endforeach
