"""Products of arrays with any number of axes."""

import operator
import string
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from . import _core
from ._core import Array
from ._orders import in_order, is_column_major, row_major
from ._shortcuts import shortcut
from ._typing import ArrayLike, DTypeLike, Order

__all__ = ["einsum", "inner", "kron", "vdot"]

# These sort as their places do, so that an implicit result has its axes in the order of their numbers.
_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _letter(label: Any) -> str:
    if label is Ellipsis:
        return "..."
    if not 0 <= operator.index(label) < len(_LETTERS):
        raise ValueError(f"einsum: the subscript {label} is not from 0 to {len(_LETTERS) - 1}")
    return _LETTERS[operator.index(label)]


def _spelled(labels: Iterable[Any]) -> str:
    return "".join(map(_letter, labels))


def _subscripts_and_operands(arguments: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
    if len(arguments) < 2:
        raise ValueError("einsum: it needs subscripts and at least one operand")
    if isinstance(first := arguments[0], str | bytes):
        return first if isinstance(first, str) else first.decode(), arguments[1:]
    inputs = ",".join(map(_spelled, arguments[1::2]))
    return f"{inputs}->{_spelled(arguments[-1])}" if len(arguments) % 2 else inputs, arguments[:-1:2]


def einsum(
    *operands: Any,
    out: Array | None = None,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "safe",
    optimize: object = False,
) -> Array:
    """Einstein's summation: `einsum("ij,jk->ik", a, b)`, or `einsum(a, [0, 1], b, [1, 2], [0, 2])`.

    Whatever `optimize` says, it chooses the order of the contractions itself, and uses matrix products.
    """
    subscripts, given = _subscripts_and_operands(operands)
    if out is None and dtype is None and order == "K" and casting == "safe":
        return _core.einsum(subscripts, given, None)
    if out is not None and not isinstance(out, Array):
        raise TypeError(f"einsum: out must be a Trine array, and not a {type(out).__name__}")
    arrays = _core.as_arrays(given)
    written = [] if out is None else [out.dtype]
    common = np.result_type(*(x.dtype for x in arrays), *written) if dtype is None else np.dtype(dtype)
    for source, target in [(x.dtype, common) for x in arrays] + [(common, each) for each in written]:
        if not np.can_cast(source, target, casting):
            raise TypeError(f"einsum: the rule {casting!r} does not allow a cast from {source} to {target}")
    result = _core.einsum(subscripts, arrays, common)
    if out is not None:
        if out.shape != result.shape:
            raise ValueError(f"einsum: out has shape {out.shape}, and the result {result.shape}")
        out[...] = result
        return out
    if _core.may_share_memory(result, arrays[0]):
        return result
    if order == "A":
        order = "F" if all(x.ndim < 2 or is_column_major(x) for x in arrays) else "C"
    return result if order in ("K", None) else in_order(row_major(result), order)


@shortcut
def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Sums the products over the last axes of both."""
    return _core.inner(a, b)


@shortcut
def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The sum of `conj(a) * b`, with both flattened."""
    return _core.vdot(a, b)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a block `a[i, j] * b` for each element of `a`."""
    return _core.kron(a, b)
