jobs = declare_dependency(
  link_with: static_library('jobs', 'jobs.cpp', dependencies: [trine_dep, support]),
  dependencies: [trine_dep, support])

alias_target('all-for-demo', plugins, trine_command, job_examples,
  executable('trine-demo', 'demo.cpp', dependencies: jobs),
  executable('trine-pictures', 'pictures.cpp', dependencies: [trine_dep, fmt]))

hand_versions = []
sources = files('beside_hand.cpp', 'main.cpp')
if 'openmp' in backend_code
  hand_versions += declare_dependency(
    compile_args: '-DTRINE_HAND_OPENMP',
    link_with: static_library('hand-openmp', 'hand_openmp.cpp', 'hand_runge_kutta.cpp', 'hand_simulations.cpp', 'with_eigen.cpp',
      cpp_args: eigen_flags + cpp.get_supported_arguments('-march=native', '-mprefer-vector-width=512', '-ffp-contract=fast'),
      include_directories: project_includes,
      dependencies: [openmp, eigen]))
  sources += files('compiled_steps.cpp', 'kernel_steps.cpp', 'simulations.cpp', 'turns.cpp')
endif
if 'cuda' in backend_code
  foreach name : ['hand_cuda', 'with_thrust']
    hand_versions += declare_dependency(
      compile_args: '-DTRINE_HAND_CUDA',
      dependencies: [cuda_runtime, cpp.find_library('rt', required: false), system],
      sources: custom_target(
        input: name + '.cu',
        output: name + '.o',
        depfile: name + '.d',
        command: [nvcc, nvcc_flags, '-Xcompiler', '-fPIC', '-c', '@INPUT@', '-o', '@OUTPUT@', '-MD', '-MF', '@DEPFILE@']))
  endforeach
endif

alias_target('all-for-bench', plugins, executable('trine-bench', sources, dependencies: [jobs, hand_versions]))
