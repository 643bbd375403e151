"""Subclasses of NumPy's array, whose elements alone do not say what an operation on them should give."""

import numpy as np


def has_own_functions(kind: type) -> bool:
    """Whether it takes over NumPy's functions, as an array with units does."""
    protocols = "__array_ufunc__", "__array_function__"
    return any(getattr(kind, name) is not getattr(np.ndarray, name) for name in protocols)
