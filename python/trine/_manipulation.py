"""Views, joining and picking."""

import math
import operator
from collections.abc import Sequence
from typing import Literal

import numpy as np

from . import _core
from ._core import Array
from ._exchange import as_operand
from ._indices import as_indices, require_in_range
from ._orders import in_order
from ._shortcuts import shortcut
from ._typing import ArrayLike, Arrays, Axes, Order, ShapeLike
from ._ufunc import store
from ._variables import peeked

__all__ = [
    "argwhere",
    "atleast_1d",
    "atleast_2d",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "column_stack",
    "concat",
    "concatenate",
    "copy",
    "copyto",
    "diff",
    "expand_dims",
    "flatnonzero",
    "flip",
    "hstack",
    "matrix_transpose",
    "moveaxis",
    "nonzero",
    "pad",
    "permute_dims",
    "ravel",
    "repeat",
    "reshape",
    "roll",
    "squeeze",
    "stack",
    "swapaxes",
    "take",
    "take_along_axis",
    "tile",
    "transpose",
    "unstack",
    "vstack",
]


@shortcut
def reshape(x: ArrayLike, /, shape: ShapeLike, *, copy: bool | None = None) -> Array:
    """A view if the strides allow one, and otherwise a copy. One extent may be -1."""
    return _core.reshape(x, shape, copy)


@shortcut
def ravel(x: ArrayLike, /) -> Array:
    """1-d: a view if the array is row-major without gaps, and otherwise a copy."""
    return _core.ravel(x)


@shortcut
def copy(x: ArrayLike, /, order: Order = "K") -> Array:
    """A copy, which keeps the order of the axes in memory unless another of NumPy's orders is named."""
    x = x if isinstance(x, Array) else as_operand(x)
    return in_order(_core.copy(x), order, x)


def copyto(dst: Array, src: ArrayLike, /) -> None:
    """Writes `src`, broadcast, into `dst`. It may be cast unless that changes its kind."""
    if not isinstance(dst, Array):
        raise TypeError(f"copyto: the destination must be a Trine array, not {type(dst).__name__}")
    weak = src.__class__ in (bool, int, float, complex)
    _core.copyto(
        dst, as_operand(src, np.result_type(dst.dtype, peeked(src)), device=dst.device) if weak else src
    )


def permute_dims(x: ArrayLike, /, axes: Sequence[int]) -> Array:
    """A view whose axis `i` is axis `axes[i]` of `x`."""
    return _core.permute_dims(x, axes)


@shortcut
def transpose(x: ArrayLike, /, axes: Sequence[int] | None = None) -> Array:
    """`permute_dims`; by default the axes are reversed."""
    return _core.transpose(x) if axes is None else _core.permute_dims(x, axes)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view with the last two axes exchanged."""
    return _core.matrix_transpose(x)


def swapaxes(x: ArrayLike, /, axis1: int, axis2: int) -> Array:
    """A view with two axes exchanged."""
    return _core.swapaxes(x, axis1, axis2)


def moveaxis(x: ArrayLike, source: ShapeLike, destination: ShapeLike, /) -> Array:
    """A view with these axes moved, and the others in their order."""
    return _core.moveaxis(x, source, destination)


def expand_dims(x: ArrayLike, /, axis: ShapeLike = 0) -> Array:
    """A view with new axes of extent 1, at these places in the result."""
    return _core.expand_dims(x, axis)


def squeeze(x: ArrayLike, /, axis: Axes = None) -> Array:
    """A view without these axes of extent 1; by default, without any."""
    return _core.squeeze(x, axis)


@shortcut
def flip(x: ArrayLike, /, axis: Axes = None) -> Array:
    """A view that runs backward along these axes."""
    return _core.flip(x, axis)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view for each position along the axis."""
    return _core.unstack(x, axis)


def broadcast_to(x: ArrayLike, /, shape: ShapeLike) -> Array:
    """A read-only view in this shape."""
    return _core.broadcast_to(x, shape)


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """Arrays of one shape: those that have it already, and read-only views of the others."""
    return _core.broadcast_arrays(arrays)


def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]:
    """The shape to which these broadcast."""
    return _core.broadcast_shapes(shapes)


@shortcut
def concat(arrays: Arrays, /, axis: int | None = 0, out: Array | None = None) -> Array:
    """Joins along an existing axis; with None, joins the flattened arrays."""
    return store(_core.concat(arrays, axis), out)


@shortcut
def stack(arrays: Arrays, /, axis: int = 0, out: Array | None = None) -> Array:
    """Joins arrays of one shape along a new axis."""
    return store(_core.stack(arrays, axis), out)


def _with_rank(arrays: Arrays, rank: int) -> list[Array]:
    return [x[(None,) * (rank - x.ndim) + (...,)] if x.ndim < rank else x for x in _core.as_arrays(arrays)]


def atleast_1d(x: ArrayLike, /) -> Array:
    """A view with at least one axis."""
    return _with_rank([x], 1)[0]


def atleast_2d(x: ArrayLike, /) -> Array:
    """A view with at least two axes, taking a vector as a row."""
    return _with_rank([x], 2)[0]


def column_stack(arrays: Arrays, /) -> Array:
    """Joins along the second axis, taking vectors as columns."""
    return concat([x.reshape(-1, 1) if x.ndim < 2 else x for x in _core.as_arrays(arrays)], 1)


def hstack(arrays: Arrays, /) -> Array:
    """Joins vectors end to end, and anything else along its second axis."""
    pieces = _with_rank(arrays, 1)
    return concat(pieces, 1 if pieces and pieces[0].ndim > 1 else 0)


def vstack(arrays: Arrays, /) -> Array:
    """Joins along the first axis, taking vectors as rows."""
    return concat(_with_rank(arrays, 2))


@shortcut
def roll(x: ArrayLike, /, shift: ShapeLike, axis: Axes = None) -> Array:
    """Moves elements forward, and around the end. Without axes, it rolls the flattened array."""
    return _core.roll(x, shift, axis)


def tile(x: ArrayLike, repetitions: ShapeLike, /) -> Array:
    """The whole array, repeated along each of its last axes."""
    return _core.tile(x, repetitions)


def repeat(x: ArrayLike, repeats: ArrayLike, /, axis: int | None = None) -> Array:
    """Each position along the axis, as often as one count for all, or one for each, says."""
    return _core.repeat(x, repeats, axis)


def pad(
    x: ArrayLike,
    /,
    pad_width: ArrayLike,
    mode: Literal["constant", "edge", "reflect", "symmetric", "wrap"] = "constant",
    *,
    constant_values: ArrayLike = 0,
) -> Array:
    """Extends each axis by one width, by a pair `(before, after)`, or by a pair for each axis.

    `constant_values` is one value, or a pair for all the axes.
    """
    x = as_operand(x)
    widths = np.broadcast_to(np.asarray(pad_width), (x.ndim, 2)).tolist()
    if np.shape(constant_values) not in ((), (1,), (2,)):
        raise ValueError("pad: constant_values must be one value, or one pair for all the axes")
    before, after = np.broadcast_to(np.asarray(constant_values), 2).tolist()
    return _core.pad(x, widths, mode, before, after)


def diff(
    x: ArrayLike,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """The `n`-th differences between neighbours along the axis. For 0, as in NumPy, it is `x` itself."""
    if n == 0 and isinstance(x, Array):
        return x
    return _core.diff(x, axis, n, prepend, append)


def _check(operation: str, x: ArrayLike, indices: ArrayLike, axis: int | None) -> None:
    if not isinstance(indices, Array):
        shape = x.shape if isinstance(x, Array) else np.shape(x)
        extents = (math.prod(shape),) if axis is None or not shape else shape
        if -len(extents) <= (along := operator.index(axis or 0)) < len(extents):
            require_in_range(operation, indices, along % len(extents), extents[along])


def take(x: ArrayLike, indices: ArrayLike, /, axis: int | None = None, out: Array | None = None) -> Array:
    """Picks along the axis, or without one from the flattened array."""
    indices = as_indices(indices)
    _check("take", x, indices, axis)
    return store(_core.take(x, indices, axis), out)


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int | None = -1) -> Array:
    """Picks, at each place, the element whose position along the axis is that place's index."""
    if axis is None:
        return take(x, indices)
    indices = as_indices(indices)
    if (x.size if isinstance(x, Array) else np.size(x)) > 0:
        _check("take_along_axis", x, indices, axis)
    return _core.take_along_axis(x, indices, axis)


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """For each axis, the positions of the elements that are not zero."""
    return _core.nonzero(x)


def flatnonzero(x: ArrayLike, /) -> Array:
    """The positions in the flattened array of the elements that are not zero."""
    return nonzero(ravel(x))[0]


def argwhere(x: ArrayLike, /) -> Array:
    """A row of indices for each element that is not zero."""
    return stack(nonzero(x), 1)


concatenate = concat
