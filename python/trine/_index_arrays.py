"""Arrays of indices: of grids, diagonals and triangles, and between flat positions and those along axes."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from . import _core
from ._core import Array
from ._creation import arange, ones
from ._indices import as_indices
from ._typing import ArrayLike, Arrays, DeviceLike, DTypeLike, IndexMode, ShapeLike

__all__ = [
    "diag_indices",
    "diag_indices_from",
    "diagflat",
    "indices",
    "ix_",
    "mask_indices",
    "ravel_multi_index",
    "tri",
    "tril_indices",
    "tril_indices_from",
    "triu_indices",
    "triu_indices_from",
    "unravel_index",
]


def indices(
    dimensions: Sequence[int],
    dtype: DTypeLike = int,
    sparse: bool = False,
    *,
    device: DeviceLike | None = None,
) -> Any:
    """For each axis of a grid, every point's position along it; with `sparse`, a tuple that broadcasts so."""
    if sparse:
        return tuple(x.astype(dtype) for x in ix_(*(arange(extent, device=device) for extent in dimensions)))
    return _core.indices(tuple(dimensions), dtype, device)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """Each vector of positions, or mask, along an axis of its own, so that together they pick a block."""
    return _core.ix_([as_indices(each) for each in args])


def tri(
    N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float, *, device: DeviceLike | None = None
) -> Array:
    """A matrix with ones on and below diagonal `k`."""
    return _core.tri(N, M, k, float if dtype is None else dtype, device)


def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """The matrix that has the flattened array on diagonal `k`."""
    return _core.diagflat(v, k)


def diag_indices(n: int, ndim: int = 2, *, device: DeviceLike | None = None) -> tuple[Array, ...]:
    """For each axis, the positions of the main diagonal of an array whose extents are all `n`."""
    return _core.diag_indices(n, ndim, device)


def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    """`diag_indices` for this array's shape."""
    return _core.diag_indices_from(arr)


def tril_indices(
    n: int, k: int = 0, m: int | None = None, *, device: DeviceLike | None = None
) -> tuple[Array, ...]:
    """The rows and the columns of the elements on and below diagonal `k` of an `n` by `m` matrix."""
    return _core.tril_indices(n, k, m, device)


def triu_indices(
    n: int, k: int = 0, m: int | None = None, *, device: DeviceLike | None = None
) -> tuple[Array, ...]:
    """The rows and the columns of the elements on and above diagonal `k` of an `n` by `m` matrix."""
    return _core.triu_indices(n, k, m, device)


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """`tril_indices` for this matrix's shape."""
    return _core.tril_indices_from(arr, k)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """`triu_indices` for this matrix's shape."""
    return _core.triu_indices_from(arr, k)


def mask_indices(
    n: int, mask_func: Callable[[Array, Any], ArrayLike], k: Any = 0, *, device: DeviceLike | None = None
) -> tuple[Array, ...]:
    """The rows and the columns of the elements of an `n` by `n` matrix that a function like `triu` keeps."""
    return _core.nonzero(mask_func(ones((n, n), int, device=device), k))


def unravel_index(indices: ArrayLike, shape: ShapeLike, order: Literal["C", "F"] = "C") -> tuple[Array, ...]:
    """For positions in the flattened array, those along each axis."""
    return _core.unravel_index(indices, shape, order)


def ravel_multi_index(
    multi_index: Arrays,
    dims: ShapeLike,
    mode: IndexMode | Sequence[IndexMode] = "raise",
    order: Literal["C", "F"] = "C",
) -> Array:
    """For positions along each axis, those in the flattened array. Each axis may have a mode of its own."""
    return _core.ravel_multi_index(multi_index, dims, [mode] if isinstance(mode, str) else mode, order)
