"""NumPy's `order`: how the axes of a new array lie in memory."""

from typing import Any

from . import _core
from ._core import Array
from ._typing import Order


def is_dense(x: Array) -> bool:
    """Whether it lies by rows without gaps."""
    return x.size == 0 or _has_no_gaps(x.shape[::-1], _core.element_strides(x)[::-1])


def is_column_major(x: Array) -> bool:
    """Whether it lies by columns without gaps, and not by rows as well."""
    if x.ndim < 2:
        return False
    return _has_no_gaps(x.shape, _core.element_strides(x)) and sum(extent > 1 for extent in x.shape) > 1


def _has_no_gaps(extents: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    """The innermost axis is first."""
    step = 1
    for extent, stride in zip(extents, strides, strict=True):
        if extent > 1 and stride != step:
            return False
        step *= extent
    return True


def row_major(x: Array) -> Array:
    """A view if it lies by rows without gaps, and otherwise a pending copy that does."""
    return x if x.ndim < 2 else _core.reshape(_core.ravel(x), x.shape, None)


def _descends(x: Array) -> bool:
    """A quick test that most row-major arrays pass."""
    strides = _core.element_strides(x)
    return strides == tuple(sorted(strides, reverse=True)) and (not strides or strides[-1] >= 0)


def axes_in(order: Order, ndim: int, model: Any = None) -> list[int]:
    """From the outermost in memory to the innermost. "K" and "A" follow a Trine or NumPy array."""
    axes = list(range(ndim))
    if order not in (("C", "F", None) if model is None else ("C", "F", "A", "K", None)):
        raise ValueError(f"order cannot be {order!r} here")
    if order == "A" and (is_column_major(model) if isinstance(model, Array) else model.flags.fnc):
        order = "F"
    if order == "K" and ndim == model.ndim > 1:
        strides = model.strides
        # An axis that has only one distinct element stays in its place.
        moving = [axis for axis in axes if model.shape[axis] > 1 and strides[axis] != 0]
        for place, axis in zip(moving, sorted(moving, key=lambda axis: -abs(strides[axis])), strict=True):
            axes[place] = axis
    return axes[::-1] if order == "F" else axes


def read_in(x: Array, order: Order) -> Array:
    """A view whose row-major order is this order of `x`."""
    return _core.permute_dims(x, axes_in(order, x.ndim, x))


def in_order(new: Array, order: Order, model: Any = None, *, unset: bool = False) -> Array:
    """A new row-major array itself, or a copy in another order, with which its pending work fuses.

    Elements that are `unset` need no copy.
    """
    if order == "C" or (order == "K" and isinstance(model, Array) and _descends(model)):
        return new
    axes = axes_in(order, new.ndim, model)
    if axes == sorted(axes):
        return new
    permuted = _core.permute_dims(new, axes)
    dense = _core.reshape(new, permuted.shape, None) if unset else _core.copy(permuted)
    return _core.moveaxis(dense, range(new.ndim), axes)
