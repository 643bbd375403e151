#!/bin/bash
# usage: use_installed.sh BUILD SCRATCH
# Installs the build, moves the tree, and runs the sample from it by each route, then the trine command,
# also on a backend that is built against it.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$2"
# It may name the build, whose libraries would then stand in for the installed ones.
unset LD_LIBRARY_PATH
quietly() { "$@" >log 2>&1 || { cat log; exit 1; }; }

quietly meson install -C "$1" --no-rebuild --destdir "$PWD/staged"
mv staged moved
export PKG_CONFIG_PATH
PKG_CONFIG_PATH=$(dirname "$(find "$PWD/moved" -name trine.pc)")

# shellcheck disable=SC2046
quietly "${CXX:-c++}" -std=c++20 "$here/../../examples/sine_sum.cpp" $(pkg-config --cflags --libs trine)
./a.out

cp "$here/../../examples/sine_sum.cpp" app.cpp
from_manual() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/\`\`\`/!p}" "$here/../../docs/building.md"; }
from_manual cmake >CMakeLists.txt
quietly cmake -S . -B with-cmake -DCMAKE_PREFIX_PATH="$(pkg-config --variable=prefix trine)"
quietly cmake --build with-cmake
quietly cmake --install with-cmake --prefix "$PWD/installed"
mv installed shipped
mv moved hidden
shipped/bin/app
mv hidden moved

mkdir in-c
printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(app C)' 'find_package(trine REQUIRED COMPONENTS ${wanted})' \
  "add_executable(app \"$here/../../examples/sine_sum.c\")" 'target_link_libraries(app trine::trine)' >in-c/CMakeLists.txt
cmake -S in-c -B in-c/build -DCMAKE_PREFIX_PATH="$(pkg-config --variable=prefix trine)" -Dwanted=abacus >log 2>&1 && exit 1
grep -q 'has no backend abacus' log
quietly cmake in-c/build -Dwanted=serial -Dtrine_DIR="$(dirname "$(find "$PWD/moved" -name trine-config.cmake)")"
quietly cmake --build in-c/build
in-c/build/app

# gdb finds its script beside the library.
gdb -nx -batch -iex 'set debuginfod enabled off' -iex "add-auto-load-safe-path $PWD/moved" -ex 'break main' -ex run \
  -ex 'help trine-print' in-c/build/app </dev/null >log 2>&1
grep -q 'Usage: trine-print' log

# As a subproject, only as far as the user's own file, since the rest would be a second build of the library.
from_manual meson >meson.build
mkdir subprojects && ln -s "$here/../.." subprojects/trine
quietly meson setup with-meson --force-fallback-for trine -Dtrine:cuda=disabled
quietly ninja -C with-meson app.p/app.cpp.o
rm subprojects/trine

# The plug-in interface is plain C, and its names do not clash with those of the C interface.
# shellcheck disable=SC2046
printf '#include <trine/%s.h>\n' plugin reference trine | quietly cc -std=c11 -pedantic -Werror -fsyntax-only $(pkg-config --cflags trine) -x c -

# shellcheck disable=SC2046
quietly cc -std=c99 -pedantic -Wall -Werror "$here/../../examples/sine_sum.c" $(pkg-config --cflags --libs trine)
./a.out

trine=$(find moved -type f -name trine)
"$trine" info | tail -n 1

# shellcheck disable=SC2046
quietly "${CXX:-c++}" -std=c++20 -O2 -shared -fPIC "$here/../../examples/backend/vault.cpp" \
  $(pkg-config --cflags --libs trine-reference) -o libtrine-backend-vault.so
TRINE_PLUGIN_PATH=$PWD quietly "$trine" check vault
grep '^vault passed' log
