"""The methods of Array. `install` adds them to the compiled class, and `_core.pyi` declares them."""

import contextlib
import itertools
import operator
import sys
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any

from . import (
    _core,
    _elementwise,
    _exchange,
    _manipulation,
    _memory,
    _numpy_protocols,
    _pickling,
    _products,
    _reductions,
    _sorting,
)
from ._core import Array
from ._shortcuts import shortcut
from ._typing import DeviceLike, Order

_API_VERSIONS = (None, "2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

# The functions that are methods as they stand.
_FUNCTIONS = {
    _elementwise: "clip round",
    _exchange: "astype",
    _manipulation: "nonzero ravel repeat squeeze swapaxes take",
    _products: "diagonal dot trace",
    _reductions: "all any argmax argmin cumprod cumsum max mean min prod std sum var",
    _sorting: "argsort searchsorted",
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


def _tobytes(self: Array, /) -> bytes:
    """The elements' bytes, in row-major order."""
    return _exchange.to_numpy(self, copy=True).tobytes()


@shortcut
def _reshape(self: Array, /, *shape: Any, copy: bool | None = None) -> Array:
    """`trine.reshape`, with the shape as a tuple or as several arguments."""
    return _core.reshape(self, _one_or_many(shape), copy)


def _transpose(self: Array, /, *axes: Any) -> Array:
    """`trine.transpose`, with the axes as a tuple or as several arguments."""
    return _manipulation.transpose(self, _one_or_many(axes) if axes else None)


def _flatten(self: Array, /) -> Array:
    """A 1-d copy."""
    return _core.reshape(self, -1, True)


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


def _repr(self: Array, /) -> str:
    elements = str(self).replace("\n", "\n      ").replace("\n      \n", "\n\n")
    shape = f", shape={self.shape}" if self.size > 1000 or (self.size == 0 and self.ndim > 1) else ""
    return f"Array({elements}{shape}, dtype={self.dtype}, device='{self.device}')"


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
        "conj": _conj,
        "conjugate": _conj,
        "copy": _copy,
        "copy_to_host": _exchange.copy_to_host,
        "fill": _fill,
        "flatten": _flatten,
        "item": _item,
        "reshape": _reshape,
        "sort": _sort,
        "to_device": _to_device,
        "tobytes": _tobytes,
        "tolist": _tolist,
        "transpose": _transpose,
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
        "__str__": lambda x: _core.to_string(x),
        "__repr__": _repr,
        "__format__": _format,
    }
    for module, names in _FUNCTIONS.items():
        members.update({name: getattr(module, name) for name in names.split()})
    for name, member in members.items():
        setattr(Array, name, member)
