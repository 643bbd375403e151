"""NumPy's `unravel_index` and `ravel_multi_index`, for row-major order."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._core import Array
from ._exchange import as_operand
from ._typing import ArrayLike


def _extents(shape: Any) -> list[int]:
    extents = list(map(operator.index, shape if np.iterable(shape) else [shape]))
    if min(extents, default=0) < 0 or math.prod(extents) >= 2**63:
        raise ValueError(f"no array has the shape {tuple(extents)}")
    return extents


def _below(indices: ArrayLike, limit: int) -> Array:
    given = as_operand(indices)
    if given.dtype.kind not in "biu":
        raise TypeError(f"indices must be integers, not {given.dtype}")
    wide = given.astype(np.int64, copy=False)
    if ((wide < 0) | (wide >= limit)).any():
        raise ValueError(f"an index is out of bounds for size {limit}")
    return wide


def unravel(indices: ArrayLike, shape: Any) -> tuple[Array, ...]:
    extents = _extents(shape)
    flat = _below(indices, math.prod(extents))
    return tuple(flat // math.prod(extents[axis + 1 :]) % extent for axis, extent in enumerate(extents))


def ravel(multi_index: Sequence[ArrayLike], dims: Any) -> Array:
    extents = _extents(dims)
    if len(multi_index) != len(extents):
        raise ValueError(f"{len(multi_index)} indices do not fit the shape {tuple(extents)}")
    flat = as_operand(0)
    for indices, extent in zip(multi_index, extents, strict=True):
        flat = flat * extent + _below(indices, extent)
    return flat
