"""NumPy with the differences of docs/numpy.md, and the bounds of docs/numerics.md for what is inexact."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from oracle import accumulated, precise, roundings, ulps

ANALYTIC = (
    "exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh cbrt"
)
LARGEST = np.finfo("float64").max


class Estimate(NamedTuple):
    """A result of this dtype must be within `bound` of `exact`, wherever `judged` is true."""

    exact: Any
    bound: Any
    dtype: np.dtype
    judged: Any = True
    same_on_every_backend: bool = False


def _widened(operands, dtype):
    """Operands are rounded to the common dtype first. Arrays keep NumPy from its shortcuts for scalars."""
    return [precise(x) for x in np.broadcast_arrays(*(np.asarray(x).astype(dtype) for x in operands))]


def _moderate(values, dtype):
    """Whether products of two such numbers neither overflow nor underflow."""
    size, info = abs(values), np.finfo(dtype)
    return (size == 0) | ((size > 4 * np.sqrt(info.tiny)) & (size < np.sqrt(info.max) / 4))


def _complex_function(name, count, operands):
    dtype = np.result_type(*operands)
    wide = _widened(operands, dtype)
    exact = getattr(np, name)(*wide)
    judged = np.logical_and.reduce([_moderate(x, dtype) for x in [*wide, exact]])
    result = np.finfo(dtype).dtype if name == "abs" else dtype
    return Estimate(exact, roundings(exact, dtype, count), result, judged, name in ("multiply", "divide"))


def _arithmetic(name, *operands):
    if np.result_type(*operands).kind == "c":
        return _complex_function(name, 16 if name == "sqrt" else 4, operands)
    return getattr(np, name)(*operands)


def _library_function(name, *operands):
    dtype = np.result_type(*operands)
    if dtype.kind == "c":
        return _complex_function(name, 16, operands)
    if dtype.kind != "f":
        if name == "pow":
            return np.pow(*operands)
        dtype = np.result_type(dtype, "float32")
    exact = getattr(np, name)(*_widened(operands, dtype))
    return Estimate(exact, ulps(exact, dtype, 4), dtype)


def _extreme(function, *operands, **options):
    """NumPy leaves the order of the two zeros open, so only the serial backend judges their signs."""
    result = function(*operands, **options)
    return (
        Estimate(result, 0, result.dtype, same_on_every_backend=True) if result.dtype.kind == "f" else result
    )


def _finite_sizes(wide):
    return np.where(np.isfinite(wide), abs(wide), 0)


def _no_complex_infinity(wide, total):
    """Which parts come out as NaN depends on how the terms are combined."""
    return total(~np.isfinite(wide)) == 0 if wide.dtype.kind == "c" else True


def _total(name, x, **options):
    function = partial(getattr(np, name), **options)
    dtype = function(x).dtype
    if dtype.kind in "iu":
        return function(x)
    total = partial(np.cumsum if name.startswith("cum") else np.sum, **options)
    wide, count = precise(x), total(np.ones(x.shape, int))
    exact, sizes = function(wide), _finite_sizes(wide)
    # Whether a total that leaves the range of float64 comes back depends on the order.
    if name.endswith("prod"):
        in_range = total(abs(np.log2(np.where(sizes == 0, 1, sizes).astype("float64")))) < 1000
        bound = accumulated(exact, exact, 2 * count, dtype)
    else:
        in_range = total(sizes) <= LARGEST
        bound = accumulated(exact, function(sizes), count + (name == "mean"), dtype)
    return Estimate(exact, bound, dtype, in_range & _no_complex_infinity(wide, total))


def _spread(name, x, **options):
    wide, dtype = precise(x), np.var(x, **options).dtype
    squares = _finite_sizes(wide) ** 2
    count, exact = np.sum(np.ones(x.shape, int), **options), getattr(np, name)(wide, **options)
    # A variance's error follows the deviations times the values, so the mean squares cover it.
    error = roundings(np.mean(squares, **options), "float64", count + 4)
    if name == "std":
        error = np.fmin(error / exact, np.sqrt(error))
    return Estimate(
        exact, roundings(exact, dtype, 1) + error, dtype, 4 * np.sum(squares, **options) <= LARGEST
    )


def _floor_divide(x, y):
    quotient = np.floor_divide(x, y)
    if quotient.dtype.kind != "f":
        return quotient
    return np.where(np.isinf(x) | np.isinf(y), np.divide(x, y), quotient)


def _astype(x, dtype):
    x = np.asarray(x)
    if x.dtype.kind != "f" or np.dtype(dtype).kind not in "iu":
        return x.astype(dtype)
    info, x = np.iinfo(dtype), x.astype("float64")
    too_high = x >= float(info.max + 1)
    fitting = np.where(np.isnan(x) | too_high, 0, np.maximum(x, info.min)).astype(dtype)
    return np.where(too_high, np.array(info.max, dtype), fitting)


def _where(condition, x, y):
    """NumPy wraps a Python integer that does not fit here, although it refuses one everywhere else."""
    dtype = np.result_type(x, y)
    return np.where(condition, np.asarray(x, dtype), np.asarray(y, dtype))


def _family(rule, names):
    return {name: partial(rule, name) for name in names.split()}


DIFFERENCES = {
    **_family(_arithmetic, "multiply divide abs sqrt"),
    **_family(_library_function, ANALYTIC + " pow hypot atan2"),
    **_family(_total, "sum mean prod cumsum cumprod"),
    **_family(_spread, "var std"),
    **{name: partial(_extreme, getattr(np, name)) for name in ("minimum", "maximum", "clip", "min", "max")},
    "cumulative_min": partial(_extreme, np.minimum.accumulate),
    "cumulative_max": partial(_extreme, np.maximum.accumulate),
    "floor_divide": _floor_divide,
    "astype": _astype,
    "where": _where,
    "eval": lambda *_: None,
}


class DocumentedNumPy:
    def __getattr__(self, name):
        return DIFFERENCES.get(name) or getattr(np, name)
