"""Polynomials, as arrays of their coefficients with the highest power first."""

import warnings
from typing import Any, Literal

import numpy as np

from . import _core
from ._core import Array
from ._typing import ArrayLike

__all__ = ["poly", "polyadd", "polyfit", "polymul", "polysub", "polyval", "real_if_close", "roots", "vander"]


def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    """The values of the polynomial at `x`, by Horner's rule."""
    return _core.polyval(p, x)


def polyadd(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The sum of two polynomials."""
    return _core.polyadd(a1, a2)


def polysub(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The difference of two polynomials."""
    return _core.polysub(a1, a2)


def polymul(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The product of two polynomials, without their leading zeros."""
    return _core.polymul(a1, a2)


def poly(seq_of_zeros: ArrayLike) -> Array:
    """The polynomial with these roots, or the characteristic polynomial of a square matrix."""
    return _core.poly(seq_of_zeros)


def roots(p: ArrayLike) -> Array:
    """The roots of the polynomial, in no particular order."""
    return _core.roots(p)


def real_if_close(a: ArrayLike, tol: float = 100) -> Array:
    """The real parts, if every imaginary part is below `tol`, which above 1 counts in units of eps."""
    return _core.real_if_close(a, tol)


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """The matrix whose `N` columns are the powers of `x`."""
    return _core.vander(x, N, increasing)


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike | None = None,
    cov: bool | Literal["unscaled"] = False,
) -> Any:
    """The polynomial that is nearest to the points by least squares, with the residuals weighted by `w`.

    `full` adds the residuals, the rank, the singular values and `rcond`. Otherwise `cov` adds the covariance.
    """
    covariance = "none" if full or not cov else "unscaled" if cov == "unscaled" else "scaled"
    x, y = _core.as_arrays((x, y))
    coefficients, residuals, rank, values, *rest = _core.polyfit(x, y, int(deg), rcond, w, covariance)
    if full:
        default = x.size * np.finfo(np.result_type(x.dtype, 0.0)).eps
        return coefficients, residuals, rank, values, default if rcond is None else rcond
    if int(rank) <= int(deg):
        warnings.warn("polyfit: the points do not determine the fit", np.exceptions.RankWarning, stacklevel=2)
    return (coefficients, *rest) if rest else coefficients
