subdir('jobs')
subdir('simulations')
examples = job_examples + simulation_examples
foreach name : ['beamform', 'escape_time', 'motion', 'sine_sum']
  examples += executable(name, name + '.cpp', dependencies: trine_dep)
endforeach

# Built here to be linted and tested. Its first lines say how to build it anywhere.
examples += shared_library('trine-backend-vault', 'backend/vault.cpp',
  include_directories: public_includes,
  link_with: reference_library)

mpi = dependency('', required: false)
# An MPI is built for this machine's processor, and without the sanitizers.
if not meson.is_cross_build() and get_option('b_sanitize') == 'none'
  mpi = dependency('mpi', language: 'cpp', required: false, include_type: 'system')
endif
if mpi.found()
  examples += executable('heat', 'heat.cpp', dependencies: [trine_dep, mpi])
endif

# nvcc compiles its host code too, and without the sanitizers.
if 'cuda' in backend_code and not meson.is_cross_build() and get_option('b_sanitize') == 'none'
  examples += executable('thrust',
    custom_target(
      input: 'thrust.cu',
      output: 'thrust.o',
      depfile: 'thrust.d',
      command: [nvcc, nvcc_flags, one_ptx, '-Xcompiler', '-fPIC', '-c', '@INPUT@', '-o', '@OUTPUT@', '-MD', '-MF', '@DEPFILE@']),
    dependencies: [trine_dep, cuda_runtime, cpp.find_library('rt', required: false), system])
endif
