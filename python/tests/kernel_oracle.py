"""Runs a kernel's plain function on NumPy arrays, one point at a time, and compares the kernel with that."""

import runpy

import numpy as np
from oracle import assert_same, quietly, view

import trine as tr


def as_tuple(results):
    return results if isinstance(results, tuple) else () if results is None else (results,)


def by_loop(function, shape, *arguments, **keywords):
    """An array for each value that the function returns."""
    with quietly():
        points = [as_tuple(function(*index, *arguments, **keywords)) for index in np.ndindex(shape)]
    return [np.array(values).reshape(shape) for values in zip(*points, strict=True)]


def check(function, shape, *arguments, layouts=("dense",), summed=False, note="", **keywords):
    """Compares what is returned, and every array afterwards. The arrays take the layouts in turn."""
    kernel = function if isinstance(function, tr.Kernel) else tr.kernel(function)
    hosts, placed = list(arguments), list(arguments)
    arrays = [place for place, value in enumerate(arguments) if isinstance(value, np.ndarray)]
    for turn, place in enumerate(arrays):
        hosts[place] = arguments[place].copy()
        placed[place] = view(arguments[place], layouts[turn % len(layouts)])
    expected = by_loop(kernel.py_func, shape, *hosts, **keywords)
    expected = [values.sum() for values in expected] if summed else expected
    results = as_tuple((kernel.sum if summed else kernel)(shape, *placed, **keywords))
    assert len(results) == len(expected), note
    for place, (ours, wanted) in enumerate(zip(results, expected, strict=True)):
        assert_same(ours, wanted, f"result {place} {note}")
    for place in arrays:
        assert_same(placed[place], hosts[place], f"argument {place} {note}")


def load(directory, source):
    """The names that a source defines. It is put in a file, where the translator looks for it."""
    path = directory / "program.py"
    path.write_text("import math\nimport numpy as np\nimport trine as tr\n" + source)
    return runpy.run_path(str(path))
