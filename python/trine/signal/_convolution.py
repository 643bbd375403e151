"""Convolution and correlation."""

from typing import Any, Literal, TypeAlias

import numpy as np

from .. import _core
from .._core import Array
from .._typing import ArrayLike, Axes, DeviceLike
from ._arguments import aliases

Mode: TypeAlias = Literal["full", "same", "valid"]
Method: TypeAlias = Literal["auto", "direct", "fft"]

_BOUNDARIES = aliases(fill="pad", wrap="circular", symm="symmetric")


def convolve(in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", method: Method = "auto") -> Array:
    """The convolution of two arrays with the same number of axes.

    'auto' takes the quicker method, but never an FFT that would spread a NaN, overflow or round an integer.
    """
    return _core.convolve(in1, in2, mode, method)


def correlate(in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", method: Method = "auto") -> Array:
    """`convolve`, with the second array reversed and conjugated."""
    return _core.correlate(in1, in2, mode, method)


def correlation_lags(
    in1_len: int, in2_len: int, mode: Mode = "full", *, device: DeviceLike | None = None
) -> Array:
    """The lag of each element that `correlate` gives for 1-d arrays of these lengths."""
    return _core.correlation_lags(in1_len, in2_len, mode, device)


def fftconvolve(in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", axes: Axes = None) -> Array:
    """The convolution by FFT, in floating point. Along the axes that are not listed, the arrays broadcast."""
    return _core.fftconvolve(in1, in2, mode, axes)


def oaconvolve(in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", axes: Axes = None) -> Array:
    """The same as `fftconvolve`: both take a long axis in blocks if the other array is short along it."""
    return _core.oaconvolve(in1, in2, mode, axes)


def _edges(boundary: str, fillvalue: Any, operation: str) -> tuple[str, Any]:
    if np.size(fillvalue) != 1:
        raise ValueError(f"{operation}: fillvalue must be one number, not of shape {np.shape(fillvalue)}")
    return _BOUNDARIES.get(boundary, boundary), np.ravel(fillvalue)[0] if np.ndim(fillvalue) else fillvalue


def convolve2d(
    in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", boundary: str = "fill", fillvalue: ArrayLike = 0
) -> Array:
    """The convolution of two matrices, by direct sums. Beyond the first, `boundary` is fill, wrap or symm."""
    return _core.convolve2d(in1, in2, mode, *_edges(boundary, fillvalue, "convolve2d"))


def correlate2d(
    in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", boundary: str = "fill", fillvalue: ArrayLike = 0
) -> Array:
    """`convolve2d`, with the second matrix reversed and conjugated."""
    return _core.correlate2d(in1, in2, mode, *_edges(boundary, fillvalue, "correlate2d"))
