"""Views in which an element may appear more than once."""

from collections.abc import Sequence

from .. import _core
from .._arguments import row_major_steps, steps_of
from .._core import Array
from .._exchange import as_operand
from .._typing import ArrayLike, Axes, ShapeLike

__all__ = ["as_strided", "sliding_window_view"]


def as_strided(
    x: ArrayLike,
    shape: ShapeLike | None = None,
    strides: Sequence[int] | None = None,
    subok: bool = False,
    writeable: bool = True,
) -> Array:
    """A view that starts at the first element of `x`, with strides in bytes.

    It raises ValueError if it would reach outside the memory of the array that `x` is a view of. It is
    read-only if its strides could lead to an element twice.
    """
    x = as_operand(x)
    extents = x.shape if shape is None else _core.broadcast_shapes((shape,))
    if strides is None:
        # As in NumPy, a row-major array lends its order to the new shape, and any other its strides.
        dense = row_major_steps(x.shape)
        steps = _core.element_strides(x)
        if all(extent < 2 or a == b for extent, a, b in zip(x.shape, dense, steps, strict=True)):
            steps = row_major_steps(extents)
    else:
        steps = steps_of("as_strided", strides, x.dtype)
    return _core.as_strided(x, extents, steps, writeable)


def sliding_window_view(
    x: ArrayLike, window_shape: ShapeLike, axis: Axes = None, *, subok: bool = False, writeable: bool = False
) -> Array:
    """A read-only view of every window along these axes, by default along all. A window's axes come last."""
    if writeable:
        raise ValueError(
            "sliding_window_view: windows overlap, so they cannot be written; write to the array"
        )
    return _core.sliding_window_view(x, window_shape, axis)
