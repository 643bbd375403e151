"""Filters, convolution, resampling, spectra and peaks, as `scipy.signal` has them.

Coefficients and windows may be anywhere: in NumPy, or on any device.
"""

from ._convolution import (
    convolve,
    convolve2d,
    correlate,
    correlate2d,
    correlation_lags,
    fftconvolve,
    oaconvolve,
)
from ._design import butter, cheby1, firwin, freqz, freqz_sos, get_window, iirnotch
from ._filters import filtfilt, lfilter, lfilter_zi, sosfilt, sosfilt_zi, sosfiltfilt
from ._resampling import decimate, resample, resample_poly, upfirdn
from ._smoothing import medfilt, savgol_filter
from ._spectra import coherence, csd, istft, periodogram, spectrogram, stft, welch
from ._waveforms import chirp, detrend, find_peaks, hilbert

__all__ = [
    "butter",
    "cheby1",
    "chirp",
    "coherence",
    "convolve",
    "convolve2d",
    "correlate",
    "correlate2d",
    "correlation_lags",
    "csd",
    "decimate",
    "detrend",
    "fftconvolve",
    "filtfilt",
    "find_peaks",
    "firwin",
    "freqz",
    "freqz_sos",
    "get_window",
    "hilbert",
    "iirnotch",
    "istft",
    "lfilter",
    "lfilter_zi",
    "medfilt",
    "oaconvolve",
    "periodogram",
    "resample",
    "resample_poly",
    "savgol_filter",
    "sosfilt",
    "sosfilt_zi",
    "sosfiltfilt",
    "spectrogram",
    "stft",
    "upfirdn",
    "welch",
]
