"""The sparse array classes. Each holds a matrix of the compiled layer, which does the work."""

from __future__ import annotations

import importlib
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

import numpy as np

from .._core import Array, Device
from .._errors import ShapeError
from .._exchange import asarray
from .._typing import Axes, DeviceLike, DTypeLike, Order, ShapeLike
from ._arguments import beside, cast, is_dense, is_number, is_scipys, matrix_from, native

if TYPE_CHECKING:
    from typing_extensions import Self

Format: TypeAlias = Literal["csr", "coo"]


def issparse(x: object) -> bool:
    """Whether it is one of Trine's sparse arrays."""
    return isinstance(x, sparray)


def wrapped(matrix: native.Matrix) -> Any:
    """The sparse array of the matrix's format."""
    array = object.__new__(csr_array if matrix.format == "csr" else coo_array)
    array._hold(matrix)
    return array


def _filled(out: Any, result: Array, operation: str) -> Any:
    if out is None:
        return result
    if out.shape != result.shape:
        raise ShapeError(f"{operation}: the output parameter has shape {out.shape}, not {result.shape}")
    out[...] = result if isinstance(out, Array) else np.asarray(result)
    return out


class sparray:
    """What the formats share. A sparse array is 2-d, and entries in one place add up.

    It is made from a dense matrix, a sparse array of ours or SciPy's, a shape, `(data, (row, col))`, or
    `(data, indices, indptr)`. The indices are checked and copied, and never change; `data` may be written.
    """

    format: ClassVar[Format]
    ndim = 2
    __array_priority__ = 10.0

    def __init__(
        self,
        arg1: Any,
        shape: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        *,
        device: DeviceLike | None = None,
    ) -> None:
        if isinstance(arg1, sparray):
            source = arg1 if device is None else arg1.to_device(device)
            source = source if dtype is None else source.astype(dtype, copy=False)
        else:
            source = wrapped(matrix_from(arg1, shape, dtype, device))
        if shape is not None and not np.array_equal(shape, source.shape):  # type: ignore[arg-type]
            raise ShapeError(f"{self.format}_array: inconsistent shapes {shape} and {source.shape}")
        self._hold(source.asformat(self.format, copy)._matrix)

    def _hold(self, matrix: native.Matrix) -> None:
        self._matrix = matrix
        self._data = matrix.data()

    def _like(self, matrix: native.Matrix) -> Self:
        """For a matrix of the same format."""
        array: Self = wrapped(matrix)
        return array

    def _with(self, data: Array) -> Self:
        return self._like(self._matrix.with_data(data))

    def _summed(self) -> Self:
        return self._like(native.sum_duplicates(self._matrix))

    @property
    def data(self) -> Array:
        """The entries' values."""
        return self._data

    @data.setter
    def data(self, values: Any) -> None:
        if values is not self._data:
            self._hold(self._matrix.with_data(beside(values, self.device)))

    @property
    def shape(self) -> tuple[int, int]:
        return self._matrix.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._data.dtype

    @property
    def device(self) -> Device:
        return self._data.device

    @property
    def nnz(self) -> int:
        """The number of entries, with those that are zero."""
        return self._data.size

    size = nnz

    @property
    def has_canonical_format(self) -> bool:
        """Whether the entries are in row-major order, with no two in one place."""
        return self._matrix.has_canonical_format()

    def __repr__(self) -> str:
        return f"<{self.format}_array {self.shape} with {self.nnz} {self.dtype} entries on {self.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._parts(lambda part: part), self.shape)

    def _parts(self, convert: Callable[[Array], Any]) -> tuple[Any, ...]:
        """As a constructor takes them."""
        data, col = convert(self._data), convert(self._matrix.col())
        if self.format == "csr":
            return data, col, convert(self._matrix.indptr())
        return data, (convert(self._matrix.row()), col)

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("a sparse array does not become dense by itself; use toarray or to_scipy")

    def __bool__(self) -> bool:
        if self.shape != (1, 1):
            raise ValueError("the truth of a sparse array with more than one element is ambiguous")
        return bool(self.toarray())

    def __eq__(self, other: object) -> bool:
        if is_dense(other) or issparse(other) or is_scipys(other):
            raise TypeError("sparse arrays have no comparisons; use (a - b).nnz, or toarray")
        return NotImplemented

    # Conversions

    def copy(self) -> Self:
        """The copy has values of its own."""
        return self._with(self._data.copy())

    __copy__ = copy

    def astype(self, dtype: DTypeLike, casting: Any = "unsafe", copy: bool = True) -> Self:
        """Entries in one place are added before they are cast."""
        if np.dtype(dtype) == self.dtype:
            return self.copy() if copy else self
        if not np.can_cast(self.dtype, dtype, casting):
            raise TypeError(f"astype: {self.dtype} cannot become {np.dtype(dtype)} by the rule {casting!r}")
        summed = self._summed()
        return summed._with(cast(summed._data, dtype))

    def asformat(self, format: Format | None, copy: bool = False) -> Any:
        """In this format, or for None in its own."""
        if format not in (None, "csr", "coo"):
            raise ValueError(f"sparse: the format must be 'csr' or 'coo', not {format!r}")
        convert = native.tocsr if format == "csr" else native.tocoo
        array = self if format in (None, self.format) else wrapped(convert(self._matrix))
        return array.copy() if copy else array

    def tocsr(self, copy: bool = False) -> csr_array:
        """From COO, it sorts the entries and adds up those in one place."""
        array: csr_array = self.asformat("csr", copy)
        return array

    def tocoo(self, copy: bool = False) -> coo_array:
        """With a row and a column for each entry."""
        array: coo_array = self.asformat("coo", copy)
        return array

    def toarray(self, order: Order = None, out: Any = None) -> Any:
        """The dense matrix."""
        return _filled(out, asarray(native.toarray(self._matrix), order=order), "toarray")

    todense = toarray

    def to_scipy(self) -> Any:
        """A copy on the host, as SciPy's sparse array of this format."""
        theirs = getattr(importlib.import_module("scipy.sparse"), f"{self.format}_array")
        return theirs(self._parts(np.array), self.shape)

    def to_device(self, device: DeviceLike) -> Self:
        """A copy on another device, or the same matrix if it is there already."""
        return self._like(native.to_device(self._matrix, device))

    # Structure

    def sum_duplicates(self) -> None:
        """Sorts the entries, and adds up those in one place."""
        self._hold(native.sum_duplicates(self._matrix))

    sort_indices = sum_duplicates

    def eliminate_zeros(self) -> None:
        """Drops the entries that are zero."""
        self._hold(native.eliminate_zeros(self._matrix))

    def nonzero(self) -> tuple[Array, Array]:
        """The rows and the columns of the elements that are not zero."""
        matrix = native.eliminate_zeros(native.sum_duplicates(self._matrix))
        return matrix.row(), matrix.col()

    def transpose(self, axes: ShapeLike | None = None, copy: bool = False) -> Self:
        """In the same format. Without `copy`, COO shares its values, and CSR does if their order stays."""
        if axes is not None and axes != (1, 0) and axes != [1, 0]:
            raise ValueError(f"transpose: the axes of a sparse array must be (1, 0), not {axes}")
        array = self._like(native.transpose(self._matrix))
        return array.copy() if copy else array

    T = mT = property(transpose)

    def diagonal(self, k: int = 0) -> Array:
        """The diagonal that lies `k` places above the main one."""
        return native.diagonal(self._matrix, k)

    # Reductions

    def sum(self, axis: Axes = None, dtype: DTypeLike | None = None, out: Any = None) -> Any:
        """A dense sum, with the same bits at each call."""
        return _filled(out, native.sum(self._matrix, axis, dtype), "sum")

    def mean(self, axis: Axes = None, dtype: DTypeLike | None = None, out: Any = None) -> Any:
        """Of all the elements, with those that have no entry."""
        total = native.sum(self._matrix, axis, None if self.dtype.kind in "fc" else float)
        average = total / (self.shape[0] * self.shape[1] // max(total.size, 1))
        return _filled(out, average if dtype is None else average.astype(dtype), "mean")

    def trace(self, offset: int = 0) -> Array:
        """The sum of a diagonal."""
        return self.diagonal(offset).sum()

    def count_nonzero(self, axis: Axes = None) -> Array:
        """The number of elements that are not zero."""
        return native.sum(self.astype(bool, copy=False)._matrix, axis, None)

    # Arithmetic

    def __neg__(self) -> Self:
        return self._with(-self._data)

    def __abs__(self) -> Self:
        summed = self._summed()
        return summed._with(abs(summed._data))

    def conjugate(self, copy: bool = True) -> Self:
        """The complex conjugate."""
        if self.dtype.kind != "c":
            return self.copy() if copy else self
        return self._with(self._data.conj())

    conj = conjugate
    real = property(lambda self: self._with(self._data.real))
    imag = property(lambda self: self._with(self._data.imag))

    def _combine(
        self,
        other: Any,
        of_sparse: Callable[[Any, Any], Any],
        of_dense: Callable[[Any], Any],
        swap: bool = False,
    ) -> Any:
        if is_dense(other):
            return of_dense(other if is_number(other) else beside(other, self.device))
        if is_scipys(other):
            other = wrapped(matrix_from(other, None, None, self.device))
        if not issparse(other):
            return NotImplemented
        pair = (other._matrix, self._matrix) if swap else (self._matrix, other._matrix)
        return wrapped(of_sparse(*pair))

    def _add(
        self, other: Any, of_sparse: Any, of_dense: Callable[[Any, Any], Any], swap: bool = False
    ) -> Any:
        def with_dense(given: Any) -> Any:
            if np.ndim(given) > 0:
                return of_dense(given, self.toarray()) if swap else of_dense(self.toarray(), given)
            if given != 0:
                raise NotImplementedError("a number added to a sparse array would fill it; use toarray")
            return -self if swap else self.copy()

        return self._combine(other, of_sparse, with_dense, swap)

    def __add__(self, other: Any) -> Any:
        return self._add(other, native.add, operator.add)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self._add(other, native.subtract, operator.sub)

    def __rsub__(self, other: Any) -> Any:
        return self._add(other, native.subtract, operator.sub, swap=True)

    def __mul__(self, other: Any) -> Any:
        return self._combine(other, native.multiply, lambda dense: wrapped(native.scale(self._matrix, dense)))

    __rmul__ = __mul__

    def multiply(self, other: Any) -> Any:
        """Elementwise, by a number, a sparse array, or a dense one that broadcasts to this shape."""
        return self * other

    def __truediv__(self, other: Any) -> Any:
        if not is_dense(other):
            return NotImplemented
        if not is_number(other):
            return wrapped(native.divide(self._matrix, beside(other, self.device)))
        # As in SciPy, a real matrix over a number has double precision.
        dividend = self if self.dtype.kind == "c" else self.astype(float, copy=False)
        return wrapped(native.divide(dividend._matrix, other))

    def __imul__(self, other: Any) -> Any:
        if not is_number(other):
            return NotImplemented
        self._data *= other
        return self

    def __itruediv__(self, other: Any) -> Any:
        if not is_number(other):
            return NotImplemented
        self._data /= other
        return self

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, Array):
            return native.times_dense(self._matrix, other)
        return self._combine(other, native.matmul, lambda x: self @ beside(x, self.device))

    def __rmatmul__(self, other: Any) -> Any:
        return self._combine(
            other,
            native.matmul,
            lambda x: native.dense_times(beside(x, self.device), self._matrix),
            swap=True,
        )

    def dot(self, other: Any) -> Any:
        """The product with a number, a vector or a matrix."""
        return self * other if is_number(other) else self @ other


class csr_array(sparray):
    """Compressed sparse rows: the format for products."""

    format = "csr"

    @property
    def indices(self) -> Array:
        """Each entry's column. It is read-only."""
        return self._matrix.col()

    @property
    def indptr(self) -> Array:
        """Where each row's entries start, and then their number. It is read-only."""
        return self._matrix.indptr()


class coo_array(sparray):
    """A row and a column for each entry, in any order: the format for assembly."""

    format = "coo"

    @property
    def row(self) -> Array:
        """It is read-only."""
        return self._matrix.row()

    @property
    def col(self) -> Array:
        """It is read-only."""
        return self._matrix.col()

    @property
    def coords(self) -> tuple[Array, Array]:
        return self.row, self.col
