"""New arrays. They go to the default device unless one is named, or there is an array to follow."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, SupportsFloat, SupportsIndex, cast, overload

import numpy as np

from . import _core
from ._core import Array
from ._exchange import as_operand
from ._orders import in_order
from ._shortcuts import shortcut
from ._typing import ArrayLike, DeviceLike, DTypeLike, Order, ShapeLike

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
    shape: ShapeLike, dtype: DTypeLike | None = None, order: Order = "C", *, device: DeviceLike | None = None
) -> Array:
    """An array whose elements are not set."""
    return in_order(_core.empty(shape, _or_float(dtype), device), order, unset=True)


@shortcut
def zeros(
    shape: ShapeLike, dtype: DTypeLike | None = None, order: Order = "C", *, device: DeviceLike | None = None
) -> Array:
    """An array of zeros."""
    return in_order(_core.zeros(shape, _or_float(dtype), device), order)


@shortcut
def ones(
    shape: ShapeLike, dtype: DTypeLike | None = None, order: Order = "C", *, device: DeviceLike | None = None
) -> Array:
    """An array of ones."""
    return in_order(_core.ones(shape, _or_float(dtype), device), order)


def full(
    shape: ShapeLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of one value, or of an array that is broadcast to the shape."""
    kind = fill_value.__class__
    if kind in (bool, float, complex) or (type(fill_value) is int and abs(fill_value) < 2**63):
        filled = _core.full(shape, cast(complex, fill_value), dtype, device)
    else:
        filled = _core.copy(_core.broadcast_to(as_operand(fill_value, dtype, device=device), shape))
    return in_order(filled, order)


@shortcut
def empty_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    *,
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
    order: Order = "K",
    *,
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
    order: Order = "K",
    *,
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
    order: Order = "K",
    *,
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


@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    retstep: Literal[False] = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Array: ...
@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    *,
    retstep: Literal[True],
    dtype: DTypeLike | None = None,
    axis: int = 0,
    device: DeviceLike | None = None,
) -> tuple[Array, Array]: ...
def linspace(
    start: Any,
    stop: Any,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Array | tuple[Array, Array]:
    """`num` evenly spaced values from `start` to `stop`, which may be arrays. `retstep` adds the step."""
    first, last = (float(end) if isinstance(end, int) else end for end in (start, stop))
    if all(isinstance(end, float) or np.ndim(end) == 0 for end in (first, last)) and axis in (0, -1):
        values = _core.linspace(first, last, num, dtype, device, endpoint)
    else:
        if device is not None:
            first, last = as_operand(first, device=device), as_operand(last, device=device)
        values = _core.linspace_between(first, last, num, endpoint, dtype, axis)
    if not retstep:
        return values
    end = as_operand(last, device=values.device)
    distance = end.astype(np.result_type(end.dtype, np.float64)) - as_operand(first, device=values.device)
    gaps = operator.index(num) - bool(endpoint)
    return values, distance / gaps if gaps > 0 else _core.full((), np.nan, None, values.device)[()]


def eye(
    n_rows: SupportsIndex,
    n_cols: SupportsIndex | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    M: SupportsIndex | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """A matrix with ones on the diagonal `k` places above the main one. `M` is NumPy's name for `n_cols`."""
    if M is not None:
        if n_cols is not None:
            raise TypeError("eye: the number of columns is given twice")
        n_cols = M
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


def meshgrid(
    *arrays: ArrayLike, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = "xy"
) -> tuple[Array, ...]:
    """For each 1-d array, its values over the grid that they all span; with `sparse`, only along its axis."""
    if not sparse and copy:
        return _core.meshgrid(arrays, indexing)
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    grids = [
        x.reshape([-1 if axis == place else 1 for axis in range(len(arrays))])
        for place, x in enumerate(_core.as_arrays(arrays))
    ]
    if indexing == "xy" and len(grids) > 1:
        grids = [x.swapaxes(0, 1) for x in grids]
    return tuple(x.copy() if copy else x for x in grids) if sparse else _core.broadcast_arrays(grids)
