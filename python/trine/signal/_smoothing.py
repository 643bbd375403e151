"""The filters of `trine.signal` that rest on those of `trine.ndimage`."""

import warnings
from itertools import cycle

from .. import _core
from .._core import Array
from .._exchange import as_operand
from .._typing import ArrayLike
from ..ndimage._arguments import Integers, each


def medfilt(volume: ArrayLike, kernel_size: Integers | None = None) -> Array:
    """The median over a box whose sides are odd, by default 3. Zeros lie beyond the edges."""
    x, sides = as_operand(volume), each(3 if kernel_size is None else kernel_size)
    result = _core.medfilt(x, sides)
    if any(side > extent for side, extent in zip(cycle(sides), result.shape, strict=False)):
        warnings.warn("medfilt: kernel_size exceeds the volume, which is padded with zeros", stacklevel=2)
    return result


def savgol_filter(
    x: ArrayLike,
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    axis: int = -1,
    mode: str = "interp",
    cval: float = 0.0,
) -> Array:
    """The value, or a derivative, of the polynomial that best fits the window around each sample.

    In the mode 'interp', the polynomials of the first and the last whole window also give the ends.
    """
    modes = ("interp", "mirror", "constant", "nearest", "wrap")
    if mode not in modes:
        raise ValueError(f"savgol_filter: {mode!r} is not one of {', '.join(modes)}")
    border = None if mode == "interp" else mode
    return _core.savgol_filter(x, window_length, polyorder, deriv, delta, axis, border, cval)
