# The suites link these into a directory on LD_LIBRARY_PATH, under the names of NVIDIA's libraries.
stub_options = {'dependencies': [support, system], 'override_options': ['optimization=0']}
stub = shared_library('cuda-stub', 'stubs/driver.cpp', 'stubs/libraries.cpp', kwargs: stub_options)
helpers += stub
# A filter needs a library of the stub's name, and a suite puts a real one first on the path under that name.
helpers += shared_library('cuda-filter', 'stubs/filter.cpp',
  link_args: ['-Wl,--enable-new-dtags,--no-as-needed', stub.full_path()], link_depends: stub, kwargs: stub_options)
subdir('stubs')

helpers += executable('trine-cuda-jobs', 'jobs.cpp',
  dependencies: [trine_dep, support, system],
  override_options: ['optimization=0'])
if mpi.found()
  helpers += executable('trine-aware-mpi', 'aware_mpi.cpp',
    dependencies: [trine_dep, support, system, mpi],
    override_options: ['optimization=0'])
endif
