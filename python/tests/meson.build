# A suite is named after its file.
kernel_suites = [
  'kernel_arrays', 'kernel_changes', 'kernel_errors', 'kernel_examples', 'kernel_groups', 'kernel_idioms',
  'kernel_language', 'kernel_numbers', 'kernel_programs', 'kernel_proofs', 'kernel_updates', 'kernel_vectors']
linalg_suites = ['factorisations', 'linalg', 'products']
python_suites = kernel_suites + linalg_suites + [
  'archives', 'array', 'benchmark', 'c_interface', 'compile', 'compile_floats', 'compile_routines',
  'compile_state', 'compile_surroundings', 'compiled_programs', 'conversion', 'convolution', 'covariance', 'dask', 'distances',
  'ecosystem', 'elementwise', 'fft', 'file_objects', 'filter_design', 'filters', 'gpu_choice', 'grids', 'image_files',
  'image_quirks', 'images', 'immediates', 'in_place', 'index_errors', 'indexing', 'interrupts', 'job_examples',
  'known_faults', 'large_inputs', 'large_results', 'manipulation', 'masked_values', 'masked_writes', 'memory_order', 'numpy_functions',
  'openblas_and_stacks', 'other_libraries', 'pickling', 'process', 'profile', 'program_benchmark', 'protocols', 'queue',
  'random', 'random_programs', 'ranges', 'raw_kernels', 'reductions', 'residency', 'rounding', 'saving', 'scalars',
  'series', 'shifted_writes', 'simulation_examples', 'sorting', 'statement_launches', 'statement_memory', 'statistics', 'stored_pickles',
  'streams', 'ufuncs', 'validate', 'validation', 'walks', 'wavefronts', 'whole_programs']
python_suites += [
  'arrangement', 'calculus', 'command', 'complex_order', 'distributions', 'interop', 'members', 'padding', 'partition', 'polynomials', 'random_state', 'sets',
  'summaries', 'sweep', 'tensors', 'ufunc_methods']
sparse_suites = ['sparse', 'sparse_solvers']
python_suites += sparse_suites + [
  'cosine_transforms', 'electrocardiogram', 'ndimage_filters', 'ndimage_interpolation', 'ndimage_objects', 'ndimage_pipelines',
  'peaks', 'poisson_example', 'resampling', 'solvers', 'special', 'special_accuracy', 'spectra']
python_runs = [
  ['python-serial', {'TRINE_BACKEND': 'serial'}, python_suites],
  ['python-openmp', on_openmp, python_suites + ['manual', 'names', 'reference']],
  ['python-openmp-interpreted', on_openmp + {'TRINE_JIT': 'never'}, kernel_suites],
  ['python-openmp-compiled', on_openmp + {'TRINE_JIT': 'always'}, kernel_suites + ['ufunc_methods', 'walks', 'wavefronts']],
  ['python-queued', on_openmp + all_queued,
   ['array', 'elementwise', 'index_errors', 'indexing', 'manipulation', 'masked_writes', 'members', 'memory_order',
    'reductions', 'shifted_writes', 'ufunc_methods']],
  ['python-eigen', on_openmp + {'TRINE_BLAS': 'eigen'}, linalg_suites],
  ['python-cuda', on_gpu, python_suites + ['manual']],
  ['python-cuda-interpreted', on_gpu + {'TRINE_JIT': 'never'}, kernel_suites],
  ['python-cuda-compiled', on_gpu + {'TRINE_JIT': 'always'}, kernel_suites],
]
python_runs += [['python-queued', on_openmp + all_queued, sparse_suites]]
if host_machine.cpu_family() == 'x86_64'
  python_runs += [['python-openmp-compiled-v3', on_openmp + {'TRINE_JIT': 'always', 'TRINE_CPU_LEVEL': 'v3'}, ['kernel_programs']]]
endif
if 'cuda' in backend_code
  python_runs += [['python-nvrtc', on_nvrtc, kernel_suites + ['raw_kernels', 'ufunc_methods']]]
endif
foreach run : python_runs
  foreach name : run[2]
    test(name, python,
      args: ['-B', '-m', 'pytest', '--quiet', meson.current_source_dir() / 'test_@0@.py'.format(name)],
      suite: [run[0]] + (run[0] in main_runs ? [] : ['matrix']),
      env: run[1] + {'PYTHONPATH': meson.project_build_root() / 'python', 'TRINE_CACHE_DIR': test_cache}
        + (name == 'random_programs' ? all_queued : {})
        + (name == 'compiled_programs' ? {'TRINE_TEST_RERUN': rerun_library.full_path()} : {})
        # The caches of many threads would hold its arrays whole.
        + (name == 'wavefronts' ? {'TRINE_NUM_THREADS': '2'} : {}),
      depends: python_package + helpers,
      # The longest suites start first, so that none runs alone at the end.
      priority: name in ['compiled_programs', 'dask', 'manual', 'random_programs', 'whole_programs'] ? 1 : 0,
      timeout: 1200)
  endforeach
endforeach

test('wheel', find_program('../../tests/package/use_wheel.sh'), args: python.full_path(), suite: ['package', 'matrix'],
  timeout: 2400)
