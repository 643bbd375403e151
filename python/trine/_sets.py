"""The algebra of sets."""

from typing import Any

from . import _core
from ._core import Array
from ._typing import ArrayLike

__all__ = ["intersect1d", "setdiff1d", "setxor1d", "union1d"]


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The distinct values that are in either array, sorted."""
    return _core.union1d(ar1, ar2)


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The distinct values that are in both arrays, sorted, and on request their first places in each."""
    if return_indices:
        return tuple(_core.intersect1d_with_indices(ar1, ar2, assume_unique))
    return _core.intersect1d(ar1, ar2, assume_unique)


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct values of the first array that the second lacks, sorted unless `assume_unique`."""
    return _core.setdiff1d(ar1, ar2, assume_unique)


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct values that are in exactly one of the arrays, sorted."""
    return _core.setxor1d(ar1, ar2, assume_unique)
