"""Questions about arrays, and conversions that make sure of the answer."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _core
from ._core import Array
from ._exchange import as_operand, asarray
from ._orders import is_column_major
from ._shortcuts import shortcut
from ._typing import ArrayLike, DeviceLike, DTypeLike, Order

__all__ = [
    "array_equiv",
    "asanyarray",
    "asarray_chkfinite",
    "asfortranarray",
    "errstate",
    "isfortran",
    "isscalar",
    "may_share_memory",
    "min_scalar_type",
    "require",
    "shares_memory",
]

_REQUIREMENTS = {
    **dict.fromkeys(["C", "C_CONTIGUOUS", "CONTIGUOUS"], "C"),
    **dict.fromkeys(["F", "F_CONTIGUOUS", "FORTRAN"], "F"),
    **{
        word: word[0]
        for name in ("ALIGNED", "ENSUREARRAY", "OWNDATA", "WRITEABLE")
        for word in (name, name[0])
    },
}


def errstate(**actions: Any) -> np.errstate:
    """NumPy's. Trine gives no floating-point warnings, so asking for anything but "ignore" is an error."""
    if wanted := {action for action in actions.values() if action not in ("ignore", None)}:
        raise ValueError(f"errstate: Trine cannot {wanted.pop()!r} for a floating-point error; test isfinite")
    return np.errstate(**actions)


def isscalar(element: object) -> bool:
    """NumPy's answer, and true for the result of a reduction or a single element too."""
    return _core.is_scalar(element) or np.isscalar(element)


def isfortran(a: ArrayLike) -> bool:
    """Whether it lies by columns without gaps, and not by rows as well."""
    return a.size > 0 and is_column_major(a) if isinstance(a, Array) else np.isfortran(np.asarray(a))


def min_scalar_type(a: ArrayLike, /) -> np.dtype[Any]:
    """The smallest dtype that holds a single number; of an array with axes, its dtype."""
    if isinstance(a, Array):
        return a.dtype if a.ndim > 0 else np.min_scalar_type(a.dtype.type(a.item()))
    return np.min_scalar_type(a)


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """Whether the shapes broadcast together, and all the elements are then equal."""
    return _core.array_equiv(a1, a2)


def shares_memory(a: ArrayLike, b: ArrayLike, /, max_work: int = -1) -> bool:
    """Whether the two have an element in common. With a `max_work` of 0, it is `may_share_memory`."""
    if isinstance(a, Array) and isinstance(b, Array):
        return _core.may_share_memory(a, b) if max_work == 0 else _core.shares_memory(a, b)
    if any(isinstance(x, Array) and not x.device.uses_host_memory for x in (a, b)):
        return False
    return np.shares_memory(np.asarray(a), np.asarray(b), 0 if max_work == 0 else -1)


def may_share_memory(a: ArrayLike, b: ArrayLike, /, max_work: int = 0) -> bool:
    """A quicker test than `shares_memory`, which may also be true of views that only interleave."""
    return shares_memory(a, b, max_work)


@shortcut
def asanyarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: Order = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> Array:
    """`asarray`, since Trine's array has no subclasses."""
    return asarray(a, dtype, order=order, device=device, copy=copy)


def asarray_chkfinite(a: Any, dtype: DTypeLike | None = None, order: Order = None) -> Array:
    """`asarray`, but NaN or an infinity raises ValueError. It waits for the device."""
    return _core.asarray_chkfinite(asarray(a, dtype, order=order))


def asfortranarray(a: Any, dtype: DTypeLike | None = None) -> Array:
    """`asarray`, in column-major order without gaps, and with at least one axis."""
    return _core.asfortranarray(asarray(a) if dtype is None else asarray(a, dtype))


def require(a: Any, dtype: DTypeLike | None = None, requirements: Iterable[str] | None = None) -> Array:
    """`asarray`, with NumPy's flags. "O", for memory of its own, always gives a copy."""
    wanted = {_REQUIREMENTS[word.upper()] for word in requirements or ()}
    if wanted >= {"C", "F"}:
        raise ValueError("require: an array cannot be asked for in both orders")
    x = as_operand(a, dtype)
    if "O" in wanted or ("W" in wanted and not x.writable):
        x = asarray(x, copy=True)
    if "F" in wanted:
        return _core.asfortranarray(x) if x.ndim else x
    return _core.ascontiguousarray(x) if "C" in wanted and x.ndim else x
