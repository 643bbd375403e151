"""New arrays. They go to the default device unless one is named, or there is an array to follow."""

from collections.abc import Callable
from functools import partial
from typing import Literal, SupportsFloat, SupportsIndex

import numpy as np

from . import _core
from ._core import Array
from ._exchange import as_operand
from ._orders import in_order
from ._shortcuts import shortcut
from ._typing import ArrayLike, DeviceLike, DTypeLike, Number, Order, ShapeLike

__all__ = [
    "arange",
    "diag",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "identity",
    "linspace",
    "meshgrid",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]


def _or_float(dtype: DTypeLike | None) -> DTypeLike:
    return np.float64 if dtype is None else dtype


def _like(
    make: Callable[..., Array],
    x: ArrayLike,
    dtype: DTypeLike | None,
    order: Order,
    device: DeviceLike | None,
    shape: ShapeLike | None,
) -> Array:
    model = x if isinstance(x, Array) else np.asarray(x)
    made = make(
        shape=model.shape if shape is None else shape,
        dtype=model.dtype if dtype is None else dtype,
        device=x.device if device is None and isinstance(x, Array) else device,
    )
    return in_order(made, order, model, unset=make is empty)


@shortcut
def empty(
    shape: ShapeLike, dtype: DTypeLike | None = None, *, order: Order = "C", device: DeviceLike | None = None
) -> Array:
    """An array whose elements are not set."""
    return in_order(_core.empty(shape, _or_float(dtype), device), order, unset=True)


@shortcut
def zeros(
    shape: ShapeLike, dtype: DTypeLike | None = None, *, order: Order = "C", device: DeviceLike | None = None
) -> Array:
    """An array of zeros."""
    return in_order(_core.zeros(shape, _or_float(dtype), device), order)


@shortcut
def ones(
    shape: ShapeLike, dtype: DTypeLike | None = None, *, order: Order = "C", device: DeviceLike | None = None
) -> Array:
    """An array of ones."""
    return in_order(_core.ones(shape, _or_float(dtype), device), order)


def full(
    shape: ShapeLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "C",
    device: DeviceLike | None = None,
) -> Array:
    """An array of one value, or of an array that is broadcast to the shape."""
    kind = fill_value.__class__
    if kind in (bool, float, complex) or (type(fill_value) is int and abs(fill_value) < 2**63):
        filled = _core.full(shape, fill_value, dtype, device)
    else:
        filled = _core.copy(_core.broadcast_to(as_operand(fill_value, dtype, device=device), shape))
    return in_order(filled, order)


@shortcut
def empty_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "K",
    device: DeviceLike | None = None,
    shape: ShapeLike | None = None,
) -> Array:
    """`empty`, with the shape, dtype, memory order and device of `x` unless they are given."""
    return _like(empty, x, dtype, order, device, shape)


@shortcut
def zeros_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "K",
    device: DeviceLike | None = None,
    shape: ShapeLike | None = None,
) -> Array:
    """`zeros`, with the shape, dtype, memory order and device of `x` unless they are given."""
    return _like(zeros, x, dtype, order, device, shape)


@shortcut
def ones_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "K",
    device: DeviceLike | None = None,
    shape: ShapeLike | None = None,
) -> Array:
    """`ones`, with the shape, dtype, memory order and device of `x` unless they are given."""
    return _like(ones, x, dtype, order, device, shape)


def full_like(
    x: ArrayLike,
    /,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "K",
    device: DeviceLike | None = None,
    shape: ShapeLike | None = None,
) -> Array:
    """`full`, with the shape, dtype, memory order and device of `x` unless they are given."""
    return _like(partial(full, fill_value=fill_value), x, dtype, order, device, shape)


def arange(
    start: SupportsFloat,
    stop: SupportsFloat | None = None,
    step: SupportsFloat = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """`start`, `start + step` and so on, short of `stop`. A single bound is the stop."""
    bounds = (0, start) if stop is None else (start, stop)
    return _core.arange(*bounds, step, dtype, device)


def linspace(
    start: Number,
    stop: Number,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """`num` evenly spaced values from `start` to `stop`."""
    first, last = (float(end) if isinstance(end, int) else end for end in (start, stop))
    return _core.linspace(first, last, num, dtype, device, endpoint)


def eye(
    n_rows: SupportsIndex,
    n_cols: SupportsIndex | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    order: Order = "C",
    device: DeviceLike | None = None,
) -> Array:
    """A matrix with ones on the diagonal that lies `k` places above the main one."""
    return in_order(_core.eye(n_rows, n_cols, max(-(2**62), min(k, 2**62)), _or_float(dtype), device), order)


def identity(n: int, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None) -> Array:
    """The identity matrix."""
    return eye(n, dtype=dtype, device=device)


def diag(x: ArrayLike, /, k: int = 0) -> Array:
    """Of a vector, the matrix that has it on diagonal `k`; of a matrix, a read-only view of that diagonal."""
    return _core.diag(x, k)


@shortcut
def tril(x: ArrayLike, /, k: int = 0) -> Array:
    """A copy with zeros above diagonal `k` of the last two axes."""
    return _core.tril(x, k)


@shortcut
def triu(x: ArrayLike, /, k: int = 0) -> Array:
    """A copy with zeros below diagonal `k` of the last two axes."""
    return _core.triu(x, k)


def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """For each 1-d array, its values over the grid that they all span."""
    return _core.meshgrid(arrays, indexing)
