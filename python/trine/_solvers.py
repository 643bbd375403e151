"""SciPy's solvers, which `trine.linalg` offers.

`b` is one vector if it is 1-d, and otherwise matrices. No argument is ever overwritten. With `check_finite`,
a function waits for the device, and raises ValueError for an infinity or a NaN.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import Array
from ._manipulation import broadcast_to, stack
from ._typing import ArrayLike

Transpose: TypeAlias = Literal[0, 1, 2, "N", "T", "C"]
Flags: TypeAlias = bool | NDArray[np.bool_]


def _letter(trans: Transpose) -> str:
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f"trans is {trans!r}, and not 0, 1, 2, 'N', 'T' or 'C'")
    return trans if isinstance(trans, str) else "NTC"[trans]


def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: Transpose = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solves with one triangle of `a`; with `trans` 1 or 2, with its transpose or its conjugate transpose."""
    return _core.solve_triangular(a, b, _letter(trans), lower, unit_diagonal, check_finite)


def lu_factor(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> tuple[Array, Array]:
    """L and U in one matrix, and for each row in turn the one with which it was exchanged."""
    lu, piv = _core.lu_factor(a, check_finite)
    return lu, piv


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: Transpose = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solves with what `lu_factor` gave. With `check_finite`, a singular matrix raises LinAlgError."""
    lu, piv = lu_and_piv
    return _core.lu_solve(lu, piv, b, _letter(trans), check_finite)


def cho_factor(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, Flags]:
    """The Cholesky factors of positive definite matrices, and `lower`. Only that triangle is used."""
    c = _core.cho_factor(a, lower, check_finite)
    return c, bool(lower) if c.ndim == 2 else np.full(c.shape[:-2], lower, bool)


def cho_solve(
    c_and_lower: tuple[ArrayLike, Flags], b: ArrayLike, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """Solves with what `cho_factor` gave."""
    c, lower = c_and_lower
    if isinstance(lower, np.ndarray):
        if lower.any() and not lower.all():
            raise ValueError("cho_solve: lower must be the same for the whole batch")
        lower = bool(lower.any())
    return _core.cho_solve(c, lower, b, check_finite)


def solve_banded(
    l_and_u: tuple[int | Sequence[int], int | Sequence[int]],
    ab: ArrayLike,
    b: ArrayLike,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solves with l diagonals below the main one and u above, where `ab[u + i - j, j]` is `a[i, j]`.

    If l and u are sequences, they broadcast with the batch, whose matrices are then solved one by one.
    """
    lower, upper = l_and_u
    if not isinstance(lower, Sequence | np.ndarray) and not isinstance(upper, Sequence | np.ndarray):
        return _core.solve_banded(lower, upper, ab, b, check_finite)
    arrays = _core.as_arrays((ab, b))
    batch = np.broadcast_shapes(np.shape(lower), np.shape(upper), *(x.shape[:-2] for x in arrays))
    lowers, uppers = np.broadcast_to(lower, batch), np.broadcast_to(upper, batch)
    bands, sides = (broadcast_to(x, batch + x.shape[-2:]) for x in arrays)
    each = [
        _core.solve_banded(lowers[k], uppers[k], bands[k], sides[k], check_finite) for k in np.ndindex(batch)
    ]
    return stack(each).reshape(sides.shape)


def expm(A: ArrayLike) -> Array:
    """The matrix exponentials."""
    return _core.expm(A)
