install_subdir('../core/include/trine', install_dir: get_option('includedir'))

# Both packages find everything from their own place, so an installed tree can be moved.
import('pkgconfig').generate(
  name: 'trine',
  description: 'An array runtime for CUDA, OpenMP and serial backends',
  libraries: ['-L${libdir}', '-Wl,-rpath,${libdir}', '-ltrine'])

import('pkgconfig').generate(
  name: 'trine-reference',
  description: 'The reference interpreter, for the authors of Trine backends',
  libraries: ['-L${libdir}', '-Wl,-rpath,${libdir}', '-ltrine-reference'])

# Meson may choose lib64 on a minimal Debian, whose CMake does not look there.
cmake_subdir = (get_option('libdir') == 'lib64' ? 'lib' : get_option('libdir')) / 'cmake' / 'trine'
cmake_dir = get_option('prefix') / cmake_subdir
relative_path = ['realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to']
libdir_from_bindir = run_command(relative_path, get_option('prefix') / get_option('bindir'), libdir,
  check: true).stdout().strip()

foreach file : ['trine-config.cmake', 'trine-config-version.cmake']
  configure_file(
    input: file + '.in',
    output: file,
    format: 'cmake@',
    configuration: {
      'version': meson.project_version(),
      'soversion': meson.project_version().split('.')[0],
      'backends': ' '.join(backend_code.keys()),
      'libdir': run_command(relative_path, cmake_dir, libdir, check: true).stdout().strip(),
      'includedir': run_command(relative_path, cmake_dir, get_option('prefix') / get_option('includedir'),
        check: true).stdout().strip(),
    },
    install_dir: cmake_subdir)
endforeach

# gdb looks beside a library for a script of this name.
install_data('trine-gdb.py', rename: 'libtrine.so.@0@-gdb.py'.format(meson.project_version()), install_dir: get_option('libdir'))
