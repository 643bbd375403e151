"""The methods of Array. `install` adds them to the compiled class, and `_core.pyi` declares them."""

import contextlib
import itertools
import operator
import sys
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any

import numpy as np

from . import (
    _core,
    _elementwise,
    _exchange,
    _manipulation,
    _memory,
    _numpy_protocols,
    _picking,
    _pickling,
    _printing,
    _products,
    _reductions,
    _scans,
    _sorting,
)
from ._core import Array
from ._flat import Flags, Flat
from ._orders import read_in
from ._shortcuts import shortcut
from ._typing import ArrayLike, DeviceLike, DTypeLike, Order

_API_VERSIONS = (None, "2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

# The functions that are methods as they stand.
_FUNCTIONS = {
    _elementwise: "clip round",
    _exchange: "astype",
    _manipulation: "nonzero ravel repeat squeeze swapaxes take",
    _picking: "choose put",
    _products: "diagonal dot trace",
    _reductions: "all any argmax argmin max mean min prod std sum var",
    _scans: "cumprod cumsum",
    _sorting: "argpartition argsort searchsorted",
}


def _like_self(self: Array, result: Array) -> Array:
    return result[()] if _core.is_scalar(self) else result


def _one_or_many(values: tuple[Any, ...]) -> Any:
    return values[0] if len(values) == 1 else values


def _to_device(self: Array, device: DeviceLike, /, *, stream: _core.Stream | None = None) -> Array:
    """A copy on another device, or this array if it is there already."""
    if stream is not None and not isinstance(stream, _core.Stream):
        raise ValueError(f"to_device: stream must be a trine.Stream, not {type(stream).__name__}")
    with stream or contextlib.nullcontext():
        return _like_self(self, _exchange.asarray(self, device=device))


@shortcut
def _copy(self: Array, /, order: Order = "C") -> Array:
    """A copy, which is row-major unless another of NumPy's orders is named."""
    return _like_self(self, _manipulation.copy(self, order))


@shortcut
def _item(self: Array, /, *index: int) -> Any:
    """The only element, or the one at a flat position or at indices, as a Python number."""
    return _core.item(self if not index else (self.ravel() if len(index) == 1 else self)[index])


def _tolist(self: Array, /) -> Any:
    """The elements as nested lists of Python numbers."""
    return _exchange.to_numpy(self, copy=True).tolist()


def _tobytes(self: Array, /, order: Order = "C") -> bytes:
    """The elements' bytes, in row-major order unless another is named."""
    return _exchange.to_numpy(self if order == "K" else read_in(self, order), copy=True).tobytes()


def _tofile(self: Array, /, fid: Any, sep: str = "", format: str = "%s") -> None:
    """Writes the elements with no header, by NumPy's `tofile`."""
    _exchange.to_numpy(self, copy=True).tofile(fid, sep, format)


@shortcut
def _reshape(self: Array, /, *shape: Any, order: Order = "C", copy: bool | None = None) -> Array:
    """`trine.reshape`, with the shape as a tuple or as several arguments."""
    if order != "C":
        return _manipulation.reshape(self, _one_or_many(shape), order, copy=copy)
    return _core.reshape(self, _one_or_many(shape), copy)


def _view(self: Array, /, dtype: DTypeLike | None = None) -> Array:
    """The same bytes as another dtype. If its size differs, the last axis takes up the difference."""
    wanted = self.dtype if dtype is None or dtype is Array else np.dtype(dtype)
    if not wanted.isnative:
        raise TypeError(f"view: {wanted.str} is not in this machine's byte order; convert it with NumPy")
    return _core.view_as(self, wanted)


def _compress(
    self: Array, /, condition: ArrayLike, axis: int | None = None, out: Array | None = None
) -> Array:
    """`trine.compress`."""
    return _picking.compress(condition, self, axis, out)


def _partition(self: Array, /, kth: ArrayLike, axis: int = -1, kind: str = "introselect") -> None:
    """Partitions in place."""
    self[...] = _sorting.partition(self, kth, operator.index(axis))


def _transpose(self: Array, /, *axes: Any) -> Array:
    """`trine.transpose`, with the axes as a tuple or as several arguments."""
    return _manipulation.transpose(self, _one_or_many(axes) if axes else None)


def _flatten(self: Array, /, order: Order = "C") -> Array:
    """A 1-d copy."""
    return _core.reshape(self if order == "C" else read_in(self, order), -1, True)


def _conj(self: Array, /) -> Array:
    """The complex conjugates; of a real array, the array itself."""
    return _elementwise.conj(self) if self.dtype.kind == "c" else self


def _fill(self: Array, value: Any, /) -> None:
    """Sets every element."""
    self[...] = value


def _sort(self: Array, /, axis: int = -1, kind: str | None = None, *, stable: bool | None = True) -> None:
    """Sorts in place, stably."""
    self[...] = _core.sort(self, axis, False)


def _set_real(self: Array, values: Any) -> None:
    self.real[...] = values


def _set_imag(self: Array, values: Any) -> None:
    self.imag[...] = values


def _elements(self: Array, positions: Iterable[int]) -> Iterator[Array]:
    return map(operator.getitem, itertools.repeat(self), positions)


def _format(self: Array, specification: str, /) -> str:
    return format(_core.as_number(self, "a formatted number"), specification) if specification else str(self)


def _round(self: Array, digits: int | None = None, /) -> int | Array:
    return round(_core.as_number(self, "an int")) if digits is None else self.round(digits)


def _namespace(self: Array, /, *, api_version: str | None = None) -> ModuleType:
    """The `trine` module."""
    if api_version not in _API_VERSIONS:
        raise ValueError(f"version {api_version!r} of the Array API standard is not supported")
    return sys.modules["trine"]


def install() -> None:
    members: dict[str, Any] = {
        "T": property(_manipulation.transpose, doc="A view with the axes reversed."),
        "mT": property(_manipulation.matrix_transpose),
        "real": property(_elementwise.real, _set_real),
        "imag": property(_elementwise.imag, _set_imag),
        "itemsize": property(lambda x: x.dtype.itemsize, doc="The bytes in one element."),
        "nbytes": property(lambda x: x.size * x.itemsize, doc="The bytes in all the elements."),
        "strides": property(
            lambda x: tuple(step * x.itemsize for step in _core.element_strides(x)), doc="In bytes."
        ),
        "flags": property(Flags, doc="How it lies in memory."),
        "flat": property(Flat, lambda x, values: Flat(x).__setitem__(..., values)),
        "compress": _compress,
        "conj": _conj,
        "conjugate": _conj,
        "copy": _copy,
        "copy_to_host": _exchange.copy_to_host,
        "fill": _fill,
        "flatten": _flatten,
        "item": _item,
        "partition": _partition,
        "reshape": _reshape,
        "sort": _sort,
        "to_device": _to_device,
        "tobytes": _tobytes,
        "tofile": _tofile,
        "tolist": _tolist,
        "transpose": _transpose,
        "view": _view,
        "__array__": _exchange.to_numpy,
        "__array_function__": _numpy_protocols.array_function,
        "__array_namespace__": _namespace,
        "__array_priority__": 1.0,
        "__array_ufunc__": _numpy_protocols.array_ufunc,
        "__cuda_array_interface__": property(_memory.cuda_interface),
        "__dlpack__": _exchange.to_dlpack,
        "__dlpack_device__": _exchange.dlpack_device,
        "__complex__": lambda x: complex(_core.as_number(x, "a complex")),
        "__round__": _round,
        # Dask's workers fall back on this where nothing has imported trine.dask.
        "__sizeof__": lambda x: object.__sizeof__(x) + x.nbytes,
        "__iter__": lambda x: _elements(x, range(len(x))),
        "__reversed__": lambda x: _elements(x, reversed(range(len(x)))),
        "__trunc__": lambda x: int(x),
        "__bytes__": _tobytes,
        "__contains__": lambda x, value: bool(_reductions.any(x == value)),
        "__divmod__": lambda x, other: (x // other, x % other),
        "__rdivmod__": lambda x, other: (other // x, other % x),
        "__copy__": lambda x: _copy(x, "K"),
        "__deepcopy__": lambda x, _memo: _copy(x, "K"),
        "__reduce_ex__": _pickling.reduce_array,
        "__str__": _printing.as_str,
        "__repr__": _printing.as_repr,
        "__format__": _format,
    }
    for module, names in _FUNCTIONS.items():
        members.update({name: getattr(module, name) for name in names.split()})
    for name, member in members.items():
        setattr(Array, name, member)
