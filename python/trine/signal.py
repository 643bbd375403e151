"""Filters and convolution, with the names, arguments and results of `scipy.signal`.

Coefficients may be anywhere: in NumPy, or on any device. Filters compute in double precision, and run in
parallel along time as well as across channels.
"""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, overload

import numpy as np

from . import _core
from ._core import Array
from ._exchange import as_operand
from ._smoothing import medfilt as medfilt, savgol_filter as savgol_filter
from ._typing import ArrayLike, DeviceLike

__all__ = ["butter", "convolve", "correlate", "firwin", "lfilter", "sosfilt", "sosfilt_zi", "sosfiltfilt"]

Mode: TypeAlias = Literal["full", "same", "valid"]
Method: TypeAlias = Literal["auto", "direct", "fft"]

_BANDS = {
    alias: band
    for band, aliases in {
        "lowpass": ["l", "low", "lp"],
        "highpass": ["h", "high", "hp"],
        "bandpass": ["band", "bp", "pass"],
        "bandstop": ["bands", "bs", "stop"],
    }.items()
    for alias in aliases
}


def _cutoffs(given: ArrayLike, operation: str) -> Sequence[float]:
    values = np.atleast_1d(given)
    if values.ndim > 1:
        raise ValueError(f"{operation}: the cutoffs must be a number or 1-d, not of shape {values.shape}")
    return list(values.tolist())


def _coefficients(given: ArrayLike) -> Array:
    """They are read on the host, so they are not sent to a GPU."""
    return given if isinstance(given, Array) else as_operand(given, device="serial")


@overload
def butter(
    N: int,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    *,
    output: Literal["sos"],
    fs: float | None = ...,
    device: DeviceLike | None = ...,
) -> Array: ...
@overload
def butter(
    N: int,
    Wn: ArrayLike,
    btype: str = ...,
    analog: bool = ...,
    output: str = ...,
    fs: float | None = ...,
    *,
    device: DeviceLike | None = ...,
) -> Any: ...
def butter(
    N: int,
    Wn: ArrayLike,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: float | None = None,
    *,
    device: DeviceLike | None = None,
) -> Any:
    """A Butterworth filter of order `N`, as `(b, a)`, `(z, p, k)` or, best for filtering, `sos`.

    `Wn` is one cutoff, or two for a band, in the units of the sample rate `fs`. Without one, 1 is half of it.
    """
    if output not in ("ba", "zpk", "sos"):
        raise ValueError(f"butter: {output!r} is not one of ba, zpk, sos")
    band = str(btype).lower()
    sos, b, a, z, p, k = _core.butter(N, _cutoffs(Wn, "butter"), _BANDS.get(band, band), analog, fs, device)
    return sos if output == "sos" else (b, a) if output == "ba" else (z, p, float(k))


def firwin(
    numtaps: int,
    cutoff: ArrayLike,
    *,
    width: float | None = None,
    window: str | tuple[str] | tuple[str, float] | float = "hamming",
    pass_zero: bool | Literal["lowpass", "highpass", "bandpass", "bandstop"] = True,
    scale: bool = True,
    fs: float | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """The taps of a filter whose bands pass and stop in turn between the increasing cutoffs.

    `window` is hamming, hann, blackman, blackmanharris, nuttall, bartlett, boxcar or `("kaiser", beta)`. The
    `width` of a transition chooses a Kaiser window instead.
    """
    cutoffs = _cutoffs(cutoff, "firwin")
    if isinstance(pass_zero, str):
        if pass_zero not in _BANDS.values():
            raise ValueError(f"firwin: {pass_zero!r} is not one of lowpass, highpass, bandpass, bandstop")
        if pass_zero.startswith("band") != (len(cutoffs) > 1):
            raise ValueError(f"firwin: a {pass_zero} filter cannot have {len(cutoffs)} cutoffs")
        pass_zero = pass_zero in ("lowpass", "bandstop")
    if not isinstance(window, tuple):
        window = (window,) if isinstance(window, str) else ("kaiser", window)
    if len(window) not in (1, 2):
        raise ValueError(f"firwin: the window {window!r} is not a name, or a name and a beta")
    name, beta = window[0], (*window, None)[1]
    return _core.firwin(numtaps, cutoffs, width, name, beta, pass_zero, scale, fs, device)


@overload
def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int = ..., zi: None = ...) -> Array: ...
@overload
def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int = ..., *, zi: ArrayLike) -> tuple[Array, Array]: ...
@overload
def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int, zi: ArrayLike) -> tuple[Array, Array]: ...
def sosfilt(
    sos: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None
) -> Array | tuple[Array, ...]:
    """Filters by second-order sections. Given a first state `zi`, it also returns the last.

    A state has an axis for the sections, and then the shape of `x` with 2 along `axis`.
    """
    if zi is None:
        return _core.sosfilt(_coefficients(sos), as_operand(x), axis)
    samples, state = _core.as_arrays((x, zi))
    return _core.sosfilt_from(_coefficients(sos), samples, state, axis)


def sosfilt_zi(sos: ArrayLike, *, device: DeviceLike | None = None) -> Array:
    """The state after an endless input of 1. Scale it by the first sample to start without a transient."""
    return _core.sosfilt_zi(as_operand(sos, device=device))


def sosfiltfilt(
    sos: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    padtype: Literal["odd", "even", "constant"] | None = "odd",
    padlen: int | None = None,
) -> Array:
    """Filters forward and then backward, so that nothing is delayed."""
    return _core.sosfiltfilt(_coefficients(sos), as_operand(x), axis, padtype, padlen)


@overload
def lfilter(b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = ..., zi: None = ...) -> Array: ...
@overload
def lfilter(
    b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = ..., *, zi: ArrayLike
) -> tuple[Array, Array]: ...
@overload
def lfilter(b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int, zi: ArrayLike) -> tuple[Array, Array]: ...
def lfilter(
    b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None
) -> Array | tuple[Array, ...]:
    """Filters by a numerator and a denominator. Given a first state `zi`, it also returns the last.

    A state has the shape of `x`, with the filter's order along `axis`.
    """
    if zi is None:
        return _core.lfilter(_coefficients(b), _coefficients(a), as_operand(x), axis)
    samples, state = _core.as_arrays((x, zi))
    return _core.lfilter_from(_coefficients(b), _coefficients(a), samples, state, axis)


def convolve(in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", method: Method = "auto") -> Array:
    """The convolution of two arrays with the same number of axes.

    'auto' takes the quicker method, but never an FFT that would spread a NaN, overflow or round an integer.
    """
    return _core.convolve(in1, in2, mode, method)


def correlate(in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", method: Method = "auto") -> Array:
    """`convolve`, with the second array reversed and conjugated."""
    return _core.correlate(in1, in2, mode, method)
