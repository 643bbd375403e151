"""The statements that are timed, and the functions that they must cover."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import trine as tr

# These do no work on an array's elements, or work that is bound by a file or by Python.
NOT_TIMED = """
    array2string array_repr array_str atomic_add atomic_exchange atomic_max atomic_min backends
    broadcast_shapes can_cast clear_caches compile default_device empty_pinned errstate eval finfo
    finish_compiling format_float_positional format_float_scientific from_dlpack from_memory frombuffer
    fromfile fromiter genfromtxt iinfo isdtype isfortran isscalar kernel lanes load loadtxt local
    may_share_memory min_scalar_type reset_affinity reset_peak_bytes result_type save savetxt savez
    savez_compressed shares_memory stats synchronize trim_memory use_device validate warm_up
    fft.next_fast_len sparse.issparse sparse.linalg.aslinearoperator
    image.read image.read_many image.write random.default_rng random.seed random.Generator.spawn
"""
IN_SCIPY = re.compile(r"\bnp\.(ndimage|signal|sparse|special)\b")
ON_INTEGERS = re.compile("bitwise|gcd|lcm")


class Case(NamedTuple):
    ours: str
    theirs: str
    has_fixed_values: bool = True
    family: str = "numpy"
    cpp: str = ""  # Unless it is translated from `ours`; "none" for what only Python has.

    @property
    def functions(self) -> set[str]:
        """Their names under `trine`."""
        return set(re.findall(r"\bnp\.([\w.]+)", self.ours.replace("rng.", "np.random.Generator.")))


def elementwise_case(function: tr.ufunc) -> Case:
    name = function.__name__
    operands = ["i", "j"] if ON_INTEGERS.match(name) else ["x", "j" if name == "ldexp" else "y"]
    arguments = "x + 1" if name == "acosh" else ", ".join(operands[: function.nin])
    return Case(
        f"np.{name}({arguments})", f"{'np' if hasattr(np, name) else 'scipy.special'}.{name}({arguments})"
    )


def all_cases() -> list[Case]:
    ufuncs = {each.__name__: each for each in vars(tr).values() if isinstance(each, tr.ufunc)}
    cases = [elementwise_case(ufuncs[name]) for name in sorted(ufuncs)]
    for path in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        for line in path.read_text().splitlines():
            if line and not line.startswith("#"):
                python, _, cpp = line.removeprefix("~ ").partition(" => ")
                ours, _, theirs = python.partition(" | ")
                theirs = theirs or IN_SCIPY.sub(r"scipy.\1", ours)
                cases.append(Case(ours, theirs, not line.startswith("~"), path.stem, cpp))
    return cases


def public_functions() -> Iterator[tuple[str, Any]]:
    """Those that are Trine's own, with their names under `trine`."""
    for place in (
        "",
        "fft.",
        "image.",
        "lib.stride_tricks.",
        "linalg.",
        "ndimage.",
        "random.",
        "random.Generator.",
        "series.",
        "signal.",
        "sparse.",
        "sparse.linalg.",
        "spatial.",
        "special.",
    ):
        owner = eval(f"tr.{place}".rstrip("."))
        for name in getattr(owner, "__all__", dir(owner)):
            function = getattr(owner, name)
            is_own = callable(function) and not isinstance(function, type)
            # A function of `random` only calls the method of its name.
            is_method = place == "random." and hasattr(tr.random.Generator, name)
            if is_own and name[0] != "_" and not is_method and getattr(np, name, None) is not function:
                yield place + name, function


def untimed_functions(cases: list[Case]) -> list[str]:
    """Those that no case calls, under any of their names."""
    functions = dict(public_functions())
    named = set(NOT_TIMED.split()).union(*(case.functions for case in cases))
    covered = {id(functions[name]) for name in named & functions.keys()}
    return [name for name, function in functions.items() if id(function) not in covered]
