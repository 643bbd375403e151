"""Views, joining and picking."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import overload

import numpy as np

from . import _core
from ._arguments import NUMBERS
from ._casting import cast_all
from ._core import Array
from ._destinations import require_array, store, write
from ._exchange import as_operand
from ._indices import as_indices, require_in_range
from ._orders import axes_in, in_order, read_in
from ._shortcuts import shortcut
from ._typing import ArrayLike, Arrays, Axes, Casting, DTypeLike, IndexMode, Order, ShapeLike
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
def reshape(x: ArrayLike, /, shape: ShapeLike, order: Order = "C", *, copy: bool | None = None) -> Array:
    """A view if the strides allow one, and otherwise a copy. One extent may be -1."""
    if order == "K":
        raise ValueError("reshape: order cannot be 'K'")
    if order == "C" or axes_in(order, 2, x := as_operand(x)) == [0, 1]:
        return _core.reshape(x, shape, copy)
    extents = (
        tuple(shape)[::-1] if isinstance(shape, Iterable) and getattr(shape, "ndim", None) != 0 else shape
    )
    return _core.transpose(_core.reshape(_core.transpose(x), extents, copy))


@shortcut
def ravel(x: ArrayLike, /, order: Order = "C") -> Array:
    """1-d: a view if the array lies in this order without gaps, and otherwise a copy."""
    return _core.ravel(x if order == "C" else read_in(as_operand(x), order))


@shortcut
def copy(x: ArrayLike, /, order: Order = "K") -> Array:
    """A copy, which keeps the order of the axes in memory unless another of NumPy's orders is named."""
    x = x if isinstance(x, Array) else as_operand(x)
    return in_order(_core.copy(x), order, x)


def copyto(dst: Array, src: ArrayLike, casting: Casting = "same_kind", where: ArrayLike = True) -> None:
    """Writes `src`, broadcast, into `dst`. By default it may be cast unless that changes its kind."""
    require_array(dst, "copyto")
    if src.__class__ in NUMBERS:
        src = as_operand(src, np.result_type(dst.dtype, peeked(src)), device=dst.device)
    if casting == "same_kind" and where is True:
        _core.copyto(dst, src)
    else:
        write("copyto", dst, src, casting, where)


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


def broadcast_arrays(*arrays: ArrayLike, subok: bool = False) -> tuple[Array, ...]:
    """Arrays of one shape: those that have it already, and read-only views of the others."""
    return _core.broadcast_arrays(arrays)


def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]:
    """The shape to which these broadcast."""
    return _core.broadcast_shapes(shapes)


def _join(
    function: Callable[..., Array],
    arrays: Arrays,
    axis: int | None,
    out: Array | None,
    dtype: DTypeLike | None,
    casting: Casting,
) -> Array:
    if dtype is not None and out is not None:
        raise TypeError("a join takes out or dtype, not both")
    if isinstance(out, Array) and casting != "same_kind":
        dtype = out.dtype
    arrays = cast_all("concat", arrays, dtype, casting)
    return store(function(arrays, axis), out)


@shortcut
def concat(
    arrays: Arrays,
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """Joins along an existing axis; with None, joins the flattened arrays."""
    return _join(_core.concat, arrays, axis, out, dtype, casting)


@shortcut
def stack(
    arrays: Arrays,
    /,
    axis: int = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """Joins arrays of one shape along a new axis."""
    return _join(_core.stack, arrays, axis, out, dtype, casting)


def _each(
    function: Callable[[ArrayLike], Array], arrays: Sequence[ArrayLike], rank: int
) -> Array | tuple[Array, ...]:
    """An array that has enough axes is itself the result."""
    if len(arrays) == 1 and isinstance(x := arrays[0], Array):
        return x if x.ndim >= rank else function(x)
    views = [x if x.ndim >= rank else function(x) for x in _core.as_arrays(arrays)]
    return views[0] if len(views) == 1 else tuple(views)


@overload
def atleast_1d(x: ArrayLike, /) -> Array: ...
@overload
def atleast_1d(x: ArrayLike, y: ArrayLike, /, *others: ArrayLike) -> tuple[Array, ...]: ...
def atleast_1d(*arrays: ArrayLike) -> Array | tuple[Array, ...]:
    """A view of each with at least one axis."""
    return _each(_core.atleast_1d, arrays, 1)


@overload
def atleast_2d(x: ArrayLike, /) -> Array: ...
@overload
def atleast_2d(x: ArrayLike, y: ArrayLike, /, *others: ArrayLike) -> tuple[Array, ...]: ...
def atleast_2d(*arrays: ArrayLike) -> Array | tuple[Array, ...]:
    """A view of each with at least two axes, taking a vector as a row."""
    return _each(_core.atleast_2d, arrays, 2)


def column_stack(arrays: Arrays, /) -> Array:
    """Joins along the second axis, taking vectors as columns."""
    return _core.column_stack(arrays)


def hstack(arrays: Arrays, /, *, dtype: DTypeLike | None = None, casting: Casting = "same_kind") -> Array:
    """Joins vectors end to end, and anything else along its second axis."""
    return _core.hstack(cast_all("hstack", arrays, dtype, casting))


def vstack(arrays: Arrays, /, *, dtype: DTypeLike | None = None, casting: Casting = "same_kind") -> Array:
    """Joins along the first axis, taking vectors as rows."""
    return _core.vstack(cast_all("vstack", arrays, dtype, casting))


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


def take(
    x: ArrayLike,
    indices: ArrayLike,
    /,
    axis: int | None = None,
    out: Array | None = None,
    mode: IndexMode = "raise",
) -> Array:
    """Picks along the axis, or without one from the flattened array."""
    indices = as_indices(indices)
    if mode != "raise":
        return store(_core.take_in_mode(x, indices, axis, mode), out)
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
    return _core.flatnonzero(x)


def argwhere(x: ArrayLike, /) -> Array:
    """A row of indices for each element that is not zero."""
    return _core.argwhere(x)


concatenate = concat
