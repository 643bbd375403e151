project('trine', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=3', 'pkgconfig.relocatable=true'])

cpp = meson.get_compiler('cpp')
# One answer on every backend needs each operation rounded by itself. The other two only let loops vectorise.
add_project_arguments('-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math', language: 'cpp')

fmt = dependency('fmt')
system = [dependency('threads'), dependency('dl')]
public_includes = include_directories('core/include')
project_includes = include_directories('.', 'core/include')

subdir('support')
subdir('core')
subdir('backends')

# The shared libraries are defined here so that, as when installed, the plug-ins lie beside the core library.
libtrine = shared_library('trine',
  link_whole: core_code,
  dependencies: [support, system],
  link_args: '-Wl,-z,nodelete',
  version: meson.project_version(),
  install: true)

plugins = []
foreach name, code : backend_code
  plugins += shared_library('trine-backend-' + name, dependencies: code, install: true)
endforeach

trine_dep = declare_dependency(link_with: libtrine, include_directories: public_includes)
meson.override_dependency('trine', trine_dep)

subdir('packaging')
subdir('tools')
if get_option('developer')
  subdir('examples')
  subdir('bench')
  subdir('tests')
endif

summary('backends', backend_code.keys(), list_sep: ', ')
