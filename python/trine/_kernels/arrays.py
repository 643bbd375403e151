"""The functions, methods and attributes of small arrays: rows, locals, and what is computed from them."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _creation, _products, _reductions, linalg
from .._core import tracing
from .._typing import DTypeLike
from . import views
from .library import Translation
from .values import (
    Table,
    apply,
    as_array,
    convert,
    fixed_shape,
    handle_of,
    is_array,
    is_number,
    is_weak,
    wrapped,
)


def local(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """In a kernel, a zeroed array of constant shape. Elsewhere it is NumPy's.

    The point's lanes share it, unless it is made in a loop over them.
    """
    return np.zeros(shape, dtype)


def _zeros(shape: Any, dtype: Any = None) -> Any:
    return wrapped(tracing.local(fixed_shape(shape), np.float64 if dtype is None else dtype))


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    array = _zeros(shape, tracing.dtype_of(handle_of(fill_value)) if dtype is None else dtype)
    tracing.store(array.target(), handle_of(fill_value))
    return array


def _zeros_like(model: Any, /, dtype: Any = None) -> Any:
    array = as_array(model)
    if not is_array(array):
        raise TypeError("in a kernel, an array has at least one axis; for a number, write x.dtype.type(0)")
    return _zeros(array.shape, array.dtype if dtype is None else dtype)


def _copy(items: Any, /, dtype: Any = None) -> Any:
    array = as_array(items)
    return convert(array, array.dtype if dtype is None else dtype)


def _reduction(name: str) -> Translation:
    def reduce(array: Any, /, *others: Any, **keywords: Any) -> Any:
        if others or keywords:
            raise TypeError(f"in a kernel, {name} takes a whole array and no options; index it, or cast it")
        return apply(name, as_array(array))

    return reduce


def _product(name: str) -> Translation:
    return lambda a, b, /: apply(name, as_array(a), as_array(b))


_REDUCTIONS = {name: _reduction(name) for name in ("sum", "prod", "mean", "min", "max", "any", "all")}
dot = _product("dot")

METHODS: dict[str, Translation] = {**_REDUCTIONS, "dot": dot, "copy": _copy}

# Given only constants, NumPy's can simply be called.
TRANSLATIONS: dict[Any, Translation] = {
    **{getattr(module, name): found for module in (np, _reductions) for name, found in _REDUCTIONS.items()},
    **dict.fromkeys([np.dot, np.matmul, _products.dot, _products.matmul], dot),
    **dict.fromkeys([np.cross, np.linalg.cross, _products.cross], _product("cross")),
    **dict.fromkeys(
        [np.linalg.norm, np.linalg.vector_norm, linalg.norm, linalg.vector_norm], _reduction("norm")
    ),
}

# What these give may be written, so they are never called on constants.
CONSTRUCTORS: dict[Any, Translation] = {
    **dict.fromkeys([local, np.zeros, np.empty, _creation.zeros, _creation.empty], _zeros),
    **dict.fromkeys([np.zeros_like, np.empty_like, _creation.zeros_like, _creation.empty_like], _zeros_like),
    np.full: _full,
    _creation.full: _full,
    **dict.fromkeys([np.ones, _creation.ones], lambda shape, dtype=None: _full(shape, 1.0, dtype)),
    **dict.fromkeys([np.array, np.copy], _copy),
    np.asarray: views.asarray,
}


def store(array: Table, value: Any) -> None:
    source = as_array(value) if isinstance(value, tuple) and array.ndim > 0 else value
    # NumPy casts and writes a tuple's items in turn, so a row among them shows the earlier writes.
    # Numbers that need no cast are stored together, which keeps each an update.
    if (
        source is not value
        and not all(is_number(item) and not is_weak(item) and item.dtype == array.dtype for item in value)
        and source.shape == fixed_shape(array.shape)
    ):
        for place, item in enumerate(value):
            store(array.narrowed(place), item)
        return
    handle = handle_of(source)
    tracing.store(array.target(), handle)


def method_of(array: Any, name: str) -> Translation:
    return functools.partial(METHODS[name], array)
