#!/bin/bash
# usage: use_wheel.sh PYTHON
# Installs the package with pip, and uses it outside the checkout. Only the packaging is under test, so the build
# is the quickest one.
set -euo pipefail
source=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

PATH=$(dirname "$1"):$PATH "$1" -m pip install --quiet --no-index --no-deps --no-build-isolation --target site \
  --config-settings=setup-args=-D{cuda=disabled,openmp=disabled,optimization=0} "$source"
mv site moved
test -f moved/trine/py.typed -a -f moved/trine/_core.pyi
PYTHONPATH=moved "$1" - <<'END'
import os
import re
import trine as tr

assert tr.linalg.solve(tr.eye(2) * 2, [1, 3]).tolist() == [0.5, 1.5]
with open("/proc/self/maps") as maps:
    loaded = {os.path.dirname(line.split()[-1]) for line in maps if re.search("lib(trine|fmt|png|jpeg)", line)}
assert loaded == {os.path.realpath("moved/trine")}, loaded
END
