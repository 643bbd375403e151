"""Sorting, searching and distinct elements. NaN is last, and every sort is stable."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from . import _core
from ._core import Array
from ._indices import as_indices, require_in_range
from ._typing import ArrayLike, Arrays, Number
from ._ufunc import operands

__all__ = [
    "argpartition",
    "argsort",
    "interp",
    "isin",
    "lexsort",
    "partition",
    "searchsorted",
    "sort",
    "sort_complex",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def sort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """A sorted copy; with None, of the flattened array. It is stable whatever `kind` and `stable` say."""
    return _core.sort(_core.ravel(x), 0, descending) if axis is None else _core.sort(x, axis, descending)


def argsort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """The positions that `sort` would take its elements from."""
    return (
        _core.argsort(_core.ravel(x), 0, descending) if axis is None else _core.argsort(x, axis, descending)
    )


def lexsort(keys: Arrays, axis: int = -1) -> Array:
    """The stable order by the last key, then among equals by the one before it, and so on."""
    return _core.lexsort(keys, axis)


def sort_complex(a: ArrayLike) -> Array:
    """Sorted by the real parts and then by the imaginary parts, as complex numbers."""
    return _core.sort_complex(a)


def _selected(function: Callable[..., Array], x: ArrayLike, kth: ArrayLike, axis: int | None) -> Array:
    ranks = np.asarray(as_indices(kth))
    if ranks.dtype.kind not in "iu":
        raise TypeError(f"kth must be integers, not {ranks.dtype}")
    if ranks.ndim > 1:
        raise ValueError(f"kth must be one integer or a list of them, not of shape {ranks.shape}")
    return function(_core.ravel(x), ranks.tolist(), 0) if axis is None else function(x, ranks.tolist(), axis)


def partition(x: ArrayLike, /, kth: ArrayLike, axis: int | None = -1, kind: str = "introselect") -> Array:
    """A copy with the elements of rank `kth` where `sort` would put them, and the lesser ones before them."""
    return _selected(_core.partition, x, kth, axis)


def argpartition(x: ArrayLike, /, kth: ArrayLike, axis: int | None = -1, kind: str = "introselect") -> Array:
    """The positions that `partition` could take its elements from."""
    return _selected(_core.argpartition, x, kth, axis)


def searchsorted(
    x1: ArrayLike, x2: ArrayLike, /, side: Literal["left", "right"] = "left", sorter: ArrayLike | None = None
) -> Array:
    """Where each of `x2` would go in the sorted `x1`: before its equals, or on the right after them."""
    if sorter is not None and not isinstance(sorter, Array) and np.ndim(sorter) == 1:
        require_in_range("searchsorted", sorter, 0, np.size(sorter))
    return _core.searchsorted(x1, x2, side, sorter)


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: Number | None = None,
    right: Number | None = None,
    period: float | None = None,
) -> Array:
    """At `x`, the straight lines through the values `fp` at the increasing points `xp`."""
    return _core.interp(x, xp, fp, left, right, period)


def isin(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    """Whether each of `x1` equals any of `x2`. It sorts, whatever `kind` says."""
    found = _core.isin(*operands(x1, x2))
    return ~found if invert else found


def unique_values(x: ArrayLike, /) -> Array:
    """The distinct elements, sorted. Each NaN is distinct."""
    return _core.unique_values(x, False, None)


def unique_counts(x: ArrayLike, /) -> UniqueCounts:
    """The distinct elements, and how often each occurs."""
    return UniqueCounts(*_core.unique_counts(x))


def unique_inverse(x: ArrayLike, /) -> UniqueInverse:
    """The distinct elements, and the position of each element among them."""
    found = unique_all(x)
    return UniqueInverse(found.values, found.inverse_indices)


def unique_all(x: ArrayLike, /) -> UniqueAll:
    """The distinct elements, their first positions, each element's position among them, and their counts."""
    return UniqueAll(*_core.unique_all(x, False, None))


@overload
def unique(
    x: ArrayLike, /, *, axis: int | None = None, equal_nan: bool = True, sorted: bool = True
) -> Array: ...
@overload
def unique(
    x: ArrayLike,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any: ...
def unique(
    x: ArrayLike,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Array | tuple[Array, ...]:
    """NumPy's form: the distinct elements, or slices along an axis, and whatever else is asked for."""
    wanted = (True, return_index, return_inverse, return_counts)
    if not any(wanted[1:]):
        return _core.unique_values(x, equal_nan, axis)
    return tuple(
        part for part, keep in zip(_core.unique_all(x, equal_nan, axis), wanted, strict=True) if keep
    )
