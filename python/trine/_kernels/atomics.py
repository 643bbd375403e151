"""Atomic updates. In a kernel they are translated; here they work plainly, for trying its Python."""

from collections.abc import Callable
from typing import Any

import numpy as np


def _update(array: Any, index: Any, change: Callable[[Any], Any]) -> Any:
    old = array[index].copy()
    array[index] = change(old)
    return old


def atomic_add(array: Any, index: Any, value: Any, /) -> Any:
    """Adds to `array[index]` as one step, and gives what it held before."""
    return _update(array, index, lambda old: old + value)


def atomic_min(array: Any, index: Any, value: Any, /) -> Any:
    """Lowers `array[index]` to the value as one step, and gives what it held before."""
    return _update(array, index, lambda old: np.minimum(old, value))


def atomic_max(array: Any, index: Any, value: Any, /) -> Any:
    """Raises `array[index]` to the value as one step, and gives what it held before."""
    return _update(array, index, lambda old: np.maximum(old, value))


def atomic_exchange(array: Any, index: Any, value: Any, /) -> Any:
    """Replaces `array[index]` as one step, and gives what it held before."""
    return _update(array, index, lambda _old: value)
