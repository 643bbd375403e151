signal_files = files(
  '__init__.py',
  '_arguments.py',
  '_convolution.py',
  '_design.py',
  '_filters.py',
  '_resampling.py',
  '_smoothing.py',
  '_spectra.py',
  '_waveforms.py',
)
python.install_sources(signal_files, subdir: 'trine/signal')
foreach file : signal_files
  python_package += import('fs').copyfile(file)
endforeach
