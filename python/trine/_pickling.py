"""Pickled arrays. One is a version, and the header's fields and the data of a `.npy` file.

One without axes is a scalar, unless the header has a field "scalar" that is False.
"""

import operator
import pickle
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from ._core import Array, is_scalar
from ._exchange import asarray, to_numpy
from ._orders import is_column_major

_VERSION = 1


def reduce_array(x: Array, protocol: SupportsIndex, /) -> tuple[Callable[..., Array], tuple[Any, ...]]:
    """With protocol 5, the data can travel out of band. It is a copy, so later writes do not reach it."""
    by_columns = is_column_major(x)
    data = to_numpy(x.T if by_columns else x, copy=True).reshape(-1).view(np.uint8)
    header = {"descr": x.dtype.str, "fortran_order": by_columns, "shape": x.shape}
    if x.ndim == 0 and not is_scalar(x):
        header["scalar"] = False
    payload = pickle.PickleBuffer(data.data) if operator.index(protocol) >= 5 else data.tobytes()
    return restore_array, (_VERSION, header, payload)


# Stored pickles name this function and its module, so neither may be renamed.
def restore_array(version: int, header: dict[str, Any], data: Any) -> Array:
    """The array, on the default device."""
    if version != _VERSION:
        raise pickle.UnpicklingError(f"this array was pickled in format {version}, which needs a newer Trine")
    elements = np.frombuffer(data, header["descr"])
    x = asarray(elements.reshape(header["shape"], order="F" if header["fortran_order"] else "C"))
    return x[()] if x.ndim == 0 and header.get("scalar", True) else x
