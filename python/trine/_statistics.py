"""Quantiles and histograms."""

from collections.abc import Callable
from typing import Literal, SupportsFloat, TypeAlias

import numpy as np

from . import _core
from ._core import Array
from ._destinations import store
from ._typing import ArrayLike, Axes, DTypeLike

__all__ = ["bincount", "cov", "histogram", "nanpercentile", "nanquantile", "percentile", "quantile"]

Method: TypeAlias = Literal[
    "linear",
    "lower",
    "higher",
    "nearest",
    "midpoint",
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
]


def _is_weak(number: object) -> bool:
    return number.__class__ in (bool, int, float)


def _quantiles(
    function: Callable[..., Array],
    x: ArrayLike,
    q: ArrayLike,
    axis: Axes,
    method: Method,
    keepdims: bool,
    weights: ArrayLike | None,
) -> Array:
    (x,) = _core.as_arrays((x,))
    shares = np.asarray(q)
    if shares.dtype.kind in "biu" and method == "linear":
        method = "lower"  # The quantiles at 0 and 1 are elements, which a float might not hold.
    promotes = x.dtype.kind == shares.dtype.kind == "f" and not _is_weak(q)
    dtype = np.result_type(x.dtype, shares.dtype) if promotes else None
    result = function(x, shares.astype(np.float64).ravel().tolist(), axis, keepdims, method, dtype, weights)
    return result.reshape(shares.shape + result.shape[1:])[()]


def _from_percent(q: ArrayLike) -> ArrayLike:
    return q / 100 if isinstance(q, int | float) else np.asarray(np.asarray(q) / 100)


def quantile(
    x: ArrayLike,
    /,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The values below which the fractions `q` of the elements lie. The axes of `q` come first."""
    return store(_quantiles(_core.quantile, x, q, axis, method, keepdims, weights), out)


def nanquantile(
    x: ArrayLike,
    /,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """`quantile`, leaving NaN out."""
    return store(_quantiles(_core.nanquantile, x, q, axis, method, keepdims, weights), out)


def percentile(
    x: ArrayLike,
    /,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """`quantile`, with `q` from 0 to 100."""
    return quantile(x, _from_percent(q), axis, out, method=method, keepdims=keepdims, weights=weights)


def nanpercentile(
    x: ArrayLike,
    /,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """`percentile`, leaving NaN out."""
    return nanquantile(x, _from_percent(q), axis, out, method=method, keepdims=keepdims, weights=weights)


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


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The covariance of each pair of variables, which are the rows, or without `rowvar` the columns."""
    return _core.cov(m, y, rowvar, bias, ddof, fweights, aweights, dtype)
