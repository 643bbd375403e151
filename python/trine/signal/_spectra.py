"""Spectra from the transforms of a signal's segments.

Segments have `nperseg` samples and share `noverlap`. Each loses the trend `detrend`, is tapered by `window`,
which is as for `get_window` or else its values, and is brought to the length `nfft` by zeros.
"""

import warnings
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from .. import _core
from .._arguments import whole
from .._core import Array
from .._exchange import as_operand
from .._typing import ArrayLike
from ._arguments import TRENDS, Window, one_of, window_or_values

Taper: TypeAlias = Window | ArrayLike
Detrend: TypeAlias = str | Literal[False] | Callable[[Array], ArrayLike]
Scaling: TypeAlias = Literal["density", "spectrum"]
Average: TypeAlias = Literal["mean", "median"]
Count: TypeAlias = int | None


def _options(
    fs: float,
    window: Taper,
    counts: tuple[Count, ...],
    detrend: Detrend,
    onesided: bool,
    scaling: str,
    axis: int,
) -> tuple[Any, ...]:
    """The members of C++'s `SpectralOptions`. The counts are nperseg, noverlap and nfft."""
    trend = TRENDS.get(detrend, detrend) if isinstance(detrend, str) else detrend or "none"
    return fs, window_or_values(window), *map(whole, counts), trend, onesided, scaling, axis


def _warn_if_short(signals: tuple[Array, ...], window: Taper, nperseg: Count, axis: int) -> None:
    """Call it once the extension has accepted the arguments."""
    if isinstance(window, str | tuple) and all(x.size for x in signals):
        length, wanted = max(x.shape[axis] for x in signals), nperseg or 256
        if wanted > length:
            message = f"nperseg={wanted} is more than the signal's {length} samples, so that is used instead"
            warnings.warn(message, stacklevel=3)


def _warn_if_complex(x: Array, onesided: bool) -> None:
    if onesided and x.dtype.kind == "c":
        warnings.warn("the signal is complex, so both sides of its spectrum are returned", stacklevel=3)


def _scaling_of(word: str, operation: str) -> str:
    return "density" if one_of(word, ("spectrum", "psd"), operation) == "psd" else word


def periodogram(
    x: ArrayLike,
    fs: float = 1.0,
    window: Taper | None = "boxcar",
    nfft: Count = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
) -> tuple[Array, ...]:
    """The frequencies, and the power spectrum of the whole signal. A shorter `nfft` cuts the signal."""
    taper = "boxcar" if window is None else window
    return _core.periodogram(
        x, _options(fs, taper, (None, None, nfft), detrend, return_onesided, scaling, axis)
    )


def welch(
    x: ArrayLike,
    fs: float = 1.0,
    window: Taper = "hann_periodic",
    nperseg: Count = None,
    noverlap: Count = None,
    nfft: Count = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    average: Average = "mean",
) -> tuple[Array, ...]:
    """The frequencies, and the average power spectrum of segments. By default they overlap by half."""
    x = as_operand(x)
    options = _options(fs, window, (nperseg, noverlap, nfft), detrend, return_onesided, scaling, axis)
    results = _core.welch(x, options, average)
    _warn_if_short((x,), window, nperseg, axis)
    return results


def csd(
    x: ArrayLike,
    y: ArrayLike,
    fs: float = 1.0,
    window: Taper = "hann_periodic",
    nperseg: Count = None,
    noverlap: Count = None,
    nfft: Count = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    average: Average = "mean",
) -> tuple[Array, ...]:
    """As `welch`, the average of `conj(X) * Y`. It is real if `y` is `x` itself."""
    first, second = _core.as_arrays((x, y))
    options = _options(fs, window, (nperseg, noverlap, nfft), detrend, return_onesided, scaling, axis)
    results = _core.welch(first, options, average) if y is x else _core.csd(first, second, options, average)
    _warn_if_short((first, second), window, nperseg, axis)
    return results


def coherence(
    x: ArrayLike,
    y: ArrayLike,
    fs: float = 1.0,
    window: Taper = "hann_periodic",
    nperseg: Count = None,
    noverlap: Count = None,
    nfft: Count = None,
    detrend: Detrend = "constant",
    axis: int = -1,
) -> tuple[Array, ...]:
    """The frequencies, and at each the share of one signal's power that the other explains."""
    signals = _core.as_arrays((x, y))
    options = _options(fs, window, (nperseg, noverlap, nfft), detrend, True, "density", axis)
    results = _core.coherence(signals[0], signals[1], options)
    _warn_if_short(signals, window, nperseg, axis)
    return results


def spectrogram(
    x: ArrayLike,
    fs: float = 1.0,
    window: Taper = ("tukey_periodic", 0.25),
    nperseg: Count = None,
    noverlap: Count = None,
    nfft: Count = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    mode: Literal["psd", "complex", "magnitude", "angle", "phase"] = "psd",
) -> tuple[Array, ...]:
    """The frequencies, the times, and the spectrum of each segment. By default they overlap by an eighth."""
    x = as_operand(x)
    options = _options(fs, window, (nperseg, noverlap, nfft), detrend, return_onesided, scaling, axis)
    results = _core.spectrogram(x, options, mode)
    _warn_if_short((x,), window, nperseg, axis)
    _warn_if_complex(x, return_onesided)
    return results


def stft(
    x: ArrayLike,
    fs: float = 1.0,
    window: Taper = "hann_periodic",
    nperseg: Count = 256,
    noverlap: Count = None,
    nfft: Count = None,
    detrend: Detrend = False,
    return_onesided: bool = True,
    boundary: Literal["zeros", "even", "odd", "constant"] | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: Literal["spectrum", "psd"] = "spectrum",
) -> tuple[Array, ...]:
    """The frequencies, the times, and the transform of each segment.

    `boundary` extends the ends, so that the first segment is centred on the first sample. With `padded`,
    zeros fill up the last.
    """
    x = as_operand(x)
    counts = nperseg, noverlap, nfft
    options = _options(fs, window, counts, detrend, return_onesided, _scaling_of(scaling, "stft"), axis)
    results = _core.stft(x, options, boundary, padded)
    _warn_if_short((x,), window, nperseg, axis)
    _warn_if_complex(x, return_onesided)
    return results


def istft(
    Zxx: ArrayLike,
    fs: float = 1.0,
    window: Taper = "hann_periodic",
    nperseg: Count = None,
    noverlap: Count = None,
    nfft: Count = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: Literal["spectrum", "psd"] = "spectrum",
) -> tuple[Array, Array]:
    """The times, and the signal whose `stft` is nearest to `Zxx`."""
    t, x, is_complete = _core.istft(
        Zxx,
        fs,
        window_or_values(window),
        whole(nperseg),
        whole(noverlap),
        whole(nfft),
        input_onesided,
        boundary,
        time_axis,
        freq_axis,
        _scaling_of(scaling, "istft"),
    )
    if not is_complete:
        warnings.warn("NOLA fails: all the windows vanish at some samples, which are lost", stacklevel=2)
    return t, x
