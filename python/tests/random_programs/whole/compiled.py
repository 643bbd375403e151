"""Makes a function of a whole program, and compares it with its compiled forms over repeated calls.

The program's inputs are the function's arguments, and so is the float `t`. What it reads are the results.
"""

import ctypes
import os
import random
import re
import sys
import warnings
from functools import cache, partial

import numpy as np

import trine as tr

from .. import user_kernels
from ..checking import Disagreement
from . import checking, statements
from .runs import seeded_input

INPUT = re.compile(r"(\w+) = given\((.*)\)")
LAYOUTS = ["dense", "row", "column-major", "aliased", "overlapping", "shared", "pending"]


def generate(seed):
    program = statements.generate(seed, shares_memory=False)
    program = program.replace("0.375", "t").replace("(-1.25)", "(t * -1.25 + 0.5)")
    # A few programs keep their reads of values, and so run as usual.
    return program if seed % 16 == 0 else program.replace(".item()", "")


def as_function(program):
    """The function, and the shape, dtype and seed of each array that it takes."""
    lines = program.splitlines()
    inputs = [found for line in lines if (found := INPUT.fullmatch(line))]
    body = [line for line in lines if not INPUT.fullmatch(line)]
    # The last reads give the variables themselves, which may be views of the arguments.
    last = []
    while body and body[-1].startswith("read("):
        last.append(body.pop().replace("read(", "results += (")[:-1] + ",)")
    body = [re.sub(r"read\((.*)\)$", r"results += copies(\1)", line) for line in body]
    source = [f"def function(t, {', '.join(found[1] for found in inputs)}):", "    kept, results = [], []"]
    source += [f"    {line}" for line in [*body, *last, "return results"]]
    names = {
        "xp": tr,
        "kernels": user_kernels,
        "matmul": tr.matmul,
        "held": lambda x: x,
        "copies": lambda *values: [x.copy() if isinstance(x, tr.Array) else x for x in values],
    }
    exec(compile("\n".join(source), f"<{lines[0]}>", "exec"), names)
    return names["function"], [eval(found[2]) for found in inputs]


@cache
def _rerun_library():
    library = ctypes.CDLL(os.environ["TRINE_TEST_RERUN"])
    library.trine_test_new_function.restype = ctypes.c_void_p
    return library


class Rerun:
    """What `trine::compile` makes of a C++ function by default."""

    def __init__(self, function):
        self._function, self._library = function, _rerun_library()
        self._handle = ctypes.c_void_p(self._library.trine_test_new_function())

    def __del__(self):
        self._library.trine_test_delete_function(self._handle)

    def __call__(self, *arguments):
        outcomes = []

        def run():
            try:
                outcomes.append(self._function(*arguments))
            except Exception as error:
                outcomes.append(error)

        assert self._library.trine_test_rerun(self._handle, ctypes.CFUNCTYPE(None)(run)) == 0
        if isinstance(outcome := outcomes.pop(), Exception):
            raise outcome
        return outcome


def compilers():
    return {"compile": tr.compile} | ({"rerun": Rerun} if "TRINE_TEST_RERUN" in os.environ else {})


def make_arguments(recipes, layout, call):
    """The arrays for one call, and others through which to see what it has done."""
    arrays, witnesses, alike = [], [], {}
    for shape, dtype, seed in recipes:
        values = partial(seeded_input, dtype=dtype, seed=seed + 7 * call)
        earlier = alike.get((shape, dtype))
        if layout == "row":
            base = tr.asarray(values((5, *shape)))
            array = base[call % 2 * 4, ...]
        elif layout == "aliased" and earlier is not None:
            base = array = earlier
        elif layout == "overlapping" and shape:
            base = tr.asarray(values((shape[0] + 1, *shape[1:]))) if earlier is None else earlier
            array = base[1:] if earlier is None else base[:-1]
        elif layout == "shared" and tr.default_device().uses_host_memory:
            base = values(shape) if earlier is None else earlier
            array = tr.asarray(base if earlier is None else np.flip(base) if shape else base, copy=False)
        else:
            base = array = tr.asarray(np.array(values(shape), order="F" if layout == "column-major" else "C"))
        if layout == "pending":
            base = array = array.copy()
            witnesses.append(array.copy())
        alike[shape, dtype] = base
        arrays.append(array)
        witnesses.append(base)
    return arrays, witnesses


def outcome_of(function, recipes, layout, call):
    """The values that a call leaves behind, or the type of its error."""
    arrays, witnesses = make_arguments(recipes, layout, call)
    try:
        return [*function(0.375 + call / 8, *arrays), *witnesses]
    except (ValueError, IndexError) as error:
        return type(error)


def require_same(comparison, outcome, expected):
    if isinstance(outcome, type) or isinstance(expected, type):
        if outcome is not expected:
            raise Disagreement(comparison, f"{outcome} in the place of {expected}")
        return
    for place, (got, want) in enumerate(zip(outcome, expected, strict=True)):
        if type(got) is not type(want) or getattr(got, "strides", ()) != getattr(want, "strides", ()):
            raise Disagreement(comparison, f"value {place} has another type or layout")
        got, want = np.array(got), np.array(want)
        if (got.shape, got.dtype) != (want.shape, want.dtype) or canonical_bytes(got) != canonical_bytes(
            want
        ):
            raise Disagreement(comparison, f"value {place} is {got}, and should be {want}")


def canonical_bytes(values):
    """The payloads and signs of NaNs are not specified."""
    if values.dtype.kind == "c":
        return canonical_bytes(values.real) + canonical_bytes(values.imag)
    return (np.where(np.isnan(values), np.nan, values) if values.dtype.kind == "f" else values).tobytes()


def check(program):
    """Raises the first `Disagreement`, or gives the values of the last call."""
    function, recipes = as_function(program)
    layouts = random.Random(program.splitlines()[0]).sample(LAYOUTS, 2)
    calls = list(enumerate([layouts[0], layouts[0], layouts[1], layouts[1], layouts[0]]))
    try:
        expected = [outcome_of(function, recipes, layout, call) for call, layout in calls]
    except NameError as error:
        raise SyntaxError from error  # Shrinking has taken a variable away.
    for name, compiler in compilers().items():
        compiled = compiler(function)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # All are compared at the end, so that a later call could spoil an earlier one's results.
            outcomes = [outcome_of(compiled, recipes, layout, call) for call, layout in calls]
        for (call, layout), outcome, wanted in zip(calls, outcomes, expected, strict=True):
            require_same(f"{name}, call {call} ({layout})", outcome, wanted)
    return [] if isinstance(expected[-1], type) else [np.array(x) for x in expected[-1]]


def report(program, failure):
    return checking.report(program, failure, sys.modules[__name__])
