"""Calls of the user's Python functions, which are given Trine arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core
from ._core import Array
from ._exchange import as_operand
from ._index_arrays import indices
from ._typing import ArrayLike, DeviceLike, DTypeLike

__all__ = ["apply_along_axis", "apply_over_axes", "fromfunction"]


def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: DTypeLike = float,
    device: DeviceLike | None = None,
    **kwargs: Any,
) -> Any:
    """Calls the function once, with an array for each axis that has every point's position along it."""
    return function(*indices(shape, dtype, device=device), **kwargs)


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Array:
    """Calls the function for each vector along the axis, and puts the axes of its results in that place.

    The first result decides the dtype. A function with an `axis` argument of its own is much quicker.
    """
    lines = _core.moveaxis(arr, axis, -1)
    outer = lines.shape[:-1]
    if 0 in outer:
        raise ValueError("apply_along_axis: there is no vector to call the function with")
    places = np.ndindex(outer)
    first = as_operand(func1d(lines[(*next(places), ...)], *args, **kwargs), device=lines.device)
    results = _core.empty(outer + first.shape, first.dtype, lines.device)
    results[(0,) * len(outer)] = first
    for place in places:
        results[place] = func1d(lines[place], *args, **kwargs)
    start = axis % lines.ndim
    return _core.moveaxis(results, range(len(outer), results.ndim), range(start, start + first.ndim))


def apply_over_axes(
    func: Callable[[Array, int], ArrayLike], a: ArrayLike, axes: int | Sequence[int]
) -> Array:
    """Calls `func(x, axis)` for each axis in turn. An axis that it removes comes back with extent 1."""
    x = as_operand(a)
    for given in np.ravel(axes).tolist():
        axis = given + x.ndim if given < 0 else given
        result = as_operand(func(x, axis), device=x.device)
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(f"apply_over_axes: the function made shape {result.shape} of {x.shape}")
        x = result if result.ndim == x.ndim else _core.expand_dims(result, axis)
    return x
