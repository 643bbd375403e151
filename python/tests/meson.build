# A suite is named after its file.
python_suites = ['array', 'c_interface', 'conversion', 'ecosystem', 'elementwise', 'fft', 'indexing', 'linalg', 'manipulation',
                 'process', 'random', 'reductions', 'residency', 'sorting', 'statistics']
python_runs = [
  ['python-serial', {'TRINE_BACKEND': 'serial'}, python_suites],
  ['python-openmp', on_openmp, python_suites],
  ['python-eigen', on_openmp + {'TRINE_BLAS': 'eigen'}, ['linalg']],
  ['python-cuda', on_gpu, python_suites],
]
foreach run : python_runs
  foreach name : run[2]
    test(name, python,
      args: ['-B', '-m', 'pytest', '--quiet', meson.current_source_dir() / 'test_@0@.py'.format(name)],
      suite: run[0],
      env: run[1] + {'PYTHONPATH': meson.project_build_root() / 'python', 'TRINE_CACHE_DIR': test_cache},
      depends: python_package + plugins,
      timeout: 1200)
  endforeach
endforeach

test('wheel', find_program('../../tests/package/use_wheel.sh'), args: python.full_path(), suite: 'package', timeout: 1200)
