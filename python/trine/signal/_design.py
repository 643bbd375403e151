"""Windows, the design of filters, and their responses."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, overload

import numpy as np

from .. import _core
from .._core import Array
from .._typing import ArrayLike, DeviceLike
from ._arguments import Window, aliases, named_window, one_of

_BANDS = aliases(lowpass="l low lp", highpass="h high hp", bandpass="band bp pass", bandstop="bands bs stop")


def _cutoffs(given: ArrayLike, operation: str) -> Sequence[float]:
    values = np.atleast_1d(given)
    if values.ndim > 1:
        raise ValueError(f"{operation}: the cutoffs must be a number or 1-d, not of shape {values.shape}")
    return list(values.tolist())


def _band(btype: str) -> str:
    band = str(btype).lower()
    return _BANDS.get(band, band)


def _in_form(forms: Sequence[Array], output: str, operation: str) -> Any:
    sos, b, a, z, p, k = forms
    if one_of(output, ("ba", "zpk", "sos"), operation) == "zpk":
        return z, p, float(k)
    return sos if output == "sos" else (b, a)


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
    return _in_form(
        _core.butter(N, _cutoffs(Wn, "butter"), _band(btype), analog, fs, device), output, "butter"
    )


def cheby1(
    N: int,
    rp: float,
    Wn: ArrayLike,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: float | None = None,
    *,
    device: DeviceLike | None = None,
) -> Any:
    """As `butter`, but steeper, at the cost of a ripple of `rp` decibels in the band that passes."""
    forms = _core.cheby1(N, rp, _cutoffs(Wn, "cheby1"), _band(btype), analog, fs, device)
    return _in_form(forms, output, "cheby1")


def iirnotch(w0: float, Q: float, fs: float = 2.0, *, device: DeviceLike | None = None) -> tuple[Array, ...]:
    """The `(b, a)` of a filter that stops the frequency `w0`, with a bandwidth of `w0 / Q`."""
    return _core.iirnotch(w0, Q, fs, device)


def get_window(window: Window, Nx: int, fftbins: bool = True, *, device: DeviceLike | None = None) -> Array:
    """A window: a name, a tuple of a name and its parameters, or the beta of Kaiser's.

    With `fftbins` it is periodic, as spectra need; otherwise symmetric, as filters do. A name that ends in
    '_periodic' or '_symmetric' decides that for itself.
    """
    return _core.get_window(named_window(window), Nx, fftbins, device)


def firwin(
    numtaps: int,
    cutoff: ArrayLike,
    *,
    width: float | None = None,
    window: Window = "hamming",
    pass_zero: bool | Literal["lowpass", "highpass", "bandpass", "bandstop"] = True,
    scale: bool = True,
    fs: float | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """The taps of a filter whose bands pass and stop in turn between the increasing cutoffs.

    `window` is any that `get_window` takes. The `width` of a transition chooses a Kaiser window instead.
    """
    cutoffs = _cutoffs(cutoff, "firwin")
    if isinstance(pass_zero, str):
        one_of(pass_zero, ("lowpass", "highpass", "bandpass", "bandstop"), "firwin")
        if pass_zero.startswith("band") != (len(cutoffs) > 1):
            raise ValueError(f"firwin: a {pass_zero} filter cannot have {len(cutoffs)} cutoffs")
        pass_zero = pass_zero in ("lowpass", "bandstop")
    return _core.firwin(numtaps, cutoffs, width, named_window(window), pass_zero, scale, fs, device)


def _frequencies(given: Any) -> tuple[int, ArrayLike | None]:
    """A count, or else the frequencies themselves."""
    if given is None:
        return 512, None
    if isinstance(given, complex) and given.imag == 0:
        return 0, given.real
    is_count = np.ndim(given) == 0 and np.issubdtype(getattr(given, "dtype", type(given)), np.integer)
    return (given, None) if is_count else (0, given)


def freqz(
    b: ArrayLike,
    a: ArrayLike = 1,
    worN: int | ArrayLike | None = 512,
    whole: bool = False,
    plot: Callable[[Array, Array], object] | None = None,
    fs: float = 2 * math.pi,
    include_nyquist: bool = False,
) -> tuple[Array, ...]:
    """The frequencies, and the filter's complex gain at each.

    `worN` lists them, or counts even steps up to half the sample rate, or with `whole` to all of it.
    """
    w, h = _core.freqz(b, a, *_frequencies(worN), whole, fs, include_nyquist)
    if plot is not None:
        plot(w, h)
    return w, h


def freqz_sos(
    sos: ArrayLike, worN: int | ArrayLike | None = 512, whole: bool = False, fs: float = 2 * math.pi
) -> tuple[Array, ...]:
    """`freqz` of second-order sections."""
    return _core.freqz_sos(sos, *_frequencies(worN), whole, fs)
