"""Running totals and extremes."""

from . import _core
from ._core import Array
from ._destinations import store, total_dtype
from ._typing import ArrayLike, DTypeLike

__all__ = [
    "cumprod",
    "cumsum",
    "cumulative_max",
    "cumulative_min",
    "cumulative_prod",
    "cumulative_sum",
    "nancumprod",
    "nancumsum",
]


def _along(x: ArrayLike, axis: int | None) -> tuple[ArrayLike, int]:
    return (_core.ravel(x), 0) if axis is None else (x, axis)


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sums. An axis is needed unless the array is 1-d."""
    return store(_core.cumulative_sum(x, axis, total_dtype(x, dtype, out), include_initial), out)


def cumsum(
    x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """The running sums; without an axis, of the flattened array."""
    return store(_core.cumulative_sum(*_along(x, axis), total_dtype(x, dtype, out), False), out)


def nancumsum(
    x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumsum`, leaving NaN out."""
    return store(_core.nancumsum(*_along(x, axis), total_dtype(x, dtype, out), False), out)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running products. An axis is needed unless the array is 1-d."""
    return store(_core.cumulative_prod(x, axis, total_dtype(x, dtype, out), include_initial), out)


def cumprod(
    x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """The running products; without an axis, of the flattened array."""
    return store(_core.cumulative_prod(*_along(x, axis), total_dtype(x, dtype, out), False), out)


def nancumprod(
    x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumprod`, leaving NaN out."""
    return store(_core.nancumprod(*_along(x, axis), total_dtype(x, dtype, out), False), out)


def cumulative_min(x: ArrayLike, /, axis: int | None = None, out: Array | None = None) -> Array:
    """The least element so far. NaN propagates."""
    return store(_core.cumulative_min(x, axis), out)


def cumulative_max(x: ArrayLike, /, axis: int | None = None, out: Array | None = None) -> Array:
    """The greatest element so far. NaN propagates."""
    return store(_core.cumulative_max(x, axis), out)
