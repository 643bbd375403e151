"""Small readings of arguments that several modules share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._core import Array, Device

# Python's own numbers, which are weak. Test `x.__class__`, since NumPy's float64 is a subclass of `float`.
NUMBERS = (bool, int, float, complex)


def first_device(*values: object) -> Device | None:
    """That of the first value that is a Trine array."""
    return next((value.device for value in values if isinstance(value, Array)), None)


def whole(number: Any) -> Any:
    """A count may be written as a float, such as 1e3. The extension refuses one with a fraction."""
    return int(number) if isinstance(number, float | np.floating) and float(number).is_integer() else number


def row_major_steps(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The strides, in elements, of a row-major array without gaps."""
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def steps_of(operation: str, strides: Sequence[int], dtype: np.dtype[Any]) -> tuple[int, ...]:
    """Converts NumPy's strides, which are in bytes, to elements."""
    if any(stride % dtype.itemsize for stride in strides):
        raise ValueError(f"{operation}: strides {tuple(strides)} are not whole elements of {dtype}")
    return tuple(stride // dtype.itemsize for stride in strides)
