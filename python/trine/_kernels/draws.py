"""The methods of a generator that is a kernel's argument. They are named as `random.Generator`'s are."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core import tracing
from . import library
from .values import Stream, as_array, convert, fixed_shape, handle_of, is_array, is_traced, wrapped

_Distribution = tracing.Distribution


@dataclass(frozen=True)
class Draws:
    _stream: Stream

    def _draw(self, distribution: _Distribution, parameters: tuple[Any, ...], size: Any, dtype: Any) -> Any:
        shape = () if size is None else fixed_shape(size)
        handles = [handle_of(as_array(each) if isinstance(each, tuple) else each) for each in parameters]
        return wrapped(tracing.draw(self._stream.handle, distribution, handles, shape, dtype))

    def random(self, size: Any = None, dtype: Any = np.float64) -> Any:
        return self._draw(_Distribution.uniform, (), size, dtype)

    def standard_normal(self, size: Any = None, dtype: Any = np.float64) -> Any:
        return self._draw(_Distribution.normal, (), size, dtype)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Any:
        first, end = (0, low) if high is None else (low, high)
        if not isinstance(endpoint, bool):
            raise TypeError("endpoint must be True or False")
        last = end if endpoint else _before(end)
        return self._draw(_Distribution.integers, (first, last), size, dtype)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None, *, dtype: Any = np.float64) -> Any:
        return self._draw(_Distribution.uniform, (low, high), size, dtype)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, *, dtype: Any = np.float64) -> Any:
        return self._draw(_Distribution.normal, (loc, scale), size, dtype)

    def exponential(self, scale: Any = 1.0, size: Any = None, *, dtype: Any = np.float64) -> Any:
        return self._draw(_Distribution.exponential, (scale,), size, dtype)


def _before(end: Any) -> Any:
    if isinstance(end, tuple) or is_array(end):
        ends = as_array(end)
        return library.operated("subtract", convert(ends, np.int64) if ends.dtype.kind in "iu" else ends, 1)
    if not is_traced(end):
        return operator.index(end) - 1
    return library.operated("subtract", library.as_index(end), 1)


def draw_named(stream: Stream, name: str) -> library.Translation:
    names = [each for each in vars(Draws) if not each.startswith("_")]
    if name not in names:
        raise TypeError(f"in a kernel, a generator has no '{name}'; build it from {', '.join(names)}")
    method: library.Translation = getattr(Draws(stream), name)
    return method
