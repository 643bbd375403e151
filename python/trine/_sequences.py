"""Sequences that follow a formula: tapering windows, and powers with evenly spaced exponents."""

from . import _core
from ._arguments import whole
from ._core import Array
from ._typing import ArrayLike, DeviceLike, DTypeLike

__all__ = ["bartlett", "blackman", "hamming", "hanning", "kaiser", "logspace"]


def bartlett(M: int, *, device: DeviceLike | None = None) -> Array:
    """A triangular window of `M` points, with zeros at its ends."""
    return _core.bartlett(whole(M), device)


def blackman(M: int, *, device: DeviceLike | None = None) -> Array:
    """A window of `M` points that is a constant plus two cosines."""
    return _core.blackman(whole(M), device)


def hamming(M: int, *, device: DeviceLike | None = None) -> Array:
    """A raised cosine of `M` points, with 0.08 at its ends."""
    return _core.hamming(whole(M), device)


def hanning(M: int, *, device: DeviceLike | None = None) -> Array:
    """A raised cosine of `M` points, with zeros at its ends."""
    return _core.hanning(whole(M), device)


def kaiser(M: int, beta: float, *, device: DeviceLike | None = None) -> Array:
    """A window of `M` points from the Bessel function `i0`. A larger `beta` makes it narrower."""
    return _core.kaiser(whole(M), beta, device)


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """`num` powers of the base, with evenly spaced exponents from `start` to `stop`."""
    result = _core.logspace(start, stop, num, endpoint, base, dtype, axis, device)
    return result if device is None else result.to_device(device)
