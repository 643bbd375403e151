# These two have their true names, so they must stay off the path, as pip's do. Meson puts the directory of each
# of `helpers` there.
shared_library('nvrtc', 'nvrtc.cpp', soversion: nvcc_version.split('.')[0], kwargs: stub_options)
shared_library('nvrtc-builtins', 'builtins.cpp', soversion: '99.1', kwargs: stub_options)
