"""Matrices that are known by their products, and their algebra."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from .._core import Array, Device
from .._creation import zeros
from .._errors import ShapeError
from .._exchange import asarray
from .._manipulation import stack
from .._runtime import default_device
from .._typing import DeviceLike, DTypeLike
from ._arguments import beside, is_dense, is_number, is_scipys, is_scipys_operator
from ._arrays import csr_array, issparse

Function: TypeAlias = Callable[[Array], Any]


def _conjugate(x: Array) -> Array:
    return x.conj() if x.dtype.kind == "c" else x


class LinearOperator:
    """A matrix that is known by its products: `LinearOperator(shape, matvec, rmatvec=None, ...)`.

    `rmatvec` multiplies by the conjugate transpose; `matmat` and `rmatmat` take all the columns of a matrix.
    The functions get Trine's arrays, and must not write to them. Without a dtype, `matvec` is tried on zeros.

    A subclass calls `__init__(dtype, shape)`, and has `_matvec` or `_matmat`. It may have `_rmatvec`,
    `_rmatmat` or `_adjoint`.
    """

    ndim = 2
    args: tuple[Any, ...] = ()  # The operators, matrices and numbers that it is made of.
    __array_ufunc__ = None

    def __new__(cls, *_: Any, **__: Any) -> Any:
        if cls is LinearOperator:
            return object.__new__(_Functions)
        if not (cls._overrides("_matvec") or cls._overrides("_matmat")):
            raise TypeError(f"{cls.__name__}: a LinearOperator must have _matvec or _matmat")
        return object.__new__(cls)

    def __init__(self, dtype: DTypeLike | None, shape: Any, *, device: DeviceLike | None = None) -> None:
        self.shape = tuple(map(operator.index, shape))
        if len(self.shape) != 2 or min(self.shape) < 0:
            raise ShapeError(f"LinearOperator: expected 2-D, but the shape is {self.shape}")
        self.dtype = None if dtype is None else np.dtype(dtype)
        self.device = default_device() if device is None else Device(device)

    @classmethod
    def _overrides(cls, name: str) -> bool:
        return getattr(cls, name) is not getattr(LinearOperator, name)

    def __repr__(self) -> str:
        return f"<{self.shape[0]}x{self.shape[1]} LinearOperator with dtype={self.dtype}>"

    # What a subclass leaves out follows from the rest.

    def _matvec(self, x: Array) -> Any:
        return self._matmat(x[:, None])

    def _matmat(self, x: Array) -> Any:
        return _by_columns(self.matvec, x, self.shape[0])

    def _rmatvec(self, x: Array) -> Any:
        if self._overrides("_rmatmat"):
            return self._rmatmat(x[:, None])
        if self._overrides("_adjoint"):
            return self.H.matvec(x)
        raise NotImplementedError("LinearOperator: rmatvec is not defined")

    def _rmatmat(self, x: Array) -> Any:
        return (
            self.H.matmat(x) if self._overrides("_adjoint") else _by_columns(self.rmatvec, x, self.shape[1])
        )

    def _adjoint(self) -> "LinearOperator":
        return _composed(self.shape[::-1], self._backward, self._forward, self)

    def _known_dtype(self) -> np.dtype[Any]:
        if self.dtype is not None:
            return self.dtype
        # The narrowest dtype gives way to the operator's own.
        try:
            return self.matvec(zeros(self.shape[1], np.int8, device=self.device)).dtype
        except OverflowError:
            return self.matvec(zeros(self.shape[1], np.int64, device=self.device)).dtype

    def _apply(self, function: Function, given: Any, axis: int, rank: int) -> Array:
        """Checks both ends of a product that sums over this axis, with a vector or a matrix."""
        x = beside(given, self.device)
        taken, rows = self.shape[axis], self.shape[1 - axis]
        if rank == 1 and x.shape == (taken, 1):
            return self._apply(function, x[:, 0], axis, 1)[:, None]
        if x.ndim != rank or x.shape[0] != taken:
            raise ShapeError(f"LinearOperator: dimension mismatch of shapes {self.shape} and {x.shape}")
        result, wanted = function(x), (rows, *x.shape[1:])
        y = result if isinstance(result, Array) else asarray(result, device=x.device)
        if y.shape == wanted:
            return y
        if rank == 2 or y.size != rows:
            raise ShapeError(f"LinearOperator: its function gave shape {y.shape}, not {wanted}")
        return y.reshape(wanted)

    def matvec(self, x: Any) -> Array:
        """The product with a vector, of shape (n,) or (n, 1)."""
        return self._apply(self._matvec, x, 1, 1)

    def rmatvec(self, x: Any) -> Array:
        """That of the conjugate transpose."""
        return self._apply(self._rmatvec, x, 0, 1)

    def matmat(self, X: Any) -> Array:
        """The product with a dense matrix."""
        return self._apply(self._matmat, X, 1, 2)

    def rmatmat(self, X: Any) -> Array:
        """That of the conjugate transpose."""
        return self._apply(self._rmatmat, X, 0, 2)

    def _forward(self, x: Array) -> Array:
        return self.matvec(x) if x.ndim == 1 or x.shape[1:] == (1,) else self.matmat(x)

    def _backward(self, x: Array) -> Array:
        return self.rmatvec(x) if x.ndim == 1 or x.shape[1:] == (1,) else self.rmatmat(x)

    def adjoint(self) -> "LinearOperator":
        """The conjugate transpose."""
        return self._adjoint()

    def transpose(self) -> "LinearOperator":
        """Without conjugation."""
        return _composed(
            self.shape[::-1],
            lambda x: _conjugate(self._backward(_conjugate(x))),
            lambda x: _conjugate(self._forward(_conjugate(x))),
            self,
        )

    H = property(adjoint)
    T = property(transpose)

    def dot(self, x: Any) -> Any:
        """The product with a number, a vector, a matrix or another operator."""
        if is_number(x):
            return _composed(
                self.shape,
                lambda v: x * self._forward(v),
                lambda v: x.conjugate() * self._backward(v),
                self,
                x,
            )
        if is_dense(x):
            return self._forward(beside(x, self.device))
        other = aslinearoperator(x, device=self.device)
        if self.shape[1] != other.shape[0]:
            raise ShapeError(f"LinearOperator: dimension mismatch of shapes {self.shape} and {other.shape}")
        return _composed(
            (self.shape[0], other.shape[1]),
            lambda v: self._forward(other._forward(v)),
            lambda v: other._backward(self._backward(v)),
            self,
            other,
        )

    def rdot(self, x: Any) -> Any:
        """The same with the other factor on the left."""
        if is_number(x):
            return self.dot(x)
        if is_dense(x):
            return self.T.dot(beside(x, self.device).T).T
        return aslinearoperator(x, device=self.device).dot(self)

    __call__ = __mul__ = dot
    __rmul__ = rdot

    def __matmul__(self, other: Any) -> Any:
        return self.dot(_no_number(other))

    def __rmatmul__(self, other: Any) -> Any:
        return self.rdot(_no_number(other))

    def __truediv__(self, other: Any) -> Any:
        if not is_number(other):
            raise ValueError("LinearOperator: it can only be divided by a number")
        return self.dot(1 / other)

    def __neg__(self) -> Any:
        return self.dot(-1)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, LinearOperator):
            return NotImplemented
        if self.shape != other.shape:
            raise ShapeError(f"LinearOperator: shapes {self.shape} and {other.shape} cannot be added")
        return _composed(
            self.shape,
            lambda x: self._forward(x) + other._forward(x),
            lambda x: self._backward(x) + other._backward(x),
            self,
            other,
        )

    def __sub__(self, other: Any) -> Any:
        return self + -other if isinstance(other, LinearOperator) else NotImplemented

    def __pow__(self, power: int) -> "LinearOperator":
        if self.shape[0] != self.shape[1] or operator.index(power) < 0:
            raise ValueError(f"LinearOperator: shape {self.shape} has no power {power}")

        def repeated(function: Function) -> Function:
            return lambda x: reduce(lambda y, _: function(y), range(power), x.copy())

        return _composed(self.shape, repeated(self._forward), repeated(self._backward), self)


def _no_number(value: Any) -> Any:
    if is_number(value):
        raise ValueError("LinearOperator: @ takes no number; use *")
    return value


def _by_columns(function: Function, x: Array, rows: int) -> Array:
    if x.shape[1] == 0:
        return zeros((rows, 0), x.dtype, device=x.device)
    return stack([function(column) for column in x.T], axis=1)


class _Functions(LinearOperator):
    """What `LinearOperator(...)` itself gives."""

    def __init__(
        self,
        shape: Any,
        matvec: Function,
        rmatvec: Function | None = None,
        matmat: Function | None = None,
        dtype: DTypeLike | None = None,
        rmatmat: Function | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> None:
        super().__init__(dtype, shape, device=device)
        self._functions = matvec, rmatvec, matmat, rmatmat
        self.dtype = self._known_dtype()

    def _matvec(self, x: Array) -> Any:
        return self._functions[0](x)

    def _rmatvec(self, x: Array) -> Any:
        _, of_vector, _, of_matrix = self._functions
        if of_vector:
            return of_vector(x)
        if of_matrix:
            return of_matrix(x[:, None])
        raise NotImplementedError("LinearOperator: rmatvec is not defined")

    def _matmat(self, x: Array) -> Any:
        return (self._functions[2] or super()._matmat)(x)

    def _rmatmat(self, x: Array) -> Any:
        return (self._functions[3] or super()._rmatmat)(x)


def _composed(shape: Any, forward: Function, backward: Function, first: Any, *others: Any) -> LinearOperator:
    """From two functions that each take vectors and matrices, and the operators and numbers behind them."""
    kinds = [each._known_dtype() if isinstance(each, LinearOperator) else each for each in (first, *others)]
    made = _Functions(
        shape, forward, backward, forward, np.result_type(*kinds), backward, device=first.device
    )
    made.args = (first, *others)
    return made


class _Matrix(LinearOperator):
    """A dense or sparse matrix."""

    def __init__(self, matrix: Any) -> None:
        super().__init__(matrix.dtype, matrix.shape, device=matrix.device)
        self.A, self.args = matrix, (matrix,)

    def _matmat(self, x: Array) -> Any:
        return self.A @ x

    def _rmatmat(self, x: Array) -> Any:
        return _conjugate(self.A.T @ _conjugate(x))

    _matvec, _rmatvec = _matmat, _rmatmat


def aslinearoperator(A: Any, *, device: DeviceLike | None = None) -> LinearOperator:
    """From a dense or sparse matrix, or anything with a `shape` and a `matvec`.

    A matrix that is not Trine's is copied to the device. SciPy's operators compute on the host.
    """
    if isinstance(A, LinearOperator):
        return A
    if issparse(A) or isinstance(A, Array):
        return _Matrix(A)
    if is_scipys(A):
        return _Matrix(csr_array(A, device=device))
    if is_dense(A):
        return _Matrix(asarray(A, device=device))
    if not (hasattr(A, "shape") and hasattr(A, "matvec")):
        raise TypeError(f"aslinearoperator: a {type(A).__name__} is neither a matrix nor an operator")

    def adapted(name: str) -> Any:
        function = getattr(A, name, None)
        return (lambda x: function(np.array(x))) if function and is_scipys_operator(A) else function

    dtype = getattr(A, "dtype", None)
    return _Functions(A.shape, adapted("matvec"), adapted("rmatvec"), dtype=dtype, device=device)


def for_solver(A: Any, device: Device | None, needs_adjoint: bool = False) -> Any:
    """The shape, the two products, the dtype and the device, as the compiled layer takes them.

    A sparse matrix is converted and transposed here, and not in each iteration.
    """
    if A is None:
        return None
    own = aslinearoperator(A, device=device)
    if not (isinstance(own, _Matrix) and issparse(own.A)):
        return own.shape, own.matvec, own.rmatvec, own._known_dtype(), own.device
    rows = own.A.tocsr()
    adjoint = rows.T.conj(copy=False).__matmul__ if needs_adjoint else own.rmatvec
    return own.shape, rows.__matmul__, adjoint, own.dtype, own.device
