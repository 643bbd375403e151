"""Subclasses of NumPy's array, whose elements alone do not say what an operation on them should give."""

import functools

import numpy as np

_PROTOCOLS = ("__array_ufunc__", "__array_function__")
_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or", "xor")
_OPERATORS = (
    *(f"__{side}{name}__" for name in (*_ARITHMETIC, "lshift", "rshift") for side in ("", "r")),
    *("__lt__", "__le__", "__eq__", "__ne__", "__gt__", "__ge__"),
)


@functools.lru_cache
def _overrides(kind: type, names: tuple[str, ...]) -> bool:
    return any(getattr(kind, name) is not getattr(np.ndarray, name) for name in names)


def has_own_functions(kind: type) -> bool:
    """Whether it takes over NumPy's functions, as an array with units does."""
    return _overrides(kind, _PROTOCOLS)


def has_own_operators(kind: type) -> bool:
    """Whether it takes over NumPy's functions or any operator, as `numpy.matrix` does `*`."""
    return _overrides(kind, _PROTOCOLS) or _overrides(kind, _OPERATORS)
