"""Counts of values in bins, in one or more dimensions."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, SupportsFloat, TypeAlias

import numpy as np

from . import _core
from ._core import Array
from ._typing import ArrayLike

__all__ = ["bincount", "digitize", "histogram", "histogram2d", "histogramdd"]

Ranges: TypeAlias = Sequence[Sequence[SupportsFloat] | None] | None


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The number of each value's bin, among edges that rise or fall. `right` closes a bin's upper end."""
    return _core.digitize(x, bins, right)


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """How often each integer from 0 up occurs, or the sum of its weights."""
    return _core.bincount(x, weights, minlength)


def histogram(
    x: ArrayLike,
    /,
    bins: ArrayLike | str = 10,
    range: tuple[SupportsFloat, SupportsFloat] | None = None,
    density: bool = False,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """The counts and the edges. `bins` is a number of equal bins, their edges, or a rule such as "auto"."""
    count: Callable[..., tuple[Array, ...]] = _core.histogram_by_rule
    if not isinstance(bins, str):
        is_count = (bins.ndim if isinstance(bins, Array) else np.ndim(bins)) == 0
        count = _core.histogram if is_count else _core.histogram_between
    # NumPy's numbers and 0-d arrays are not weak, so they are not rounded to the data's dtype.
    strong = [end.dtype for end in (() if range is None else range) if hasattr(end, "dtype")]
    counts, edges = count(x, bins, range, weights, density, np.result_type(*strong) if strong else None)
    return counts, edges


def _is_single(value: Any) -> bool:
    return not isinstance(value, Sequence) and getattr(value, "ndim", 0) == 0


def _bins_for(bins: Any, dimensions: int) -> list[Any]:
    """For each dimension, a Python integer or the edges."""
    listed = [bins] * dimensions if _is_single(bins) else bins
    return [operator.index(each) if _is_single(each) else each for each in listed]


def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: Ranges = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, list[Array]]:
    """The counts and the edges, for the points in an array's rows, or for a sequence of their coordinates.

    `bins` is a number of equal bins, or has such a number or the edges for each dimension.
    """
    if isinstance(sample, Sequence) and sample and not _is_single(sample[0]):
        sample = _core.stack(sample, 0).T
    shape: tuple[int, ...] = getattr(sample, "shape", (1,))
    bins = _bins_for(bins, shape[1] if len(shape) == 2 else 1)
    counts, *edges = _core.histogramdd(sample, bins, () if range is None else range, weights, bool(density))
    return counts, edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Ranges = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array, Array]:
    """The counts, the edges along `x`, and those along `y`. One array of edges in `bins` serves for both."""
    bins = _bins_for(bins if _is_single(bins) or len(bins) in (1, 2) else [bins, bins], 2)
    counts, x_edges, y_edges = _core.histogram2d(
        x, y, bins, () if range is None else range, weights, bool(density)
    )
    return counts, x_edges, y_edges
