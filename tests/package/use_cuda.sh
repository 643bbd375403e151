#!/bin/bash
# usage: use_cuda.sh INSTALLED BACKEND...
# Builds the manual's CUDA project against a copy of the installed tree, and installs it. It then removes that copy
# and the build, moves the program, and runs it on each backend.
set -euo pipefail
root=$(dirname "$(realpath "$0")")/../..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -a "$1" "$scratch/trine"
cd "$scratch"
quietly() { "$@" >log 2>&1 || { cat log; exit 1; }; }
unset LD_LIBRARY_PATH TRINE_PLUGIN_PATH

mkdir project
cp "$root/examples/thrust.cu" project/app.cu
sed -n '/^```cmake$/,/^```$/{/```/!p}' "$root/docs/cpp.md" >project/CMakeLists.txt
quietly cmake -S project -B build -Dtrine_DIR="$(dirname "$(find "$PWD/trine" -name trine-config.cmake)")"
quietly cmake --build build
quietly cmake --install build --prefix "$PWD/installed"
rm -r trine build project
mv installed moved

for backend in "${@:2}"; do TRINE_BACKEND=$backend moved/bin/app; done
