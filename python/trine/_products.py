"""Sums of products."""

from collections.abc import Sequence

import numpy as np

from . import _core
from ._core import Array
from ._destinations import store
from ._indices import as_indices, require_in_range
from ._shortcuts import shortcut
from ._typing import ArrayLike, DTypeLike, ShapeLike

__all__ = ["cross", "diagonal", "dot", "matmul", "outer", "subset_dot", "tensordot", "trace", "vecdot"]


@shortcut
def matmul(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None) -> Array:
    """The products of the matrices in the last two axes. A vector counts as a row, or a column."""
    return store(_core.matmul(x1, x2), out)


@shortcut
def dot(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None) -> Array:
    """Sums over the last axis of `x1`, and the one before the last of `x2`."""
    return store(_core.dot(x1, x2), out)


def subset_dot(indices: ArrayLike, a: ArrayLike, b: ArrayLike, /) -> Array:
    """`sum(a[indices] * b[indices])` for two equally long 1-d arrays. Integers widen to 64 bits first."""
    indices = as_indices(indices)
    if len(shape := a.shape if isinstance(a, Array) else np.shape(a)) == 1:
        require_in_range("subset_dot", indices, 0, shape[0])
    return _core.subset_dot(indices, a, b)


@shortcut
def vecdot(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, *, axis: int = -1) -> Array:
    """The sum of `conj(x1) * x2` along the axis."""
    return store(_core.vecdot(x1, x2, axis), out)


def tensordot(x1: ArrayLike, x2: ArrayLike, /, axes: int | Sequence[ShapeLike] = 2) -> Array:
    """Sums over the last `axes` axes of `x1` and the first of `x2`, or over the two lists of axes."""
    if not isinstance(axes, Sequence):
        return _core.tensordot(x1, x2, axes)
    first, second = axes
    return _core.tensordot_over(x1, x2, first, second)


def outer(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None) -> Array:
    """The product of every pair of elements, as a matrix."""
    return store(_core.outer(*map(_core.ravel, _core.as_arrays((x1, x2)))), out)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross products of vectors of length 3."""
    return _core.cross(x1, x2, axis)


def diagonal(x: ArrayLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view with a diagonal of two axes as its last. `linalg.diagonal` takes the last two."""
    return _core.diagonal(_core.moveaxis(x, (axis1, axis2), (-2, -1)), offset)


def trace(
    x: ArrayLike,
    /,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """The sum along `diagonal`."""
    return diagonal(x, offset, axis1, axis2).sum(-1, dtype, out)
