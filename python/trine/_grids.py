"""`mgrid` and `ogrid`, whose subscripts are Python's own notation."""

from typing import Any

import numpy as np

from ._core import Array
from ._creation import arange, linspace
from ._manipulation import broadcast_arrays, stack

__all__ = ["mgrid", "ogrid"]


def _points(span: slice, as_floats: bool) -> Array:
    start, step = 0 if span.start is None else span.start, 1 if span.step is None else span.step
    if isinstance(step, complex | np.complexfloating):
        return linspace(start, span.stop, int(abs(complex(step))))
    return arange(start, span.stop, step, float if as_floats else None)


class _Grid:
    """A grid's coordinates, from a slice for each axis. A step of `5j` gives 5 points, the stop included."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __reduce__(self) -> str:
        return self._name

    def __getitem__(self, spans: slice | tuple[slice, ...]) -> Any:
        given = spans if isinstance(spans, tuple) else (spans,)
        if not all(isinstance(span, slice) and span.stop is not None for span in given):
            raise TypeError(f"{self._name}: each axis needs a slice with a stop")
        as_floats = any(_points(span, False).dtype.kind == "f" for span in given)
        axes = [_points(span, as_floats) for span in given]
        if isinstance(spans, slice):
            return axes[0]
        sparse = tuple(
            x.reshape([1] * axis + [len(x)] + [1] * (len(axes) - axis - 1)) for axis, x in enumerate(axes)
        )
        return sparse if self._name == "ogrid" else stack(broadcast_arrays(*sparse)).copy()


mgrid = _Grid("mgrid")
ogrid = _Grid("ogrid")
