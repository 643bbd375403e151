"""Iterative solvers, with the names, arguments and results of `scipy.sparse.linalg`.

A matrix or a preconditioner may be dense, sparse or a `LinearOperator`, of Trine's or SciPy's. A solver waits
for the device every `check_every` iterations, which changes no bit of its result. By default that is each one
on the CPU, and elsewhere a number that grows from 1 to 32.
"""

import warnings
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from .._arguments import first_device
from .._core import Array, Device
from .._creation import tril
from .._typing import ArrayLike
from ._arguments import beside, is_dense, native
from ._operators import LinearOperator, aslinearoperator, for_solver

__all__ = [
    "ArpackNoConvergence",
    "LinearOperator",
    "aslinearoperator",
    "bicgstab",
    "cg",
    "eigsh",
    "gmres",
    "lsqr",
]

Start: TypeAlias = ArrayLike | Literal["Mb"] | None
Callback: TypeAlias = Callable[[Any], object] | None


class ArpackNoConvergence(RuntimeError):
    """`eigsh` ran out of iterations. This has SciPy's name, and the pairs that did converge."""

    def __init__(self, message: str, eigenvalues: Array, eigenvectors: Array) -> None:
        super().__init__(message, eigenvalues, eigenvectors)
        self.eigenvalues, self.eigenvectors = eigenvalues, eigenvectors

    def __str__(self) -> str:
        return str(self.args[0])


def _problem(A: Any, b: Any, needs_adjoint: bool = False) -> tuple[Any, Any, Device]:
    """What is not yet on a device goes to that of the other."""
    if A is None:
        raise TypeError("sparse.linalg: A must be a matrix or an operator, not None")
    matrix = for_solver(A, first_device(b), needs_adjoint)
    vector = None if b is None else beside(b, matrix[-1])
    return matrix, vector, matrix[-1] if vector is None else vector.device


def _solve(solver: Any, A: Any, b: ArrayLike, x0: Start, M: Any, **options: Any) -> tuple[Array, int]:
    matrix, vector, device = _problem(A, b)
    if options["atol"] is None or isinstance(options["atol"], str):
        raise ValueError(f"{solver.__name__}: atol must be a number, not {options['atol']!r}")
    if isinstance(x0, str):
        if x0 != "Mb":
            raise ValueError(f"{solver.__name__}: x0 must be a vector or 'Mb', not {x0!r}")
        x0 = vector if M is None else aslinearoperator(M, device=device).matvec(vector)
    start = None if x0 is None else beside(x0, device)
    solution: tuple[Array, int] = solver(matrix, vector, x0=start, M=for_solver(M, device), **options)
    return solution


def cg(
    A: Any,
    b: ArrayLike,
    x0: Start = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    check_every: int | None = None,
) -> tuple[Array, int]:
    """Solves `A @ x = b` by conjugate gradients, where `A` and `M` are Hermitian and positive definite.

    It gives `x`, and 0 if `norm(b - A @ x) <= max(rtol * norm(b), atol)`, or else `maxiter`. `M` is near the
    inverse of `A`. `callback` gets `x` after each iteration.
    """
    return _solve(
        native.cg,
        A,
        b,
        x0,
        M,
        rtol=rtol,
        atol=atol,
        maxiter=maxiter,
        callback=callback,
        check_every=check_every,
    )


def bicgstab(
    A: Any,
    b: ArrayLike,
    x0: Start = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    check_every: int | None = None,
) -> tuple[Array, int]:
    """As `cg`, for any square matrix. The second result is negative if the method broke down."""
    options = {"maxiter": maxiter, "callback": callback, "check_every": check_every}
    return _solve(native.bicgstab, A, b, x0, M, rtol=rtol, atol=atol, **options)


def gmres(
    A: Any,
    b: ArrayLike,
    x0: Start = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    callback_type: Literal["x", "pr_norm", "legacy"] | None = None,
    check_every: int | None = None,
) -> tuple[Array, int]:
    """As `cg`, for any square matrix. `maxiter` counts cycles of `restart` steps, by default 20.

    With "x", `callback` gets `x` after each cycle. With "pr_norm" it gets the preconditioned residual's norm
    over that of `b` after each step. So it does with "legacy", but `maxiter` then counts steps.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"gmres: callback_type must be 'x', 'pr_norm' or 'legacy', not {callback_type!r}")
    if callback is not None and callback_type is None:
        message = "gmres was called without specifying `callback_type`, so it is 'legacy'"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
    of_steps = None if callback is None or callback_type == "x" else lambda norm: callback(np.float64(norm))
    options = {
        "restart": 20 if restart is None else restart,
        "callback": callback if callback_type == "x" else None,
        "step_callback": of_steps,
        "counts_steps": callback is not None and callback_type in (None, "legacy"),
    }
    return _solve(
        native.gmres, A, b, x0, M, rtol=rtol, atol=atol, maxiter=maxiter, check_every=check_every, **options
    )


def lsqr(
    A: Any,
    b: ArrayLike,
    damp: float = 0.0,
    atol: float | None = 1e-6,
    btol: float | None = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: ArrayLike | None = None,
    *,
    check_every: int | None = None,
) -> tuple[Array, int, int, float, float, float, float, float, float, Array]:
    """Finds the `x` with the least `norm(b - A @ x)**2 + damp**2 * norm(x - x0)**2`.

    It gives `x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm, var`. `istop` is 1 for a solution, 2
    for least squares, 3 if `conlim` was passed, 4 to 6 for those at the limit of precision, and 7 if the
    iterations ran out. `show` prints the numbers at the end.
    """
    matrix, vector, device = _problem(A, b, needs_adjoint=True)
    results = native.lsqr(
        matrix,
        vector,
        damp=damp,
        atol=1e-6 if atol is None else atol,
        btol=1e-6 if btol is None else btol,
        conlim=conlim,
        iter_lim=iter_lim,
        calc_var=calc_var,
        x0=None if x0 is None else beside(x0, device),
        check_every=check_every,
    )
    if show:
        names = "istop", "itn", "r1norm", "r2norm", "anorm", "acond", "arnorm", "xnorm"
        print(
            "lsqr:",
            ", ".join(f"{name} = {value:g}" for name, value in zip(names, results[1:-1], strict=True)),
        )
    return results


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: Literal["LM", "SM", "LA", "SA", "BE"] = "LM",
    v0: ArrayLike | None = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    mode: Literal["normal", "buckling", "cayley"] = "normal",
    rng: Any = None,
) -> Any:
    """`k` eigenvalues of `A @ x = w * M @ x` for Hermitian matrices, and their vectors as columns.

    `which` picks the largest or smallest in magnitude, the same with signs, or half from each end. With
    `sigma` it looks at `1 / (w - sigma)`. Without `rng`, each call starts from the same vector. It raises
    `ArpackNoConvergence` after `maxiter` restarts.
    """
    matrix, start, device = _problem(A, v0)
    rows, columns = matrix[0]
    if k >= rows == columns:
        if not is_dense(A):
            raise TypeError(
                f"eigsh: k must be below the {rows} rows; use linalg.eigh of a dense matrix for all"
            )
        warnings.warn(
            f"eigsh: k is not below the {rows} rows, so all are found", RuntimeWarning, stacklevel=2
        )
        # As in `eigh`, only the lower triangle counts.
        lower = tril(beside(A, device))
        matrix = for_solver(lower + tril(lower, -1).conj().T, device)
    generator = rng if hasattr(rng, "integers") else np.random.default_rng(rng or 0)
    values, vectors, complaint = native.eigsh(
        matrix,
        min(k, rows),
        M=for_solver(M, device),
        sigma=sigma,
        which=which,
        v0=start,
        ncv=ncv,
        maxiter=maxiter,
        tol=tol,
        return_eigenvectors=return_eigenvectors,
        Minv=for_solver(Minv, device),
        OPinv=for_solver(OPinv, device),
        mode=mode,
        seed=int(generator.integers(2**62)),
    )
    if complaint:
        raise ArpackNoConvergence(complaint, values, vectors)
    return (values, vectors) if return_eigenvectors else values
