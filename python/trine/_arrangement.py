"""Cutting arrays up, putting them together, and turning them."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, cast, overload

import numpy as np

from . import _core
from ._core import Array
from ._exchange import as_operand
from ._indices import as_indices
from ._picking import as_values
from ._typing import ArrayLike, Arrays, Axes, ShapeLike

__all__ = [
    "append",
    "array_split",
    "atleast_3d",
    "block",
    "delete",
    "dsplit",
    "dstack",
    "fliplr",
    "flipud",
    "hsplit",
    "insert",
    "resize",
    "rollaxis",
    "rot90",
    "split",
    "trim_zeros",
    "vsplit",
]


def _parts(
    function: Callable[..., tuple[Array, ...]], x: ArrayLike, sections: Any, *axis: int
) -> list[Array]:
    given = sections.tolist() if isinstance(sections, Array | np.ndarray) else sections
    if np.iterable(given):
        return list(function(x, None, given, *axis))
    # NumPy takes a float here, as `len(x) / 2` gives.
    if function is not _core.array_split and given != int(given):
        raise ValueError(f"an axis has no {given} equal parts")
    return list(function(x, int(given), (), *axis))


def array_split(ary: ArrayLike, indices_or_sections: ArrayLike, axis: int = 0) -> list[Array]:
    """Views of a number of parts, of which the first may be one longer, or of those between positions."""
    return _parts(_core.array_split, ary, indices_or_sections, axis)


def split(ary: ArrayLike, indices_or_sections: ArrayLike, axis: int = 0) -> list[Array]:
    """Views of a number of equal parts, or of the parts between positions."""
    return _parts(_core.split, ary, indices_or_sections, axis)


def vsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """`split` along the first of two or more axes."""
    return _parts(_core.vsplit, ary, indices_or_sections)


def hsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """`split` along the second axis, or along a vector."""
    return _parts(_core.hsplit, ary, indices_or_sections)


def dsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """`split` along the third axis."""
    return _parts(_core.dsplit, ary, indices_or_sections)


@overload
def atleast_3d(x: ArrayLike, /) -> Array: ...
@overload
def atleast_3d(x: ArrayLike, y: ArrayLike, /, *others: ArrayLike) -> tuple[Array, ...]: ...
def atleast_3d(*arys: ArrayLike) -> Array | tuple[Array, ...]:
    """A view of each with at least three axes: (1, n, 1) for a vector, and (m, n, 1) for a matrix."""
    views = tuple(map(_core.atleast_3d, _core.as_arrays(arys)))
    return views[0] if len(views) == 1 else views


def fliplr(m: ArrayLike) -> Array:
    """A view that runs backward along the second axis."""
    return _core.fliplr(m)


def flipud(m: ArrayLike) -> Array:
    """A view that runs backward along the first axis."""
    return _core.flipud(m)


def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view after `k` quarter turns from the first of the two axes toward the second."""
    return _core.rot90(m, k % 4, axes)


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """A view with the axis moved to just before the one that is now at `start`."""
    return _core.rollaxis(a, axis, start)


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axes = None) -> Array:
    """A view without the zeros at the front ("f") and the back ("b") of these axes, by default of all."""
    return _core.trim_zeros(filt, trim.lower().replace("bf", "fb"), axis)


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """Joins the two along the axis, or without one after flattening them."""
    return _core.append(arr, values, axis)


def dstack(tup: Arrays) -> Array:
    """Joins along the third axis, after `atleast_3d`."""
    return _core.dstack(tup)


def block(arrays: Any) -> Array:
    """Joins the innermost lists along the last axis, the lists of those along the one before, and so on."""
    leaves: list[Any] = []
    lengths: list[int] = []

    def visit(item: Any) -> None:
        if isinstance(item, tuple):
            raise TypeError("block: a tuple could be blocks or an array; use a list, or asarray")
        if isinstance(item, list):
            for part in item:
                visit(part)
            lengths.append(len(item))
        else:
            lengths.append(-1)
            leaves.append(item)

    visit(arrays)
    return _core.block(leaves, lengths)


def _is_integer(given: object) -> bool:
    return isinstance(given, int | np.integer) and not isinstance(given, bool)


def insert(arr: ArrayLike, obj: ArrayLike | slice, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy with the values, in its dtype, before a position or before each of several."""
    x = as_operand(arr)
    if _is_integer(obj):
        return _core.insert_one(x, cast(int, obj), as_values(values, x), axis)
    if isinstance(obj, slice):
        extent = x.size if axis is None else np.size(x, operator.index(axis))
        obj = np.arange(*obj.indices(extent))
    return _core.insert(x, as_indices(obj), as_values(values, x), axis)


def delete(arr: ArrayLike, obj: ArrayLike | slice, axis: int | None = None) -> Array:
    """A copy without a position, a slice, several positions, or those at which a mask is true."""
    if _is_integer(obj):
        return _core.delete_one(arr, cast(int, obj), axis)
    if isinstance(obj, slice):
        return _core.delete_slice(arr, obj.start, obj.stop, obj.step, axis)
    return _core.delete(arr, as_indices(obj), axis)


def resize(a: ArrayLike, new_shape: ShapeLike) -> Array:
    """A new array that is filled with the elements in row-major order, over and over."""
    return _core.resize_cyclically(a, new_shape)
