"""Writes results to the arrays that `out=` names, and finds the dtypes that those call for."""

from typing import Any

import numpy as np

from . import _core
from ._core import Array
from ._exchange import as_operand, require_cast
from ._typing import ArrayLike, Casting, DTypeLike


def require_array(out: object, operation: str = "") -> None:
    if not isinstance(out, Array):
        prefix = operation and f"{operation}: "
        raise TypeError(f"{prefix}the destination must be a Trine array, not {type(out).__name__}")


def store(result: Array, out: Array | None) -> Array:
    """The result, or `out` after it has been written there."""
    if out is None:
        return result
    require_array(out)
    if out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}, and the result {result.shape}")
    _core.copyto(out, result)
    return out


def as_mask(where: Any, beside: Array) -> Array:
    """As in NumPy, an array must be of bools already, but Python's numbers and lists are converted."""
    return as_operand(where, None if hasattr(where, "dtype") else bool, device=beside.device)


def write(operation: str, out: Array, values: ArrayLike, casting: Casting, where: ArrayLike) -> Array:
    """Writes values that broadcast, if the rule allows their cast."""
    require_array(out)
    given = values if isinstance(values, Array) else as_operand(values, device=out.device)
    require_cast(operation, given.dtype, out.dtype, casting)
    if casting == "unsafe":
        given = as_operand(given, out.dtype)
    if where is True:
        _core.copyto(out, given)
    else:
        _core.copyto_where(out, given, as_mask(where, out))
    return out


def total_dtype(x: ArrayLike, dtype: DTypeLike | None, out: Array | None) -> DTypeLike | None:
    """As in NumPy, a total that goes into floats is not first wrapped or rounded to the input's dtype."""
    if dtype is not None or not isinstance(out, Array) or out.dtype.kind not in "fc":
        return dtype
    common = np.result_type((x if isinstance(x, Array) else np.asarray(x)).dtype, out.dtype)
    # A total that goes into float16 by way of float32 would be rounded twice.
    return np.float64 if common == np.float32 and out.dtype == np.float16 else common


def folded_dtype(name: str, x: ArrayLike, dtype: DTypeLike | None, out: Array | None) -> DTypeLike | None:
    """`total_dtype` for a ufunc's method, which works in a wider destination's dtype."""
    if name in ("add", "multiply") or dtype is not None or not isinstance(out, Array):
        return total_dtype(x, dtype, out)
    own = (x if isinstance(x, Array) else np.asarray(x)).dtype
    common = np.result_type(own, out.dtype)
    return None if common == own or own.kind == "b" or name.startswith("logical") else common
