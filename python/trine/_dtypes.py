"""Facts about dtypes, which are NumPy's own objects."""

from typing import Any, Literal, NamedTuple

import numpy as np

from . import _core
from ._core import Array
from ._typing import DTypeLike
from ._variables import peeked

__all__ = ["can_cast", "finfo", "iinfo", "isdtype", "result_type"]


class FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: np.dtype[Any]

    @property
    def tiny(self) -> float:
        return self.smallest_normal


class IntegerInfo(NamedTuple):
    bits: int
    max: int
    min: int
    dtype: np.dtype[Any]


def _dtype_of(given: Array | DTypeLike) -> np.dtype[Any]:
    return given.dtype if isinstance(given, Array | np.ndarray) else _core.checked_dtype(given)


def finfo(type: Array | DTypeLike, /) -> FloatInfo:
    """The limits of a floating dtype, or of a complex one's parts, as Python numbers."""
    info = np.finfo(_dtype_of(type))
    limits = (info.eps, info.max, info.min, info.smallest_normal)
    eps, highest, lowest, smallest_normal = map(float, limits)
    return FloatInfo(info.bits, eps, highest, lowest, smallest_normal, info.dtype)


def iinfo(type: Array | DTypeLike, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    info = np.iinfo(_dtype_of(type))
    return IntegerInfo(info.bits, info.max, info.min, info.dtype)


def isdtype(dtype: DTypeLike, kind: Any) -> bool:
    """Whether the dtype is `kind`: a dtype, a name such as 'real floating', or any of a tuple of those."""
    return np.isdtype(_core.checked_dtype(dtype), kind)


def can_cast(
    from_: Array | DTypeLike,
    to: DTypeLike,
    /,
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "safe",
) -> bool:
    """Whether NumPy's rule allows the cast."""
    return np.can_cast(_dtype_of(from_), _dtype_of(to), casting)


def result_type(*arrays_and_dtypes: Array | DTypeLike | complex) -> np.dtype[Any]:
    """The dtype in which these would be combined. Python numbers are weak."""
    # A variable's value has no bearing on this, so it need not be pinned.
    given = map(peeked, arrays_and_dtypes)
    return np.result_type(*(x if isinstance(x, int | float | complex) else _dtype_of(x) for x in given))
