"""`r_` and `c_`, whose subscripts are Python's own notation."""

from typing import Any

import numpy as np

from . import _core
from ._arguments import NUMBERS, first_device
from ._core import Array
from ._dtypes import result_type
from ._exchange import as_operand
from ._grids import mgrid

__all__ = ["c_", "r_"]


def _with_rank(x: Array, rank: int, start: int) -> Array:
    """Adds axes of extent 1 around the array's own, which begin at `start`; with -1, they come last."""
    added = rank - x.ndim
    if added <= 0:
        return x
    before = start + added + 1 if start < 0 else start
    if not 0 <= before <= added:
        raise ValueError(f"the axes of shape {x.shape} cannot begin at {start} of {rank}")
    return x.reshape((1,) * before + x.shape + (1,) * (added - before))


def _plain_pieces(items: tuple[Any, ...]) -> list[Array]:
    """Empty unless they are a vector of floats, and then more vectors or Python's real numbers."""
    first = items[0] if items else None
    if first.__class__ is not Array or first.dtype.kind != "f":
        return []
    pieces = []
    for item in items:
        if item.__class__ is Array and item.ndim == 1 and item.dtype is first.dtype:
            pieces.append(item)
        elif type(item) in (int, float):
            pieces.append(_core.full(1, float(item), first.dtype, first.device))
        else:
            return []
    return pieces


class _Joiner:
    """Joins arrays, numbers and the ranges that slices stand for, as `mgrid` reads them.

    A first item such as "0,2,-1" gives the axis, the least number of axes, and where a piece's own go.
    """

    def __init__(self, name: str, settings: tuple[int, int, int]) -> None:
        self._name = name
        self._settings = settings

    def __reduce__(self) -> str:
        return self._name

    def __getitem__(self, key: Any) -> Array:
        if key.__class__ is tuple and (plain := _plain_pieces(key)):
            return _core.concat(plain, 0) if self is r_ else _core.stack(plain, 1)
        items, settings = list(key) if isinstance(key, tuple) else [key], list(self._settings)
        if items and isinstance(items[0], str):
            if items[0] in ("r", "c"):
                raise TypeError(f"{self._name}: Trine has no matrix class; '0,2' gives two axes")
            given = [int(number) for number in items.pop(0).split(",")]
            settings[: len(given)] = given
        if any(isinstance(item, str) for item in items):
            raise ValueError(f"{self._name}: only the first item may be a string")
        axis, rank, start = settings
        device = first_device(*items)
        pieces = [
            item
            if item.__class__ in NUMBERS
            else as_operand(mgrid[item] if isinstance(item, slice) else item, device=device)
            for item in items
        ]
        dtype = result_type(*pieces) if pieces else np.float64
        return _core.concat(
            [_with_rank(as_operand(x, dtype, device=device), rank, start) for x in pieces], axis
        )


r_ = _Joiner("r_", (0, 1, -1))
c_ = _Joiner("c_", (-1, 2, 0))
