# The driver and the libraries are loaded at run time, so the plug-in itself loads anywhere.
nvcc_places = ['nvcc', '/usr/local/cuda/bin/nvcc']
if with_python
  # NVIDIA's wheels can stand in for the toolkit.
  nvcc_places += python.get_path('purelib') / 'nvidia/cu13/bin/nvcc'
endif
nvcc = find_program(nvcc_places, required: get_option('cuda'))
if not nvcc.found()
  subdir_done()
endif
# What is on the path may be a wrapper, whose toolkit is elsewhere or gone.
nvcc_plan = run_command(nvcc, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: get_option('cuda').enabled())
if nvcc_plan.returncode() != 0
  message('The CUDA backend is left out: nvcc does not run: ' + nvcc_plan.stderr().strip())
  subdir_done()
endif

# Meson would take the copyright year for the version.
nvcc_version = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
if get_option('cuda').require(nvcc_version.version_compare('>=12.0'), error_message: 'nvcc 12 or later is needed').disabled()
  message('The CUDA backend is left out: nvcc is version ' + nvcc_version + ', and 12 is needed')
  subdir_done()
endif

fs = import('fs')
cuda_root = fs.parent(run_command('realpath', nvcc_plan.stderr().split('_HERE_=')[1].split('\n')[0], check: true).stdout().strip())
cuda_libraries = cuda_root / (fs.is_dir(cuda_root / 'lib64') ? 'lib64' : 'lib')
# A portable wheel must not depend on where this machine keeps its toolkit.
cuda_fallback = portable ? '/usr/local/cuda/lib64' : cuda_libraries
cuda_headers = declare_dependency(
  compile_args: ['-DTRINE_CUDA_LIBRARY_DIR="@0@"'.format(cuda_fallback)]
    + (cuda_root != '/usr' and fs.is_dir(cuda_root / 'include') ? ['-isystem', cuda_root / 'include'] : []))
foreach header : ['nvrtc.h', 'cublas_v2.h', 'cusolverDn.h', 'cufftXt.h', 'nvtx3/nvToolsExt.h']
  if not cpp.has_header(header, dependencies: cuda_headers, required: get_option('cuda'))
    subdir_done()
  endif
endforeach
# For the kernels that nvcc launches. It too opens the driver only on first use.
cuda_runtime = cpp.find_library('cudart_static', dirs: cuda_libraries, required: get_option('cuda'))
if not cuda_runtime.found()
  subdir_done()
endif

known_architectures = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
cuda_targets = []
foreach architecture : get_option('gpu_architectures')
  if 'sm_' + architecture in known_architectures
    cuda_targets += 'sm_' + architecture
  endif
endforeach
if cuda_targets.length() == 0
  error('nvcc knows none of gpu_architectures; it knows ' + ' '.join(known_architectures))
endif
# One PTX serves all the targets, which saves most of the build time.
cuda_ptx = cuda_targets[0].replace('sm_', 'compute_')
nvcc_flags = [
  '-std=c++20', '-O3', '--threads', '0',
  '-I', meson.project_source_root(), '-I', meson.project_source_root() / 'core/include',
  '-fmad=false', '-Xfatbin', '-compress-all',
] + (get_option('werror') ? ['-Werror', 'all-warnings'] : [])
one_ptx = ['-gencode', 'arch=@0@,code=[@1@]'.format(cuda_ptx, ','.join(cuda_targets + cuda_ptx))]

# CUB picks its tuning by the PTX, so it gets a second one, from Hopper on.
targets_by_age = {'older': [], 'newer': []}
foreach target : cuda_targets
  age = target.replace('sm_', '').to_int() < 90 ? 'older' : 'newer'
  targets_by_age += {age: targets_by_age[age] + target}
endforeach
two_ptx = []
foreach age, targets : targets_by_age
  if targets.length() > 0
    ptx = targets[0].replace('sm_', 'compute_')
    two_ptx += ['-gencode', 'arch=@0@,code=[@1@]'.format(ptx, ','.join(targets + ptx))]
  endif
endforeach

# Otherwise the interpreter finds each step's code by a chain of comparisons.
jump_tables = run_command(nvcc, '--help', check: true).stdout().contains('--jump-table-density') ? ['--jump-table-density=20'] : []
embedded_images = []
foreach name : ['interpreter', 'sequence']
  image = custom_target(
    input: 'device' / name + '.cu',
    output: name + '.fatbin',
    depfile: name + '.d',
    command: [nvcc, nvcc_flags, one_ptx, name == 'interpreter' ? jump_tables : [], '-fatbin', '@INPUT@', '-o', '@OUTPUT@', '-MD', '-MF', '@DEPFILE@'])
  embedded_images += custom_target(
    input: image,
    output: name + '_image.cpp',
    command: [embed, 'backends/cuda/embedded.hpp', 'trine::cuda::' + name + '_image', 'image', '@INPUT@'],
    capture: true)
endforeach

routine_kernels = []
foreach name, targets : {'distances': one_ptx, 'helpers': one_ptx, 'iir': one_ptx, 'iir_lines': one_ptx,
                         'radix_sort': two_ptx, 'resize': one_ptx, 'scan': one_ptx, 'sort': one_ptx}
  routine_kernels += custom_target(
    input: 'routines' / name + '.cu',
    output: name + '.o',
    depfile: name + '.d',
    command: [nvcc, nvcc_flags, targets, '-Xcompiler', '-fPIC,-fvisibility=hidden', '-c',
              '@INPUT@', '-o', '@OUTPUT@', '-MD', '-MF', '@DEPFILE@'])
endforeach

embedded_headers = custom_target(
  input: files(
    '../../core/include/trine/opcodes.h',
    '../common/float_math.hpp',
    '../common/scalar_ops.hpp',
    '../common/scalar_types.hpp',
    'device/access.cuh',
    'device/bundle.cuh',
    'device/bundle.hpp',
    'device/groups.cuh',
    'device/launch.hpp',
    'device/scatter.cuh',
    'device/schedules.cuh',
    'device/stages.cuh',
  ),
  output: 'embedded_headers.cpp',
  command: [embed, 'backends/cuda/embedded.hpp', 'trine::cuda::device_headers', 'headers', '@INPUT@'],
  capture: true)

# The part that needs no GPU, so that tests can use it anywhere.
cuda_compiler = declare_dependency(
  link_with: static_library('cuda-compiler',
    files('assembler.cpp', 'body.cpp', 'compiler.cpp', 'emitter.cpp', 'groups.cpp', 'held_inputs.cpp', 'in_place.cpp',
          'kernel_source.cpp', 'point_program.cpp', 'quads.cpp', 'raw_source.cpp', 'schedule.cpp', 'signal_shield.cpp',
          'toolkit.cpp'),
    embedded_headers,
    dependencies: [backend_common, cuda_headers],
    gnu_symbol_visibility: 'inlineshidden'),
  dependencies: [backend_common, cuda_headers])

# Where pip puts NVIDIA's own wheels, which can stand in for the toolkit.
foreach name : nvcc_version.version_compare('>=13.0') ? ['cu13'] : ['cuda_nvrtc', 'cublas', 'cusolver', 'cufft']
  wheel_search_path += '$ORIGIN/../nvidia/@0@/lib'.format(name)
endforeach

backend_code += {'cuda': declare_dependency(
  link_whole: static_library('cuda',
    files('allocator.cpp', 'batches.cpp', 'bundle_kernels.cpp', 'bundle_writer.cpp', 'device.cpp', 'driver.cpp', 'events.cpp',
          'gpu.cpp', 'graph.cpp', 'graph_cache.cpp', 'host_mappings.cpp', 'kernel.cpp', 'launcher.cpp', 'plugin.cpp',
          'raw_kernel.cpp', 'row_kernels.cpp', 'script.cpp', 'script_plan.cpp', 'sequence.cpp', 'spare_blocks.cpp', 'transfers.cpp',
          'routines/blas.cpp', 'routines/dispatch.cpp', 'routines/fft.cpp', 'routines/solver.cpp', 'routines/tf32.cpp'),
    embedded_images, routine_kernels,
    cpp_args: ['-Wno-overlength-strings', '-DTRINE_OLDEST_ARCHITECTURE=' + cuda_targets[0].replace('sm_', '')],
    dependencies: cuda_compiler,
    gnu_symbol_visibility: 'inlineshidden'),
  link_args: '-Wl,--exclude-libs,libcudart_static.a',
  dependencies: [cuda_compiler, cuda_runtime])}
