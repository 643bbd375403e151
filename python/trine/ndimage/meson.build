ndimage_files = files(
  '__init__.py',
  '_arguments.py',
  '_interpolation.py',
  '_linear_filters.py',
  '_measurements.py',
  '_morphology.py',
  '_rank_filters.py',
)
python.install_sources(ndimage_files, subdir: 'trine/ndimage')
foreach file : ndimage_files
  python_package += import('fs').copyfile(file)
endforeach
