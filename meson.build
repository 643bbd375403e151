project('trine', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=3', 'pkgconfig.relocatable=true'])

cpp = meson.get_compiler('cpp')
# One answer on every backend needs each operation rounded by itself. The other two only let loops vectorise.
add_project_arguments('-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math', language: 'cpp')

wheel = get_option('wheel')
# `./dev wheel` makes one for other machines, and for later versions of Python.
portable = wheel and get_option('python.allow_limited_api')
with_python = wheel or get_option('python') != ''
if with_python
  python = import('python').find_installation(get_option('python'), pure: false)
endif

fmt = dependency('fmt')
system = [dependency('threads'), dependency('dl')]
public_includes = include_directories('core/include')
project_includes = include_directories('.', 'core/include')

# For heavy templates, which -O3 makes slower to build and no quicker to run.
lighter_optimization = get_option('optimization') == '3' ? ['optimization=2'] : []

subdir('support')
subdir('core')
subdir('backends')

# The shared libraries are defined here so that, as when installed, the plug-ins lie beside the core library.
library_place = wheel ? {'install_dir': python.get_install_dir() / 'trine'} : {}
libtrine = shared_library('trine',
  link_whole: core_code,
  dependencies: [support, system, wheel ? linked_codecs : []],
  # The second makes the library's calls of its own functions direct.
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  install: true,
  kwargs: wheel ? library_place : {'version': meson.project_version()})

plugins = []
foreach name, code : backend_code
  plugins += shared_library('trine-backend-' + name, dependencies: code, install: true,
    install_rpath: wheel ? ':'.join(wheel_search_path + ['$ORIGIN/../scipy_openblas32/lib']) : '',
    kwargs: library_place)
endforeach

trine_dep = declare_dependency(link_with: libtrine, include_directories: public_includes)
meson.override_dependency('trine', trine_dep)

libdir = get_option('prefix') / get_option('libdir')
if not wheel
  reference_library = shared_library('trine-reference', 'backends/common/reference.cpp',
    dependencies: backend_common,
    gnu_symbol_visibility: 'inlineshidden',
    version: meson.project_version(),
    install: true)
  subdir('packaging')
endif
subdir('tools')
if with_python
  subdir('python')
endif
if get_option('developer')
  subdir('examples')
  subdir('bench')
  subdir('tests')
  if with_python
    subdir('python/tests')
  endif
endif

summary('backends', backend_code.keys(), list_sep: ', ')
