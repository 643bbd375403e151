"""Text and raw bytes. NumPy does the work on the host, and its arguments are passed on."""

from typing import Any

import numpy as np

from ._core import Array
from ._exchange import asarray, to_numpy
from ._typing import ArrayLike, DeviceLike

__all__ = [
    "array2string",
    "array_repr",
    "array_str",
    "format_float_positional",
    "format_float_scientific",
    "frombuffer",
    "fromfile",
    "fromiter",
    "genfromtxt",
    "loadtxt",
    "savetxt",
]


def _on_host(x: Any) -> Any:
    return to_numpy(x, copy=True) if isinstance(x, Array) else x


def _number(x: Any) -> Any:
    """With its dtype, on which the shortest digits depend."""
    return _on_host(x)[()] if isinstance(x, Array) else x


def loadtxt(fname: Any, *args: Any, device: DeviceLike | None = None, **options: Any) -> Array:
    """A table of numbers from text, by `numpy.loadtxt`."""
    return asarray(np.loadtxt(fname, *args, **options), device=device)


def genfromtxt(fname: Any, *args: Any, device: DeviceLike | None = None, **options: Any) -> Array:
    """A table of numbers from text that may have gaps, by `numpy.genfromtxt`."""
    return asarray(np.genfromtxt(fname, *args, **options), device=device)


def savetxt(fname: Any, X: ArrayLike, *args: Any, **options: Any) -> None:
    """Writes a vector or a matrix as text, by `numpy.savetxt`."""
    np.savetxt(fname, _on_host(X), *args, **options)


def fromfile(file: Any, *args: Any, device: DeviceLike | None = None, **options: Any) -> Array:
    """A vector from a file without a header, by `numpy.fromfile`."""
    return asarray(np.fromfile(file, *args, **options), device=device)


def frombuffer(buffer: Any, *args: Any, device: DeviceLike | None = None, **options: Any) -> Array:
    """A copy of the vector that `numpy.frombuffer` sees in the bytes."""
    return asarray(np.frombuffer(buffer, *args, **options), device=device)


def fromiter(iter: Any, *args: Any, device: DeviceLike | None = None, **options: Any) -> Array:
    """An array of an iterable's items, by `numpy.fromiter`."""
    return asarray(np.fromiter(iter, *args, **options), device=device)


def array2string(a: ArrayLike, *args: Any, **options: Any) -> str:
    """The elements as text, by `numpy.array2string`."""
    return np.array2string(_on_host(a), *args, **options)


def array_repr(arr: ArrayLike, *args: Any, **options: Any) -> str:
    """The `repr` of a NumPy array with these elements, by `numpy.array_repr`."""
    return np.array_repr(_on_host(arr), *args, **options)


def array_str(a: ArrayLike, *args: Any, **options: Any) -> str:
    """The `str` of a NumPy array with these elements, by `numpy.array_str`."""
    return np.array_str(_on_host(a), *args, **options)


def format_float_positional(x: Any, *args: Any, **options: Any) -> str:
    """A number without an exponent, by `numpy.format_float_positional`."""
    return np.format_float_positional(_number(x), *args, **options)


def format_float_scientific(x: Any, *args: Any, **options: Any) -> str:
    """A number with an exponent, by `numpy.format_float_scientific`."""
    return np.format_float_scientific(_number(x), *args, **options)
