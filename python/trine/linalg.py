"""Linear algebra. A matrix is the last two axes; the others are a batch."""

from typing import Literal, NamedTuple, TypeAlias, overload

import numpy as np

from . import _core
from ._core import Array
from ._destinations import store
from ._dtypes import finfo
from ._errors import LinAlgError
from ._exchange import as_operand
from ._manipulation import matrix_transpose
from ._products import cross, matmul, tensordot, vecdot
from ._solvers import cho_factor, cho_solve, expm, lu_factor, lu_solve, solve_banded, solve_triangular
from ._typing import ArrayLike, Arrays, Axes, DTypeLike

__all__ = [
    "LinAlgError",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "cholesky_with_status",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "expm",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_banded",
    "solve_triangular",
    "solve_with_status",
    "svd",
    "svdvals",
    "tensordot",
    "tensorinv",
    "tensorsolve",
    "trace",
    "vecdot",
    "vector_norm",
]

MatrixOrder: TypeAlias = float | Literal["fro", "nuc"] | None
Triangle: TypeAlias = Literal["L", "U"]

_PINV_RTOL = 1e-15


class Eigenpairs(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


class LeastSquares(NamedTuple):
    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array


class WithStatus(NamedTuple):
    result: Array
    succeeded: Array


def _is_upper(triangle: str) -> bool:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO is {triangle!r}, and not 'L' or 'U'")
    return triangle.upper() == "U"


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The outer product of two vectors."""
    return _core.outer(x1, x2)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A read-only view of the diagonals that lie `offset` places above the main ones."""
    return _core.diagonal(x, offset)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sums along `diagonal`."""
    return _core.trace(x, offset, dtype)


def matrix_power(x: ArrayLike, n: int, /) -> Array:
    """A whole power, which may be negative."""
    return _core.matrix_power(x, n)


def solve(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Solves `x1 @ result == x2`. `x2` is one vector if it is 1-d, and otherwise matrices."""
    return _core.solve(x1, x2)


def solve_with_status(x1: ArrayLike, x2: ArrayLike, /) -> WithStatus:
    """`solve`, but a singular matrix gives NaN and False instead of an error, and nothing waits."""
    return WithStatus(*_core.solve_with_status(x1, x2))


def inv(x: ArrayLike, /) -> Array:
    """The inverses."""
    return _core.inv(x)


def cholesky(x: ArrayLike, /, *, upper: bool = False) -> Array:
    """The triangular factors of positive definite matrices. Only that triangle is read."""
    return _core.cholesky(x, upper)


def cholesky_with_status(x: ArrayLike, /, *, upper: bool = False) -> WithStatus:
    """`cholesky`, but a matrix that fails gives NaN and False instead of an error, and nothing waits."""
    return WithStatus(*_core.cholesky_with_status(x, upper))


def det(x: ArrayLike, /) -> Array:
    """The determinants."""
    return _core.det(x)


def slogdet(x: ArrayLike, /) -> SlogdetResult:
    """The signs of the determinants, and the logarithms of their sizes."""
    return SlogdetResult(*_core.slogdet(x))


@overload
def qr(x: ArrayLike, /, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(x: ArrayLike, /, mode: Literal["r"]) -> Array: ...
def qr(x: ArrayLike, /, mode: str = "reduced") -> QRResult | Array:
    """Orthonormal and upper triangular factors; with mode 'r', only the second."""
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"qr: mode must be 'reduced', 'complete' or 'r', not {mode!r}")
    return _core.qr(x, "reduced")[1] if mode == "r" else QRResult(*_core.qr(x, mode))


def eigh(x: ArrayLike, /, UPLO: Triangle = "L") -> Eigenpairs:
    """The ascending eigenvalues of Hermitian matrices, and their eigenvectors as columns."""
    return Eigenpairs(*_core.eigh(x, _is_upper(UPLO)))


def eigvalsh(x: ArrayLike, /, UPLO: Triangle = "L") -> Array:
    """The ascending eigenvalues of Hermitian matrices."""
    return _core.eigvalsh(x, _is_upper(UPLO))


def eig(x: ArrayLike, /) -> Eigenpairs:
    """The eigenvalues, and their eigenvectors as columns. Both are always complex."""
    return Eigenpairs(*_core.eig(x))


def eigvals(x: ArrayLike, /) -> Array:
    """The eigenvalues, always complex."""
    return _core.eigvals(x)


def _hermitian(x: ArrayLike, hermitian: bool) -> ArrayLike:
    """As in NumPy, only the lower triangle is then read."""
    return _core.from_lower_triangle(x) if hermitian else x


@overload
def svd(
    x: ArrayLike, /, full_matrices: bool = True, compute_uv: Literal[True] = True, hermitian: bool = False
) -> SVDResult: ...
@overload
def svd(
    x: ArrayLike, /, full_matrices: bool = True, *, compute_uv: Literal[False], hermitian: bool = False
) -> Array: ...
def svd(
    x: ArrayLike, /, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Array:
    """The singular value decomposition, with the values descending."""
    x = _hermitian(x, hermitian)
    return SVDResult(*_core.svd(x, full_matrices)) if compute_uv else svdvals(x)


def svdvals(x: ArrayLike, /) -> Array:
    """The singular values, descending."""
    return _core.svdvals(x)


def pinv(
    x: ArrayLike,
    /,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = _PINV_RTOL,
) -> Array:
    """The pseudo-inverses. Singular values up to `rtol` times the largest count as zero.

    As in NumPy, `rtol=None` asks for the Array API standard's tolerance: eps times the longer side.
    """
    if rcond is not None and rtol is not None and rtol is not _PINV_RTOL:
        raise ValueError("give only one tolerance")
    if rcond is None and rtol is None:
        (x,) = _core.as_arrays((x,))
        rtol = max(x.shape[-2:], default=0) * finfo(x.dtype if x.dtype.kind in "fc" else float).eps
    return _core.pinv(_hermitian(x, hermitian), rtol if rcond is None else rcond)


def matrix_rank(
    x: ArrayLike, /, tol: ArrayLike | None = None, hermitian: bool = False, *, rtol: ArrayLike | None = None
) -> Array:
    """How many singular values exceed `tol`, or `rtol` times the largest.

    By default, `rtol` is eps times the longer side.
    """
    if tol is None or np.ndim(x) < 2:
        return _core.matrix_rank(_hermitian(x, hermitian and np.ndim(x) > 1), rtol)
    if rtol is not None:
        raise ValueError("give only one tolerance")
    values = svdvals(_hermitian(x, hermitian))
    return (values > as_operand(tol, device=values.device)[..., None]).sum(-1)


def lstsq(a: ArrayLike, b: ArrayLike, /, rcond: float | None = None) -> LeastSquares:
    """The shortest `x` that minimises `norm(a @ x - b)`, with its squared residuals and facts about `a`."""
    return LeastSquares(*_core.lstsq(a, b, rcond))


def vector_norm(x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """The norms of the vectors along these axes."""
    return _core.vector_norm(x, ord, axis, keepdims)


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: MatrixOrder = "fro") -> Array:
    """The norms of the matrices: 'fro', 'nuc', or plus or minus 1, 2 or infinity."""
    return _core.matrix_norm(x, ord, None, keepdims)


def norm(x: ArrayLike, /, ord: MatrixOrder = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """A matrix norm if there are two axes, and otherwise a vector norm."""
    return _core.norm(x, ord, axis, keepdims)


def cond(x: ArrayLike, p: MatrixOrder = None) -> Array:
    """The condition numbers: each matrix's norm times that of its inverse, by default in the 2-norm."""
    return _core.cond(x, p)


def multi_dot(arrays: Arrays, *, out: Array | None = None) -> Array:
    """The product of two or more matrices, in the cheapest order. The first and the last may be vectors."""
    return store(_core.multi_dot(arrays), out)


def tensorinv(a: ArrayLike, ind: int = 2) -> Array:
    """The inverse for `tensordot` over `ind` axes."""
    return _core.tensorinv(a, ind)


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Axes = None) -> Array:
    """Solves `tensordot(a, x, x.ndim) == b`, once these axes of `a` have been moved to its end."""
    return _core.tensorsolve(a, b, axes)
