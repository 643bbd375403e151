"""`x.flat` and `x.flags`."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _core
from ._core import Array
from ._exchange import as_operand
from ._indices import as_indices
from ._orders import is_dense
from ._picking import put
from ._typing import ArrayLike

_INTEGERS = (int, np.integer)


class Flat:
    """An array's elements by their row-major positions, to read, to write or to run through."""

    __slots__ = ("base", "index")

    def __init__(self, base: Array) -> None:
        self.base = base
        self.index = 0

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return self

    def __next__(self) -> Array:
        if self.index >= len(self):
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    @property
    def coords(self) -> tuple[int, ...]:
        """The indices of the next element."""
        if self.index < len(self):
            return self._indices_of(self.index)
        return self.base.shape[:1] + (0,) * (self.base.ndim - 1)

    def copy(self) -> Array:
        return self.base.flatten()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]:
        return np.asarray(self.base.ravel(), dtype, copy=copy)

    def _indices_of(self, position: Any) -> tuple[int, ...]:
        size = self.base.size
        indices: tuple[int, ...] = ()
        if not -size <= (place := operator.index(position)) < size:
            raise IndexError(f"flat: index {place} is out of range for size {size}")
        for extent in self.base.shape[::-1]:
            place, indices = place // extent, (place % extent, *indices)
        return indices

    def _positions(self, key: Any) -> Any:
        if key is ... or isinstance(key, slice):
            ends = (slice(None) if key is ... else key).indices(len(self))
            return _core.arange(*ends, np.int64, self.base.device)
        picks = as_indices(key)
        if getattr(picks, "dtype", None) != np.dtype(bool):
            return picks
        if picks.shape != (len(self),):
            raise IndexError(f"flat: a mask of shape {picks.shape} does not match size {len(self)}")
        return _core.nonzero(as_operand(picks, device=self.base.device))[0]

    def __getitem__(self, key: Any) -> Array:
        if key.__class__ is int and self.base.ndim == 2 and 0 <= key < self.base.size:
            return self.base[divmod(key, self.base.shape[1])]
        key = _only(key)
        if isinstance(key, _INTEGERS):
            return self.base[self._indices_of(key)]
        picked = self.base.ravel()[key]
        return picked.copy() if key is ... or isinstance(key, slice) else picked

    def __setitem__(self, key: Any, values: Any) -> None:
        key = _only(key)
        if isinstance(key, _INTEGERS):
            self.base[self._indices_of(key)] = values
        else:
            put(self.base, self._positions(key), values.copy() if isinstance(values, Flat) else values)

    def __eq__(self, other: object) -> Any:
        return self.base.ravel() == other

    def __ne__(self, other: object) -> Any:
        return self.base.ravel() != other

    def __lt__(self, other: ArrayLike) -> Array:
        return self.base.ravel() < other

    def __le__(self, other: ArrayLike) -> Array:
        return self.base.ravel() <= other

    def __gt__(self, other: ArrayLike) -> Array:
        return self.base.ravel() > other

    def __ge__(self, other: ArrayLike) -> Array:
        return self.base.ravel() >= other


def _only(key: Any) -> Any:
    if key is None or isinstance(key, bool) or (isinstance(key, tuple) and len(key) != 1):
        raise IndexError("flat: it takes one integer, slice or array")
    return key[0] if isinstance(key, tuple) else key


class Flags:
    """How an array lies in memory, by NumPy's names: `flags.c_contiguous`, or `flags["C_CONTIGUOUS"]`."""

    __slots__ = ("_array",)

    def __init__(self, array: Array) -> None:
        self._array = array

    c_contiguous = contiguous = property(lambda self: is_dense(self._array))
    f_contiguous = fortran = property(lambda self: is_dense(self._array.T))
    fnc = property(lambda self: self.f_contiguous and not self.c_contiguous)
    forc = property(lambda self: self.f_contiguous or self.c_contiguous)
    writeable = property(lambda self: self._array.writable)
    aligned = property(lambda self: True)

    def __getitem__(self, name: str) -> bool:
        short = {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable", "A": "aligned"}
        if not name.isupper() or (flag := getattr(self, short.get(name, name.lower()), None)) is None:
            raise KeyError(f"there is no flag {name!r}")
        return bool(flag)

    def __repr__(self) -> str:
        return "".join(
            f"  {name} : {self[name]}\n" for name in ("C_CONTIGUOUS", "F_CONTIGUOUS", "WRITEABLE", "ALIGNED")
        )
