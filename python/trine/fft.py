"""Discrete Fourier transforms of any length. Single precision stays single.

`n`, or `s` for several axes, is the length, which is reached by cutting or by padding with zeros. `norm` says
which direction is divided by it; with 'ortho', both are divided by its root.
"""

from collections.abc import Sequence
from typing import SupportsFloat, TypeAlias

import numpy as np

from . import _core
from ._core import Array
from ._cosine_transforms import dct, dctn, dst, idct, idctn, idst
from ._destinations import store
from ._typing import ArrayLike, Axes, DeviceLike, DTypeLike, Norm

__all__ = [
    "dct",
    "dctn",
    "dst",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "idct",
    "idctn",
    "idst",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "next_fast_len",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

Lengths: TypeAlias = Sequence[int] | None


def fft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Array | None = None
) -> Array:
    """The transform along one axis."""
    return store(_core.fft(x, n, axis, norm), out)


def ifft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Array | None = None
) -> Array:
    """The inverse of `fft`."""
    return store(_core.ifft(x, n, axis, norm), out)


def rfft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Array | None = None
) -> Array:
    """The `n // 2 + 1` terms of non-negative frequency, of real values."""
    return store(_core.rfft(x, n, axis, norm), out)


def irfft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Array | None = None
) -> Array:
    """The inverse of `rfft`. `n` is the length of the result; by default `2 * (terms - 1)`."""
    return store(_core.irfft(x, n, axis, norm), out)


def hfft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Array | None = None
) -> Array:
    """The real transform of a Hermitian signal, of which half is given."""
    return store(_core.hfft(x, n, axis, norm), out)


def ihfft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Array | None = None
) -> Array:
    """The inverse of `hfft`."""
    return store(_core.ihfft(x, n, axis, norm), out)


def fftn(
    x: ArrayLike, /, s: Lengths = None, axes: Axes = None, norm: Norm = "backward", out: Array | None = None
) -> Array:
    """The transform along several axes: by default all, or as many of the last as `s` has."""
    return store(_core.fftn(x, s, axes, norm), out)


def ifftn(
    x: ArrayLike, /, s: Lengths = None, axes: Axes = None, norm: Norm = "backward", out: Array | None = None
) -> Array:
    """The inverse of `fftn`."""
    return store(_core.ifftn(x, s, axes, norm), out)


def rfftn(
    x: ArrayLike, /, s: Lengths = None, axes: Axes = None, norm: Norm = "backward", out: Array | None = None
) -> Array:
    """`fftn` of real values, with the last of the axes halved."""
    return store(_core.rfftn(x, s, axes, norm), out)


def irfftn(
    x: ArrayLike, /, s: Lengths = None, axes: Axes = None, norm: Norm = "backward", out: Array | None = None
) -> Array:
    """The inverse of `rfftn`."""
    return store(_core.irfftn(x, s, axes, norm), out)


def fft2(
    x: ArrayLike,
    /,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """`fftn`, by default along the last two axes."""
    return fftn(x, s, axes, norm, out)


def ifft2(
    x: ArrayLike,
    /,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """`ifftn`, by default along the last two axes."""
    return ifftn(x, s, axes, norm, out)


def rfft2(
    x: ArrayLike,
    /,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """`rfftn`, by default along the last two axes."""
    return rfftn(x, s, axes, norm, out)


def irfft2(
    x: ArrayLike,
    /,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """`irfftn`, by default along the last two axes."""
    return irfftn(x, s, axes, norm, out)


def fftfreq(
    n: int, /, d: SupportsFloat = 1.0, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """The frequency of each term of `fft`, for samples `d` apart."""
    return _core.fftfreq(n, d, np.float64 if dtype is None else dtype, device)


def rfftfreq(
    n: int, /, d: SupportsFloat = 1.0, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """The frequency of each term of `rfft`, for samples `d` apart."""
    return _core.rfftfreq(n, d, np.float64 if dtype is None else dtype, device)


def fftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    """Moves frequency 0 to the middle."""
    return _core.fftshift(x, axes)


def ifftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    """Undoes `fftshift`."""
    return _core.ifftshift(x, axes)


def next_fast_len(target: int, real: bool = False) -> int:
    """The first length from `target` on that has no prime factor above 11, or for `real` above 5."""
    return _core.next_fast_len(target, real)[0]
