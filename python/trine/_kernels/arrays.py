"""The functions, methods and attributes of small arrays: rows, locals, and what is computed from them."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _creation, _products, _reductions, linalg
from .._core import tracing
from .._typing import DTypeLike
from .library import Translation
from .values import apply, as_array, convert, fixed_shape, handle_of, wrapped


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
    **dict.fromkeys([np.full, _creation.full], _full),
    **dict.fromkeys([np.ones, _creation.ones], lambda shape, dtype=None: _full(shape, 1.0, dtype)),
    **dict.fromkeys([np.array, np.copy], _copy),
}


def method_of(array: Any, name: str) -> Translation:
    return functools.partial(METHODS[name], array)
