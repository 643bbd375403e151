"""Whatever computes in Python is there in C++ under the same name."""

import collections
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path += [str(ROOT / "bench"), str(ROOT / "python/tools")]
from sweep.catalogue import public_functions  # noqa: E402
from write_reference import CPP_SPELLINGS  # noqa: E402

# They call a Python function, or deal with Python's text, objects or dtypes.
ONLY_IN_PYTHON = """
    apply_along_axis apply_over_axes fromfunction mask_indices piecewise
    array2string array_repr array_str format_float_positional format_float_scientific
    frombuffer fromfile fromiter genfromtxt loadtxt savetxt
    errstate finfo iinfo isdtype isfortran isscalar min_scalar_type require
    sparse.linalg.aslinearoperator
    random.rand random.randint random.randn random.random_sample
"""


def lacking_in_cpp(names):
    """The compiler is asked, one line for each name."""
    lines = []
    for name in names:
        place, _, own = name.replace("lib.stride_tricks.", "").rpartition(".")
        spelling = CPP_SPELLINGS.get(name, own).replace(".", "::")
        qualified = "::".join(filter(None, ["trine", *place.split("."), spelling]))
        scope = (
            f"struct S{len(lines)} : trine::{place.replace('.', '::')}"
            if "Generator" in place
            else "namespace"
        )
        lines.append(f"{scope} {{ using {qualified}; }};")
    command = [
        os.environ.get("CXX", "c++"),
        "-std=c++20",
        "-fsyntax-only",
        "-ferror-limit=0" * ("clang" in os.environ.get("CXX", "")),
    ]
    command += [f"-I{ROOT}/core/include", "-include", "trine/trine.hpp", "-xc++", "-"]
    compiler = subprocess.run(
        list(filter(None, command)), input="\n".join(lines), text=True, capture_output=True, check=False
    )
    failed = {
        names[int(line) - 1]
        for line in re.findall(r"^<stdin>:(\d+):\d+: error", compiler.stderr, re.MULTILINE)
    }
    assert "absent" in failed, compiler.stderr
    return failed - {"absent"}


def test_each_function_has_one_of_its_names_in_cpp():
    aliases = collections.defaultdict(set)
    for name, function in public_functions():
        aliases[id(function)].add(name)
    lacking = lacking_in_cpp([*(name for names in aliases.values() for name in names), "absent"])
    assert {name for names in aliases.values() if names <= lacking for name in names} == set(
        ONLY_IN_PYTHON.split()
    )
