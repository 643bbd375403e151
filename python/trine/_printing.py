"""An array as text. NumPy writes it, so its print options hold."""

import numpy as np

from . import _core
from ._core import Array
from ._exchange import to_numpy


def _elements(x: Array, prefix: str = "") -> str:
    options = np.get_printoptions()
    if x.size <= options["threshold"]:
        return np.array2string(to_numpy(x, copy=True), prefix=prefix)
    # Only the edges leave the device, with one element between them for the dots to stand for.
    edge = options["edgeitems"]
    for axis, extent in enumerate(x.shape):
        if extent > 2 * edge + 1:
            kept = np.r_[: edge + 1, extent - edge : extent]
            x = _core.take(x, kept, axis)
    return np.array2string(to_numpy(x, copy=True), prefix=prefix, threshold=0)


def as_str(x: Array, /) -> str:
    return _elements(x) if x.ndim else str(to_numpy(x, copy=True)[()])


def as_repr(x: Array, /) -> str:
    elements = _elements(x, "Array(") if x.ndim else as_str(x)
    is_hidden = x.size > np.get_printoptions()["threshold"] or (x.size == 0 and x.ndim > 1)
    shape = f", shape={x.shape}" if is_hidden else ""
    return f"Array({elements}{shape}, dtype={x.dtype}, device='{x.device}')"
