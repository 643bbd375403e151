"""Conversions of the arguments that many of the functions share."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias

import numpy as np

from .. import _core
from .._core import Array
from .._destinations import store
from .._exchange import as_operand
from .._typing import ArrayLike, DTypeLike

# A dtype for the result, or an array that takes it.
Output: TypeAlias = Array | DTypeLike | None
# Each of these is one value for all the axes, or one for each.
Modes: TypeAlias = str | Sequence[str]
Integers: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
Reals: TypeAlias = SupportsFloat | Iterable[SupportsFloat]


def each(given: Any) -> Sequence[Any]:
    """One value, or one for each axis, as a sequence."""
    if isinstance(given, Array | np.ndarray):
        given = given.tolist()
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def small_operand(given: ArrayLike, x: Array) -> Array:
    """Weights and the like are read on the host. Only a recording needs them on the device of `x`."""
    if isinstance(given, Array):
        return given
    values = np.asarray(given)
    values = values.astype(np.promote_types(values.dtype, float), order="C")
    return as_operand(values, device=x.device if _core.is_recording() else "serial")


def optional_operand(given: ArrayLike | None, x: Array) -> Array | None:
    return None if given is None else small_operand(given, x)


def dtype_for(output: Output, *operands: Array) -> DTypeLike | None:
    """The dtype that is asked for. If an operand is complex, a real one is promoted, with a warning."""
    if output is None or isinstance(output, Array):
        return None if output is None else output.dtype
    if isinstance(output, np.ndarray):
        raise TypeError("output must be a dtype or a Trine array, not a NumPy array")
    dtype = np.dtype(output)
    if dtype.kind != "c" and any(operand.dtype.kind == "c" for operand in operands):
        warnings.warn(f"the result is complex, so the output's dtype {dtype} is promoted", stacklevel=3)
        return np.promote_types(dtype, np.complex64)
    return dtype


def deliver(result: Array, output: Output) -> Array:
    """The result, or the output if that is an array, after it has been written there."""
    return store(result, output if isinstance(output, Array) else None)


def footprint_for(
    x: Array, size: Integers | None, footprint: ArrayLike | None, structure: ArrayLike | None = None
) -> tuple[Sequence[SupportsIndex], Array | None]:
    """The sides of a box, and the footprint that takes its place if there is one."""
    if size is None and footprint is None and structure is None:
        raise ValueError("a size or a footprint must be given")
    if size is not None and footprint is not None:
        warnings.warn("the size is ignored, since a footprint is given", stacklevel=3)
    return each(1 if size is None else size), optional_operand(footprint, x)
