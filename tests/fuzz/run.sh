#!/bin/bash
# usage: run.sh DIRECTORY SECONDS PYTHON
# Builds each fuzz target with ASan and UBSan, and runs it for that long. Its corpus stays in the directory.
set -euo pipefail
source=$(realpath "$(dirname "$0")/../..")
mkdir -p "$1"/{npy,npz,exif}
cd "$1"
"$3" - <<'END'
import pathlib
import numpy as np

np.save("npy/seed.npy", np.asfortranarray(np.ones((2, 3), ">f4")))
np.savez("npz/stored.npz", a=np.arange(3), b=np.ones(()))
np.savez_compressed("npz/deflated.npz", a=np.zeros(500))
pathlib.Path("exif/seed").write_bytes(bytes.fromhex("4d4d002a00000008 0001 0112 0003 00000001 00060000"))
END
clang++ -std=c++20 -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -c \
  -I"$source"{,/core/include,/core/src} "$source"/core/src/{base/dtypes,base/shapes,image/exif,io/npy_header,io/zip_reader}.cpp
for target in npy npz exif; do
  clang++ -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    -I"$source"{,/core/include,/core/src} "$source/tests/fuzz/$target.cpp" ./*.o -lfmt -lz -o "fuzz-$target"
  "./fuzz-$target" -max_total_time="$2" -malloc_limit_mb=256 -timeout=5 -verbosity=0 -print_funcs=0 -print_final_stats=1 "$target"
done
