"""From the many ways to describe a matrix to one of the compiled layer's."""

import operator
import sys
import warnings
from typing import Any

import numpy as np

from .. import _core
from .._arguments import first_device
from .._core import Array, Device
from .._errors import ShapeError
from .._exchange import as_operand, asarray
from .._typing import DeviceLike, DTypeLike, ShapeLike

native = _core.sparse


def is_scipys(value: object) -> bool:
    """Whether it is a sparse array or matrix of SciPy's, which then has been imported."""
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(value))


def is_scipys_operator(value: object) -> bool:
    module = sys.modules.get("scipy.sparse.linalg")
    return module is not None and isinstance(value, module.LinearOperator)


def is_number(value: object) -> bool:
    return isinstance(value, int | float | complex | np.number | np.bool_)


def is_dense(value: object) -> bool:
    """Whether an operator should take it as an array, and not leave it to the other operand."""
    return isinstance(value, Array | np.ndarray | list | tuple) or is_number(value)


def beside(value: Any, device: Device) -> Array:
    """As an array. What is not yet one of ours goes to the device."""
    return value if isinstance(value, Array) else as_operand(value, device=device)


def cast(given: Any, dtype: DTypeLike | None, device: DeviceLike | None = None) -> Array:
    """`asarray`, but as in SciPy a real dtype drops imaginary parts with a warning, and not an error."""
    if dtype is not None and np.dtype(dtype).kind not in "bc" and np.iscomplexobj(given):
        warnings.warn("sparse: the cast drops imaginary parts", np.exceptions.ComplexWarning, stacklevel=3)
        given = asarray(given, device=device).real
    return asarray(given, dtype, device=device)


def _from_parts(
    parts: tuple[Any, ...], shape: ShapeLike | None, dtype: DTypeLike | None, device: DeviceLike | None
) -> "native.Matrix":
    """From `(data, indices, indptr)` or `(data, (row, col))`."""
    data, *indices = parts
    is_compressed = len(parts) == 3
    if len(parts) == 2 and hasattr(parts[1], "__len__") and len(parts[1]) == 2:
        indices = [parts[1][0], parts[1][1]]
    elif not is_compressed:
        raise ValueError("sparse: a tuple must be a 2-d shape, (data, (row, col)) or (data, indices, indptr)")
    values = cast(data, dtype, device or first_device(data, *indices))
    first, second = (
        as_operand(each, device=device) if device else beside(each, values.device) for each in indices
    )
    return (native.csr_array if is_compressed else native.coo_array)(values, first, second, shape)


def matrix_from(
    given: Any, shape: ShapeLike | None, dtype: DTypeLike | None, device: DeviceLike | None
) -> "native.Matrix":
    """From anything that a constructor takes, but a sparse array of ours, in the format that is nearest."""
    if is_scipys(given):
        if given.ndim != 2:
            raise ShapeError(f"sparse: a sparse array must be 2-d, not of shape {given.shape}")
        if given.format == "csr":
            return _from_parts((given.data, given.indices, given.indptr), given.shape, dtype, device)
        entries = given.tocoo()
        return _from_parts((entries.data, (entries.row, entries.col)), given.shape, dtype, device)
    if not isinstance(given, tuple):
        return native.from_dense(cast(given, dtype, device))
    if not all(isinstance(each, int | np.integer) for each in given):
        return _from_parts(given, shape, dtype, device)
    nothing = np.zeros(0, np.int32)
    extents = tuple(map(operator.index, given))
    return _from_parts((nothing, (nothing, nothing)), extents, float if dtype is None else dtype, device)
