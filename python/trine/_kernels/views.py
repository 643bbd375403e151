"""The functions for which NumPy may give the array itself, or a view of it, and not a copy."""

from typing import Any

import numpy as np

from .values import Table, apply, as_array, convert, is_array, standing_for


def _is_real_array(x: Any) -> bool:
    return is_array(x) and x.dtype.kind != "c"


def _as_view(name: str, x: Any) -> Any:
    result = apply(name, x)
    return standing_for(result, [x], f"the result of {name}", is_view=True) if is_array(x) else result


def real(x: Any, /) -> Any:
    return x if _is_real_array(x) else _as_view("real", x)


def imag(x: Any, /) -> Any:
    return _as_view("imag", x)


def conjugate(x: Any, /) -> Any:
    """The method. The function always copies."""
    return x if _is_real_array(x) else apply("conj", x)


def rounded(x: Any, /) -> Any:
    """Whether integers are copied depends on NumPy's version."""
    return _as_view("round", x) if is_array(x) and x.dtype.kind in "iu" else apply("round", x)


def asarray(items: Any, /, dtype: Any = None) -> Any:
    array = as_array(items)
    if isinstance(array, Table) and array.is_tuple:
        raise TypeError("this list is too long to be a small array; make it a NumPy array outside the kernel")
    is_kept = is_array(array) and (dtype is None or np.dtype(dtype) == array.dtype)
    return array if is_kept else convert(array, array.dtype if dtype is None else dtype)


def cast(dtype: Any, x: Any, /) -> Any:
    return asarray(x, dtype) if is_array(x) else convert(x, dtype)
