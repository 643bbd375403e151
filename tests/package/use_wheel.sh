#!/bin/bash
# usage: use_wheel.sh PYTHON [WHEEL]
# Installs the package with pip, and uses it outside the checkout. A wheel from `./dev wheel` comes with its
# dependencies. Otherwise it builds the sources, in the quickest way, since only the packaging is under test.
set -euo pipefail
source=$(realpath "$(dirname "$0")/../..")
python=$1
wheel=${2:+$(realpath "$2")}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

install=("$python" -m pip install --quiet --disable-pip-version-check --target site)
if [[ -n $wheel ]]; then
  "${install[@]}" "$wheel"
else
  PATH=$(dirname "$python"):$PATH "${install[@]}" --no-index --no-deps --no-build-isolation \
    --config-settings=setup-args=-D{cuda=disabled,openmp=disabled,optimization=0} "$source"
fi
mv site moved
export PYTHONPATH=moved
test -f moved/trine/py.typed -a -f moved/trine/_core.pyi
moved/bin/trine info
moved/bin/trine check
"$python" - "$wheel" <<'END'
import os
import re
import sys
import numpy as np
import trine as tr

assert tr.linalg.solve(tr.eye(2) * 2, [1, 3]).tolist() == [0.5, 1.5]
for name in ["grey.png", "grey.jpg"]:
    tr.image.write(name, np.full((8, 8, 3), 128, np.uint8))
    assert (tr.image.read(name) == 128).all()


def folders_of(pattern):
    with open("/proc/self/maps") as maps:
        return {os.path.relpath(os.path.dirname(x.split()[-1]), "moved") for x in maps if re.search(pattern, x)}


assert folders_of("libtrine") == {"trine"}
if sys.argv[1]:
    assert "moved/scipy_openblas32/" in tr.Device("openmp").dependencies()["BLAS"]
    for library in ["libfmt", "libgomp", "libjpeg", "libpng"]:
        assert folders_of(library) == {"trine.libs"}, library
END
