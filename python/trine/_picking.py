"""Picking and writing elements by positions and conditions."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from . import _core
from ._arguments import first_device
from ._core import Array
from ._creation import zeros_like
from ._destinations import require_array, store
from ._exchange import as_operand
from ._indices import as_indices, require_in_range
from ._typing import ArrayLike, Arrays, IndexMode

__all__ = [
    "choose",
    "compress",
    "extract",
    "fill_diagonal",
    "packbits",
    "piecewise",
    "place",
    "put",
    "put_along_axis",
    "putmask",
    "select",
    "unpackbits",
]


def as_values(given: Any, target: Array) -> Any:
    """What is to be written to the target. Python's sequences have no dtype, and so take the target's."""
    if isinstance(given, (list, tuple, range)):
        return as_operand(given, target.dtype, device=target.device)
    return given


def put(a: Array, ind: ArrayLike, v: ArrayLike, mode: IndexMode = "raise") -> None:
    """Writes at positions of the flattened array. The values start again if they run out."""
    require_array(a, "put")
    positions = as_indices(ind)
    if mode == "raise":
        require_in_range("put", positions, 0, a.size)
    _core.put(a, positions, as_values(v, a), mode)


def put_along_axis(arr: Array, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Writes the elements that `take_along_axis` would pick."""
    require_array(arr, "put_along_axis")
    positions, values = as_indices(indices), as_values(values, arr)
    if axis is None:
        if np.ndim(positions) != 1:
            raise ValueError("put_along_axis: without an axis, the indices must be 1-d")
        put(arr, positions, _core.broadcast_to(as_operand(values, device=arr.device), np.shape(positions)))
        return
    if -arr.ndim <= axis < arr.ndim and arr.size > 0:
        require_in_range("put_along_axis", positions, axis % arr.ndim, arr.shape[axis])
    _core.put_along_axis(arr, positions, values, axis)


def putmask(a: Array, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where the mask is true, writes the value at the same flat position. The values repeat to fill `a`."""
    require_array(a, "putmask")
    _core.putmask(a, mask, as_values(values, a))


def place(arr: Array, mask: ArrayLike, vals: ArrayLike) -> None:
    """Where the mask is true, writes the next value. The values start again if they run out."""
    require_array(arr, "place")
    _core.place(arr, mask, as_values(vals, arr))


def fill_diagonal(a: Array, val: ArrayLike, wrap: bool = False) -> None:
    """Writes the main diagonal. With `wrap`, that of a tall matrix starts again below each square."""
    require_array(a, "fill_diagonal")
    _core.fill_diagonal(a, as_values(val, a), wrap)


def compress(condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: Array | None = None) -> Array:
    """Picks along the axis, or from the flattened array, where a 1-d condition is true."""
    return store(_core.compress(condition, a, axis), out)


def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    """`compress`, with both arrays flattened."""
    return _core.extract(condition, arr)


def choose(a: ArrayLike, choices: Arrays, out: Array | None = None, mode: IndexMode = "raise") -> Array:
    """At each place, the choice whose number `a` has there. They all broadcast."""
    listed = list(choices)
    return store(_core.choose(_beside(a, listed), listed, mode), out)


def _beside(given: ArrayLike, others: Sequence[Any]) -> Array:
    """An array on the device of the first of these that is on one."""
    return as_operand(given, device=first_device(given, *others))


def select(condlist: Arrays, choicelist: Arrays, default: ArrayLike = 0) -> Array:
    """At each place, the choice of the first condition that is true. They all broadcast."""
    choices = list(choicelist)
    return _core.select([_beside(each, [*condlist, *choices]) for each in condlist], choices, default)


def piecewise(
    x: ArrayLike, condlist: Any, funclist: Sequence[Callable[..., Any] | ArrayLike], *args: Any, **kw: Any
) -> Array:
    """Applies each function to the elements for which its condition holds; where several do, the last counts.

    A function may be a constant, and one more than there are conditions is for the remaining elements.
    """
    x = as_operand(x)
    is_single = np.ndim(condlist) == 0 if not isinstance(condlist, list | tuple) else False
    if is_single or (x.ndim > 0 and np.ndim(condlist[0]) == 0):
        condlist = [condlist]
    masks = [as_operand(each, bool, device=x.device) for each in condlist]
    if len(funclist) == len(masks) + 1:
        masks.append(~_core.stack(masks, 0).any(0))
    if len(funclist) != len(masks):
        raise ValueError(f"piecewise: {len(masks)} conditions do not match {len(funclist)} functions")
    result = zeros_like(x)
    for mask, function in zip(masks, funclist, strict=True):
        if not callable(function):
            result[mask] = function
        elif (picked := x[mask]).size > 0:
            result[mask] = function(picked, *args, **kw)
    return result


def packbits(a: ArrayLike, /, axis: int | None = None, bitorder: Literal["big", "little"] = "big") -> Array:
    """A bit of uint8 for each bool or integer, set unless that is zero. Zeros fill up the last byte."""
    return _core.packbits(a, axis, bitorder)


def unpackbits(
    a: ArrayLike,
    /,
    axis: int | None = None,
    count: int | None = None,
    bitorder: Literal["big", "little"] = "big",
) -> Array:
    """An element for each bit of uint8. `count` cuts the axis, or fills it up with zeros."""
    return _core.unpackbits(a, axis, count, bitorder)
