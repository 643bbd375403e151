# Debian's package has no pkg-config file.
cpp.has_header('doctest/doctest.h', required: true)

# A suite is named after its file. Every backend and tier runs those in arrays/.
suites = {
  'arrays': ['compile', 'complex', 'creation', 'devices', 'dtypes', 'fft', 'files', 'frozen', 'fusion', 'gather', 'half',
             'host', 'image', 'integers', 'kernel_vectors', 'kernels', 'large', 'linalg', 'manipulation', 'memory', 'random',
             'reals', 'reductions', 'scans', 'scatter', 'schedules', 'series', 'sharing', 'signal', 'sorting', 'spatial',
             'statistics', 'threads', 'views', 'writes',
             'ndimage', 'sparse', 'special', 'spectra',
             'analysis', 'arrangement', 'ufunc_methods'],
  'cuda': ['batches', 'context', 'filtered', 'scripts', 'stubs', 'tf32'],
  'internal': ['cache', 'commands', 'crowding', 'host_scripts', 'ir', 'limits'],
  'process': ['affinity', 'compilers', 'debugger', 'exit', 'fallback', 'installed', 'mpi', 'programs', 'selection', 'starved', 'tiers'],
}
sources = files('helpers.cpp', 'main.cpp')
foreach directory, names : suites
  foreach name : names
    sources += files(directory / name + '.cpp')
  endforeach
endforeach

places = [
  '-DTRINE_TEST_SOURCE="@0@"'.format(meson.project_source_root()),
  '-DTRINE_TEST_BUILD="@0@"'.format(meson.project_build_root()),
]
# With a sanitizer, -Og builds in three fifths of the time of -O1, and the suites run as quickly.
suite_program = executable('trine-tests', sources,
  cpp_args: places,
  include_directories: core_includes,
  objects: core_code.extract_objects(core_sources_without_state),
  dependencies: [trine_dep, backend_common, eigen],
  override_options: ['optimization=' + (get_option('b_sanitize') == 'none' ? '1' : 'g')])

helpers = plugins + examples + trine_command
helpers += executable('trine-scenario', 'process/scenarios.cpp',
  cpp_args: openmp.found() ? [] : ['-Wno-unknown-pragmas'],
  dependencies: [trine_dep, backend_common, openmp])
helpers += executable('trine-debugged', 'process/debugged.cpp',
  dependencies: trine_dep,
  override_options: ['optimization=0', 'debug=true'])
helpers += executable('trine-starved', 'starved/allocator.cpp', 'starved/jobs.cpp', 'starved/main.cpp',
  dependencies: [trine_dep, support, system],
  override_options: ['optimization=1'])
if mpi.found()
  helpers += executable('trine-exchange', 'mpi/exchange.cpp',
    cpp_args: places,
    objects: suite_program.extract_objects('helpers.cpp'),
    dependencies: [trine_dep, support, mpi],
    override_options: ['optimization=1'])
endif
foreach name : ['cramped', 'faulty', 'minimal', 'queued']
  helpers += shared_library('trine-backend-' + name, 'plugins' / name + '.cpp', dependencies: backend_common)
endforeach

helpers += shared_library('trine-backend-wrong', 'plugins/wrong.cpp', '../backends/serial/plain_routines.cpp', fft_sources,
  dependencies: cpu_routines)

rerun_library = shared_module('trine-test-rerun', 'rerun.cpp', dependencies: trine_dep)
helpers += rerun_library

# Compiled here so that they are linted and cannot rot. `./dev fuzz` builds them with libFuzzer.
static_library('fuzz-targets', 'fuzz/exif.cpp', 'fuzz/npy.cpp', 'fuzz/npz.cpp',
  include_directories: core_includes,
  dependencies: support,
  override_options: ['optimization=0'])

# Where the compiler has no <mdspan>, the copy of it in CUDA 13 stands in.
mdspan = dependency('', required: false)
if cpp.has_header_symbol('mdspan', 'std::dynamic_extent', args: '-std=c++2b')
  mdspan = declare_dependency(compile_args: '-std=c++2b')
elif 'cuda' in backend_code and nvcc_version.version_compare('>=13.0')
  mdspan = declare_dependency(compile_args: ['-isystem', cuda_root / 'include/cccl'], dependencies: cuda_headers)
endif
programs = {}
if mdspan.found()
  programs += {'mdspan': executable('trine-mdspan', 'package/mdspan.cpp',
    cpp_args: places,
    objects: suite_program.extract_objects('helpers.cpp', 'main.cpp'),
    dependencies: [trine_dep, support, mdspan],
    override_options: ['optimization=0'])}
endif

# On the CPU, small arrays would otherwise pass the queue by.
all_queued = {'TRINE_EAGER': 'never'}
# Each run is: its name, its variables, its suites.
on_gpu = {'TRINE_BACKEND': 'cuda', 'TRINE_TEST_OPTIONAL': 'cuda'}
on_openmp = {'TRINE_BACKEND': 'openmp', 'TRINE_TEST_OPTIONAL': 'openmp'}
arithmetic_suites = ['commands', 'dtypes', 'host_scripts', 'integers', 'kernel_vectors', 'kernels', 'reals']
on_each_backend = suites['arrays'] + ['debugger', 'exit', 'installed', 'mdspan', 'mpi', 'programs', 'starved']
runs = [
  ['serial', {'TRINE_BACKEND': 'serial'} + all_queued, on_each_backend + suites['internal'] + ['compilers', 'selection']],
  ['openmp', on_openmp, on_each_backend + ['affinity', 'commands', 'host_scripts', 'tiers']],
  ['openmp-compiled', on_openmp + {'TRINE_JIT': 'always'}, arithmetic_suites + ['fusion', 'gather', 'reductions', 'scatter', 'schedules', 'threads']],
  ['validated', {'TRINE_BACKEND': 'serial', 'TRINE_VALIDATE': 'serial'}, ['frozen']],
  ['minimal', {'TRINE_BACKEND': 'minimal', 'TRINE_PLUGIN_PATH': meson.current_build_dir()},
   ['fallback', 'fft', 'image', 'kernel_vectors', 'kernels', 'linalg', 'mpi', 'scans', 'schedules', 'signal', 'sorting', 'spatial']],
  ['cuda-interpreted', on_gpu + {'TRINE_JIT': 'never'}, suites['arrays'] + ['batches', 'scripts']],
  ['cuda-compiled', on_gpu + {'TRINE_JIT': 'always'}, suites['arrays'] + ['batches', 'scripts']],
  ['cuda', on_gpu + {'TRINE_JIT': 'auto'}, on_each_backend + suites['cuda'] + ['tiers']],
]
if host_machine.cpu_family() == 'x86_64'
  foreach level : ['v3', 'baseline']
    runs += [['openmp-' + level, on_openmp + {'TRINE_CPU_LEVEL': level}, suites['arrays'] + ['commands', 'host_scripts']]]
    runs += [['openmp-compiled-' + level, on_openmp + {'TRINE_CPU_LEVEL': level, 'TRINE_JIT': 'always'}, arithmetic_suites]]
  endforeach
endif
if 'cuda' in backend_code
  subdir('cuda')
  # It needs no GPU, but uses one that is there. It and `compilers` compile 'package/headers.cpp'.
  runs += [['nvcc', {'CUDACXX': nvcc.full_path()}, ['nvcc']]]
  runs += [['cuda-stubs', {'TRINE_BACKEND': 'serial'}, ['stubs']]]
  helpers += shared_library('trine-backend-nvrtc', 'plugins/nvrtc.cpp',
    cpp_args: [
      '-DTRINE_TEST_ARCHITECTURE=' + cuda_targets[0].replace('sm_', ''),
      '-DTRINE_TEST_CPU_PLUGIN="@0@/libtrine-backend-@1@.so"'.format(
        meson.project_build_root(), openmp.found() ? 'openmp' : 'serial'),
    ],
    dependencies: cuda_compiler,
    gnu_symbol_visibility: 'inlineshidden')
  on_nvrtc = {'TRINE_BACKEND': 'nvrtc', 'TRINE_PLUGIN_PATH': meson.current_build_dir()}
  runs += [['nvrtc', on_nvrtc, suites['arrays'] + ['exit']]]
endif

left_out = meson.is_cross_build() or get_option('b_sanitize') != 'none' ? ['compilers', 'debugger', 'installed', 'nvcc'] : []
left_out += mdspan.found() ? [] : ['mdspan']
left_out += mpi.found() ? [] : ['mpi']
# `./dev test` takes these runs, which between them have every suite. The others are in the suite `matrix`.
main_runs = ['serial', 'openmp', 'openmp-compiled', 'validated', 'minimal', 'cuda', 'cuda-stubs', 'python-openmp', 'python-cuda']
# It also leaves these out: they are slow, and differ little from the same suite in another run.
repeats = ['serial/mpi', 'minimal/mpi', 'openmp/installed', 'serial/debugger']
# These count what the queue does with small arrays.
queue_suites = ['fusion', 'memory', 'programs', 'schedules', 'tiers']
test_cache = meson.current_build_dir() / 'kernel-cache'
foreach run : runs
  foreach name : run[2]
    if name in left_out
      continue
    endif
    is_main = run[0] in main_runs and name != 'starved' and run[0] + '/' + name not in repeats
    groups = [run[0]] + (is_main ? [] : ['matrix'])
    # These take too long under the sanitizers.
    groups += name == 'starved' or 'TRINE_CPU_LEVEL' in run[1] ? ['slow'] : []
    test(name, programs.get(name, suite_program),
      args: '--test-suite=' + name,
      suite: groups,
      env: run[1] + {'TRINE_CACHE_DIR': test_cache} + (name in queue_suites ? all_queued : {}),
      depends: helpers,
      # These need all the CPUs, all of the GPU's memory, or the build's install log to themselves.
      is_parallel: name not in ['affinity', 'context', 'installed', 'nvcc'],
      timeout: 1200)
  endforeach
endforeach
