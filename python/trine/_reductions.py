"""Reductions.

`axis` may be a tuple, and None means all. Only the elements that `where` picks count, and `initial`
precedes them.
"""

from typing import Any

import numpy as np

from . import _core
from ._core import Array
from ._destinations import as_mask, store, total_dtype
from ._exchange import as_operand
from ._shortcuts import shortcut
from ._typing import ArrayLike, Axes, DTypeLike
from ._ufunc import reduce

__all__ = [
    "all",
    "amax",
    "amin",
    "any",
    "argmax",
    "argmin",
    "count_nonzero",
    "max",
    "mean",
    "median",
    "min",
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
    "prod",
    "std",
    "sum",
    "var",
]


def _average(
    name: str, x: ArrayLike, dtype: DTypeLike | None, out: Array | None, where: ArrayLike, *options: Any
) -> Array:
    """The elements are never first rounded to `dtype`, which would lose their spread far from zero."""
    if where is not True:
        x = as_operand(x)
        name, options = name + "_where", (*options, as_mask(where, x))
    function = getattr(_core, name)
    if (working := total_dtype(x, dtype, out)) is None:
        return store(function(x, *options), out)
    if (wanted := _core.checked_dtype(working)).kind not in "fc":
        raise TypeError(f"an average cannot be taken in {wanted}")
    given = as_operand(x)
    if np.can_cast(given.dtype, wanted) and given.dtype.kind in "fc":
        given = as_operand(given, wanted)
    elif given.dtype.kind in "fc" or wanted.kind == "c":
        # In double precision, as for integers, so that the result is rounded only once.
        given = as_operand(given, np.result_type(given.dtype, wanted, np.float64))
    result = function(given, *options)
    return store(result if dtype is None else _core.astype(result, wanted)[()], out)


def _without_nan(x: ArrayLike, neutral: int) -> Array:
    x = as_operand(x)
    return _core.where(_core.isnan(x, None), neutral, x) if x.dtype.kind in "fc" else x


def _either(ddof: float, correction: float | None) -> float:
    if ddof and correction is not None:
        raise ValueError("give ddof or correction, not both")
    return ddof if correction is None else correction


@shortcut
def sum(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The sum. Integers widen to 64 bits, and floats accumulate in double precision."""
    if initial is not None or where is not True:
        return reduce("add", x, axis, dtype, out, keepdims, initial, where)
    return store(_core.sum(x, axis, keepdims, total_dtype(x, dtype, out)), out)


@shortcut
def prod(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The product. Integers widen to 64 bits."""
    if initial is not None or where is not True:
        return reduce("multiply", x, axis, dtype, out, keepdims, initial, where)
    return store(_core.prod(x, axis, keepdims, total_dtype(x, dtype, out)), out)


def nansum(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The sum, leaving NaN out."""
    if initial is not None or where is not True:
        return reduce("add", _without_nan(x, 0), axis, dtype, out, keepdims, initial, where)
    return store(_core.nansum(x, axis, keepdims, total_dtype(x, dtype, out)), out)


def nanprod(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The product, leaving NaN out."""
    if initial is not None or where is not True:
        return reduce("multiply", _without_nan(x, 1), axis, dtype, out, keepdims, initial, where)
    return store(_core.nanprod(x, axis, keepdims, total_dtype(x, dtype, out)), out)


@shortcut
def mean(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The mean."""
    return _average("mean", x, dtype, out, where, axis, keepdims)


def nanmean(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The mean, leaving NaN out."""
    return _average("nanmean", x, dtype, out, where, axis, keepdims)


@shortcut
def var(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    correction: float | None = None,
) -> Array:
    """The variance. The divisor is the count less `correction`, which NumPy calls `ddof`."""
    return _average("var", x, dtype, out, where, axis, keepdims, _either(ddof, correction))


@shortcut
def std(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    correction: float | None = None,
) -> Array:
    """The root of `var`."""
    return _average("std", x, dtype, out, where, axis, keepdims, _either(ddof, correction))


def nanvar(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    correction: float | None = None,
) -> Array:
    """`var`, leaving NaN out."""
    return _average("nanvar", x, dtype, out, where, axis, keepdims, _either(ddof, correction))


def nanstd(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    correction: float | None = None,
) -> Array:
    """`std`, leaving NaN out."""
    return _average("nanstd", x, dtype, out, where, axis, keepdims, _either(ddof, correction))


@shortcut
def min(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The least element. NaN propagates."""
    if initial is not None or where is not True:
        return reduce("minimum", x, axis, None, out, keepdims, initial, where)
    return store(_core.min(x, axis, keepdims), out)


@shortcut
def max(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The greatest element. NaN propagates."""
    if initial is not None or where is not True:
        return reduce("maximum", x, axis, None, out, keepdims, initial, where)
    return store(_core.max(x, axis, keepdims), out)


def nanmin(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The least element, leaving NaN out."""
    if initial is not None or where is not True:
        return reduce("fmin", x, axis, None, out, keepdims, initial, where)
    return store(_core.nanmin(x, axis, keepdims), out)


def nanmax(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The greatest element, leaving NaN out."""
    if initial is not None or where is not True:
        return reduce("fmax", x, axis, None, out, keepdims, initial, where)
    return store(_core.nanmax(x, axis, keepdims), out)


@shortcut
def argmin(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The position of the first least element, or of the first NaN."""
    return store(_core.argmin(x, axis, keepdims), out)


@shortcut
def argmax(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The position of the first greatest element, or of the first NaN."""
    return store(_core.argmax(x, axis, keepdims), out)


def nanargmin(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """`argmin`, leaving NaN out."""
    return store(_core.nanargmin(x, axis, keepdims), out)


def nanargmax(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """`argmax`, leaving NaN out."""
    return store(_core.nanargmax(x, axis, keepdims), out)


@shortcut
def any(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether any element is not zero."""
    if where is not True:
        return reduce("logical_or", x, axis, None, out, keepdims, None, where)
    return store(_core.any(x, axis, keepdims), out)


@shortcut
def all(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether no element is zero."""
    if where is not True:
        return reduce("logical_and", x, axis, None, out, keepdims, None, where)
    return store(_core.all(x, axis, keepdims), out)


def median(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The median. NaN propagates."""
    return store(_core.median(x, axis, keepdims), out)


def nanmedian(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The median, leaving NaN out."""
    return store(_core.nanmedian(x, axis, keepdims), out)


@shortcut
def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements are not zero."""
    return _core.count_nonzero(x, axis, keepdims)


amin = min
amax = max
