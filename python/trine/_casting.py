"""NumPy's `dtype=` and `casting=`. Its own tables say which casts a call would make, and may make."""

import functools
from typing import Any

import numpy as np

from . import _core
from ._arguments import first_device
from ._core import Array
from ._exchange import as_operand, require_cast
from ._typing import Casting, DTypeLike
from ._variables import peeked

_WEAK = (int, float, complex)


@functools.lru_cache(maxsize=1024)
def _loop_of(
    name: str, kinds: tuple[Any, ...], wanted: np.dtype[Any] | None, casting: Casting
) -> tuple[Any, ...]:
    """The dtypes that NumPy's ufunc would work in.

    A kind is a dtype, or for a Python number its place in `_WEAK`, since `float` equals the dtype float64.
    """
    given = [_WEAK[kind] if isinstance(kind, int) else kind for kind in kinds]
    if isinstance(ufunc := getattr(np, name, None), np.ufunc):
        # The two rules differ only in byte orders, and NumPy 2.4 crashes on a Python number with "equiv".
        rule: Casting = "no" if casting == "equiv" else casting
        signature: Any = (*[None] * ufunc.nin, *[wanted] * ufunc.nout)
        return ufunc.resolve_dtypes((*given, *[None] * ufunc.nout), signature=signature, casting=rule)
    loop = tuple(np.dtype(kind) if wanted is None else wanted for kind in given)
    for kind, target in zip(given, loop, strict=True):
        require_cast(name, kind, target, casting)
    return loop


def cast_operands(
    name: str, inputs: tuple[Any, ...], dtype: DTypeLike | None, casting: Casting
) -> tuple[Any, ...]:
    """The inputs, as NumPy's ufunc would cast them for a result of this dtype. Python's numbers stay weak."""
    wanted = None if dtype is None else _core.checked_dtype(dtype)
    first, last = inputs[0], inputs[-1]
    if first.__class__ is last.__class__ is Array and wanted is not None and len(inputs) == 2:
        loop = _loop_of(name, (first.dtype, last.dtype), wanted, casting)
        return (
            first if first.dtype is loop[0] else _core.astype(first, loop[0]),
            last if last.dtype is loop[1] else _core.astype(last, loop[1]),
        )
    device = first_device(*inputs)
    given = [
        x if isinstance(x, Array) or x.__class__ in _WEAK else as_operand(x, device=device) for x in inputs
    ]
    kinds = tuple(x.dtype if isinstance(x, Array) else _WEAK.index(x.__class__) for x in given)
    loop = _loop_of(name, kinds, wanted, casting)
    if wanted is None:
        return tuple(given)
    return tuple(
        x if x.__class__ in _WEAK and np.result_type(kind, peeked(x)) == kind else _cast(x, kind, device)
        for x, kind in zip(given, loop, strict=False)
    )


def _cast(x: Any, dtype: np.dtype[Any], device: _core.Device | None) -> Array:
    return as_operand(x if isinstance(x, Array) else as_operand(x, device=device), dtype)


def cast_all(operation: str, arrays: Any, dtype: DTypeLike | None, casting: Casting) -> Any:
    """The arrays of a join in this dtype, or else in their common one."""
    if dtype is None and casting == "same_kind":
        return arrays  # The join itself promotes them.
    given = _core.as_arrays(arrays)
    if dtype is None and given:
        dtype = np.result_type(*(x.dtype for x in given))
    for x in given:
        require_cast(operation, x.dtype, np.dtype(dtype), casting)
    return [as_operand(x, dtype) for x in given]
