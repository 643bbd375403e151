"""`pad`, with NumPy's many ways to give a pair for each axis."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _core
from ._core import Array
from ._exchange import as_operand
from ._typing import ArrayLike
from ._variables import peeked

__all__ = ["pad"]

# The option that each mode takes.
_OPTIONS = {
    "constant": "constant_values",
    "linear_ramp": "end_values",
    **dict.fromkeys(("maximum", "mean", "median", "minimum"), "stat_length"),
    **dict.fromkeys(("reflect", "symmetric"), "reflect_type"),
}


def _pairs(given: Any, ndim: int) -> list[list[Any]]:
    if peeked(given).__class__ in (int, float):
        return [[given, given]] * ndim
    pairs: list[list[Any]] = np.broadcast_to(np.asarray(given), (ndim, 2)).tolist()
    return pairs


def _widths(given: Any, ndim: int) -> list[list[int]]:
    if not isinstance(given, Mapping):
        return _pairs(given, ndim)
    widths = [[0, 0]] * ndim
    for axis, width in given.items():
        widths[axis] = _pairs(width, 1)[0]
    return widths


def pad(
    x: ArrayLike,
    /,
    pad_width: ArrayLike | Mapping[int, ArrayLike],
    mode: str | Callable[..., object] = "constant",
    **options: Any,
) -> Array:
    """Extends each axis by one width, by a pair `(before, after)`, or by a pair for each axis.

    The modes are NumPy's, and so are their options: `constant_values`, `end_values`, `stat_length` and
    `reflect_type`. A function is called on each line of an array that zeros have extended.
    """
    x = as_operand(x)
    widths = _widths(pad_width, x.ndim)
    if callable(mode):
        padded = pad(x, pad_width)
        for axis, width in enumerate(widths):
            lines = _core.moveaxis(padded, axis, -1)
            for place in np.ndindex(lines.shape[:-1]):
                mode(lines[(*place, ...)], tuple(width), axis, options)
        return padded
    if unknown := options.keys() - {_OPTIONS.get(mode)}:
        raise ValueError(f"pad: the mode {mode!r} takes no {unknown.pop()}")
    if (reflection := options.get("reflect_type", "even")) not in ("even", "odd"):
        raise ValueError(f"pad: reflect_type must be 'even' or 'odd', not {reflection!r}")
    values = _pairs(options.get("constant_values", options.get("end_values", 0)), x.ndim)
    lengths = options.get("stat_length")
    return _core.pad(
        x,
        widths,
        mode,
        [before for before, _ in values],
        [after for _, after in values],
        [] if lengths is None else _pairs(np.rint(lengths).astype(int), x.ndim),
        reflection == "odd",
    )
