"""Quantiles, covariances, weighted means and ranges."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._core import Array
from ._destinations import store
from ._typing import ArrayLike, Axes, DTypeLike

__all__ = ["average", "corrcoef", "cov", "nanpercentile", "nanquantile", "percentile", "ptp", "quantile"]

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
    fractions = np.asarray(q)
    if fractions.dtype.kind in "biu" and method == "linear":
        method = "lower"  # The quantiles at 0 and 1 are elements, which a float might not hold.
    promotes = x.dtype.kind == fractions.dtype.kind == "f" and not _is_weak(q)
    dtype = np.result_type(x.dtype, fractions.dtype) if promotes else None
    result = function(
        x, fractions.astype(np.float64).ravel().tolist(), axis, keepdims, method, dtype, weights
    )
    return result.reshape(fractions.shape + result.shape[1:])[()]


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


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """Pearson's correlation of each pair of variables, which are laid out as for `cov`."""
    return _core.corrcoef(x, y, rowvar, dtype)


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
