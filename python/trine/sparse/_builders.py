"""Sparse arrays from diagonals, and Kronecker products."""

from types import EllipsisType
from typing import Any

import numpy as np

from .._arguments import first_device
from .._exchange import as_operand
from .._typing import DeviceLike, DTypeLike, ShapeLike
from ._arguments import native
from ._arrays import Format, coo_array, issparse, wrapped


def diags_array(
    diagonals: Any,
    /,
    *,
    offsets: ShapeLike = 0,
    shape: ShapeLike | None = None,
    format: Format | None = None,
    dtype: DTypeLike | EllipsisType | None = ...,
    device: DeviceLike | None = None,
) -> Any:
    """A matrix with each diagonal so many places above the main one. It is CSR by default.

    One number fills its diagonal. Integers give float64, unless `dtype` is given; None keeps their own.
    """
    listed = [diagonals] if np.ndim(offsets) == 0 else list(diagonals)  # type: ignore[arg-type]
    arrays = [as_operand(each, device=device or first_device(*listed)) for each in listed]
    if dtype is None and arrays:
        dtype = np.result_type(*(array.dtype for array in arrays))
    return wrapped(native.diags_array(arrays, offsets, shape, None if dtype is ... else dtype)).asformat(
        format
    )


def eye_array(
    m: int,
    n: int | None = None,
    *,
    k: int = 0,
    dtype: DTypeLike = float,
    format: Format | None = None,
    device: DeviceLike | None = None,
) -> Any:
    """Ones on the diagonal that lies `k` places above the main one. It is CSR by default."""
    return wrapped(native.eye_array(m, n, k, dtype, device)).asformat(format)


def kron(A: Any, B: Any, format: Format | None = None) -> Any:
    """The Kronecker product of two sparse or dense matrices. It is COO by default."""
    device = next((each.device for each in (A, B) if issparse(each)), first_device(A, B))
    a, b = (
        each if issparse(each) else coo_array(each, device=first_device(each) or device) for each in (A, B)
    )
    return wrapped(native.kron(a._matrix, b._matrix)).asformat(format)
