"""Indices that are given on the host. They are checked at the call, since that needs no wait for a device."""

from typing import Any

import numpy as np

from ._core import Array


def as_indices(given: Any) -> Any:
    """Python's sequences as a NumPy array, and anything else as it is."""
    if not isinstance(given, list | tuple | range):
        return given
    host = np.asarray(given)
    # An empty list has no integers to show its dtype by.
    return host.astype(np.int64) if host.size == 0 else host


def require_in_range(operation: str, indices: Any, axis: int, extent: int) -> None:
    """Raises IndexError for an integer that is out of range, unless the indices are on a device."""
    if isinstance(indices, Array) or hasattr(indices, "__cuda_array_interface__"):
        return
    host = np.asarray(indices)
    for index in (int(host.max()), int(host.min())) if host.size and host.dtype.kind in "iu" else ():
        if not -extent <= index < extent:
            raise IndexError(f"{operation}: index {index} is out of range for axis {axis} of size {extent}")
