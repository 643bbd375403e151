"""Weighted means, ranges, correlations, and bins in one or more dimensions."""

import operator
from collections.abc import Sequence
from typing import Any, SupportsFloat, TypeAlias

from . import _core
from ._core import Array
from ._destinations import store
from ._typing import ArrayLike, Axes, DTypeLike

__all__ = ["average", "corrcoef", "digitize", "histogram2d", "histogramdd", "ptp"]

Ranges: TypeAlias = Sequence[Sequence[SupportsFloat] | None] | None


def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean, and with `returned` the sum of the weights too."""
    try:
        results = _core.average(a, axis, weights, keepdims, returned)
    except ValueError as error:
        # C++ has no class for the error that NumPy raises here.
        if str(error).endswith("sum to zero"):
            raise ZeroDivisionError(*error.args) from None
        raise
    return tuple(results) if returned else results[0]


def ptp(a: ArrayLike, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The maximum less the minimum, in the array's dtype."""
    return store(_core.ptp(a, axis, keepdims), out)


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """Pearson's correlation of each pair of variables, which are laid out as for `cov`."""
    return _core.corrcoef(x, y, rowvar, dtype)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The number of each value's bin, among edges that rise or fall. `right` closes a bin's upper end."""
    return _core.digitize(x, bins, right)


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
