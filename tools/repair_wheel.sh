#!/bin/bash
# usage: repair_wheel.sh WHEEL DESTINATION
# Copies into a wheel the libraries that another machine may lack, and the notices of all the code in it that is
# not ours. auditwheel, wheel and their python must be on the PATH. The notices come from Debian's packages.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

auditwheel repair --only-plat --strip --zip-compression-level 0 --wheel-dir "$scratch/repaired" "$1"
wheel unpack --dest "$scratch/unpacked" "$scratch"/repaired/*.whl
information=$(echo "$scratch"/unpacked/*/*.dist-info)
notices=$information/licenses/third-party
mkdir -p "$notices"

# auditwheel lists the packages of the libraries that it copied. Eigen is compiled in.
copied=$(python -c 'import json, sys; print(*{part["name"] for part in json.load(sys.stdin)["components"]} - {"trine"})' \
  <"$information/sboms/auditwheel.cdx.json")
for package in $copied libeigen3-dev; do cp "/usr/share/doc/$package/copyright" "$notices/$package.txt"; done
# Those notices only point to the texts of the common licences.
grep -ohE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$notices"/* | sort -u | xargs cp -t "$notices"

# nanobind with its hash table, and CUDA's runtime with CUB, are compiled in too.
site=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
for package in nanobind nvidia_cuda_runtime nvidia_cuda_cccl; do
  cat "$site/$package"-*.dist-info/licenses/* >"$notices/$package.txt"
done
sed '/\*\//q' "$site/nanobind/ext/robin_map/include/tsl/robin_map.h" >"$notices/robin-map.txt"

mkdir -p "$2"
rm -f "$2"/trine-*.whl
wheel pack --dest-dir "$2" "$scratch"/unpacked/*
# The tag names the Python that ran the build, though the code asks for no more than the stable ABI of 3.12.
wheel tags --remove --python-tag cp312 "$2"/trine-*.whl >/dev/null
