doctest = dependency('doctest', include_type: 'system')

# Every backend and tier runs each of these suites, which are named after their files.
array_suites = ['complex', 'creation', 'devices', 'dtypes', 'files', 'fusion', 'gather', 'integers', 'large', 'reals',
                'reductions', 'views']
sources = files('helpers.cpp', 'main.cpp')
foreach suite : array_suites
  sources += files('arrays' / suite + '.cpp')
endforeach

suite_program = executable('trine-tests', sources,
  cpp_args: ['-DTRINE_TEST_DATA="@0@"'.format(meson.current_source_dir() / 'data')],
  dependencies: [trine_dep, doctest, support, system],
  override_options: ['optimization=1'])

common_environment = {'TRINE_CACHE_DIR': meson.current_build_dir() / 'kernel-cache'}
on_gpu = {'TRINE_BACKEND': 'cuda', 'TRINE_TEST_OPTIONAL': 'cuda'}
configurations = {
  'serial': {'TRINE_BACKEND': 'serial'},
  'cuda-interpreted': on_gpu + {'TRINE_JIT': 'never'},
  'cuda-compiled': on_gpu + {'TRINE_JIT': 'always'},
  'cuda-auto': on_gpu + {'TRINE_JIT': 'auto'},
}
if 'openmp' in backend_code
  foreach level, flags : cpu_levels
    configurations += {'openmp-' + level: {'TRINE_BACKEND': 'openmp', 'TRINE_CPU_LEVEL': level}}
  endforeach
endif
if 'cuda' in backend_code
  cpu_backend = 'openmp' in backend_code ? 'openmp' : 'serial'
  plugins += shared_library('trine-backend-nvrtc', 'plugins/nvrtc.cpp',
    cpp_args: [
      '-DTRINE_TEST_ARCHITECTURE=' + cuda_targets[0].replace('sm_', ''),
      '-DTRINE_TEST_CPU_PLUGIN="@0@/libtrine-backend-@1@.so"'.format(meson.project_build_root(), cpu_backend),
    ],
    dependencies: cuda_compiler,
    gnu_symbol_visibility: 'inlineshidden')
  configurations += {'nvrtc': {'TRINE_BACKEND': 'nvrtc', 'TRINE_PLUGIN_PATH': meson.current_build_dir()}}
endif

foreach configuration, variables : configurations
  foreach suite : array_suites
    test(suite, suite_program, args: '--test-suite=' + suite, suite: configuration,
      env: common_environment + variables, depends: plugins, timeout: 900)
  endforeach
endforeach
