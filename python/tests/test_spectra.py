"""Spectra and their inverse, trends, analytic signals and chirps."""

import numpy as np
import pytest
import scipy.signal
from oracle import LAYOUTS, each, sample
from real_data import ecg
from replaying import agrees, replays
from with_scipy import assert_like, assert_refused, check_signal

import trine as tr

SEGMENTS = [
    {},
    {"fs": 360, "nperseg": 65, "noverlap": 50, "nfft": 99},
    {"window": ("tukey", 0.4), "nperseg": 64, "noverlap": 0, "detrend": "linear"},
    {"window": np.arange(1.0, 33), "nperseg": 32, "nfft": 64, "detrend": False},
]


def test_a_sine_has_half_its_squared_amplitude():
    f, power = tr.signal.welch(3 * np.sin(2 * np.pi * 50 * np.arange(4000) / 400), 400, scaling="spectrum")
    assert float(f[power.argmax()]) == 50
    assert float(power.max()) == pytest.approx(4.5, rel=1e-13)


@each("options", SEGMENTS)
def test_segments(options):
    x, y = ecg(), sample(1024, "float64")
    for name in ["welch", "spectrogram", "stft"]:
        check_signal(name, x, **options)
        check_signal(name, x + 1j * y, **options, return_onesided=False, scaling="spectrum")
    check_signal("welch", x, **options, average="median")
    check_signal("csd", x, y[:900], **options)
    check_signal("csd", x, y, **options, average="median")
    # Coherence is a ratio, so it needs power at every frequency.
    check_signal("coherence", y + sample(1024, "float64", 1), y[:900], **options)


@each("name", ["periodogram", "welch", "spectrogram", "stft"])
def test_dtypes_layouts_and_axes(name):
    options = {} if name == "periodogram" else {"nperseg": 8}
    for dtype, layout, axis in zip(
        ["float32", "int16", "int64", "float64"], LAYOUTS[1:], [0, 1, -1, -2], strict=False
    ):
        check_signal(name, sample((20, 21, 22), dtype), axis=axis, layout=layout, **options)
    assert {part.shape for part in getattr(tr.signal, name)(np.ones((3, 0)))} == {(3, 0)}


def test_other_axes_broadcast():
    check_signal("csd", sample((40, 3, 1), "float32"), sample((40, 1, 2), "float32"), nperseg=8, axis=0)
    x = ecg()
    assert_like(tr.signal.csd(x, x), scipy.signal.welch(x))


@each("nfft", [None, 500, 1025])
def test_a_periodogram_cuts_or_pads(nfft):
    check_signal("periodogram", ecg(), 360, "hann", nfft)


@each("mode", ["complex", "magnitude", "angle", "phase"])
def test_modes(mode):
    # Real samples would give angles of pi, whose sign rounding decides.
    check_signal(
        "spectrogram", sample(600, "complex128"), nperseg=16, mode=mode, detrend=False, return_onesided=False
    )


@each("name", ["welch", "spectrogram"])
def test_a_function_detrends_what_scipy_would_give_it(name):
    check_signal(name, ecg(), detrend=lambda segments: segments - segments.max())
    with pytest.raises(ZeroDivisionError):
        getattr(tr.signal, name)(ecg(), detrend=lambda _: 1 // 0)


@each("boundary", ["zeros", "even", "odd", "constant"])
def test_a_transform_is_inverted(boundary):
    for dtype, options in [
        ("float64", {"nperseg": 33, "noverlap": 20}),
        ("complex64", {"nperseg": 16, "scaling": "psd"}),
    ]:
        x, onesided = sample((2, 150), dtype), dtype == "float64"
        check_signal("stft", x, return_onesided=onesided, boundary=boundary, **options)
        terms = tr.signal.stft(x, return_onesided=onesided, boundary=boundary, **options)[2]
        t, back = tr.signal.istft(terms, input_onesided=onesided, **options)
        assert_like(back[:, :150], x)
        assert_like(t, np.arange(back.shape[1], dtype="float64"))


def test_the_inverse_of_any_values():
    terms = sample((12, 3, 9), "complex128")
    check_signal("istft", terms[:, 0].T, 360, "hamming", 12, 5, 16, boundary=False)
    check_signal("istft", terms, time_axis=0, freq_axis=2)


def test_warnings():
    with pytest.warns(UserWarning, match="nperseg=256 is more than the signal's 100 samples"):
        assert tr.signal.welch(ecg(100))[1].shape == (51,)
    with pytest.warns(UserWarning, match="the signal is complex"):
        assert tr.signal.stft(ecg() * 1j)[0].shape == (256,)
    with pytest.warns(UserWarning, match="NOLA fails"):
        tr.signal.istft(np.ones((9, 50)), noverlap=0)


@each("dtype", ["float64", "float32", "complex128", "int16"])
def test_trends(dtype):
    x = sample((30, 20), dtype)
    for options in [{}, {"type": "constant"}, {"axis": 0, "bp": [20, 7, 8]}]:
        check_signal("detrend", x, **options, layout="transposed")


def test_a_line_far_from_zero_is_removed():
    assert np.abs(np.asarray(tr.signal.detrend(2.0**30 + np.arange(100_001)))).max() <= np.spacing(2.0**30)


@each("dtype", ["float64", "float32", "int16"])
def test_analytic_signals(dtype):
    for length, axis in [(None, -1), (None, 0), (1, 0), (5, 1), (20, 0)]:
        check_signal("hilbert", sample((8, 9), dtype), length, axis)


@each("method", ["linear", "quadratic", "logarithmic", "hyperbolic"])
def test_chirps(method):
    t = np.linspace(0, 1, 50)
    check_signal("chirp", t, 1, 2, 3, method, 30)
    check_signal("chirp", t, 3, 2, 1, method, vertex_zero=False, complex=True)
    check_signal("chirp", t, 2, 2, 2, method)


def test_in_a_compiled_function():
    def chain(x):
        x = tr.signal.istft(tr.signal.stft(tr.signal.detrend(x), nperseg=32)[2])[1]
        return tr.signal.welch(abs(tr.signal.hilbert(x)), nperseg=64), tr.signal.spectrogram(x, nperseg=16)

    with replays(1):
        agrees(chain, [(tr.asarray(sample(400, "float64", seed)),) for seed in range(2)])


def test_errors():
    for call, message in [
        ("welch(x, nperseg=0)", "nperseg must be positive, not 0"),
        ("welch(x, nperseg=8, noverlap=8)", "noverlap must be below nperseg"),
        ("welch(x, nperseg=8, nfft=7)", "nfft must be at least nperseg"),
        ("welch(x, fs=0)", "the sample rate cannot be 0"),
        ("welch(x, axis=1)", "axis 1"),
        ("welch(x, average='mode')", "'mode' is not one of mean, median"),
        ("welch(x, detrend=lambda s: s[1:])", "detrend must keep the shape"),
        ("welch(x[:9], window=x)", "the window has 100 samples, but the signal only 9"),
        ("csd(x.reshape(2, 50), x.reshape(4, 25))", "shapes"),
        ("coherence(x, x[:5], nperseg=8)", "a signal of 5 samples is shorter than nperseg"),
        ("periodogram(x, window=x[:9])", r"the window must have shape \(100,\)"),
        ("spectrogram(x, mode='power')", "'power' is not one of psd"),
        ("stft(x, scaling='density')", "'density' is not one of spectrum, psd"),
        ("stft(x, boundary='wrap')", "'wrap' is not one of zeros"),
        ("istft(x)", "shape .* lacks an axis"),
        ("istft(x.reshape(10, 10), time_axis=0)", ".*axis"),
        ("detrend(x, bp=101)", "the break points .* must be from 0 to 100"),
        ("detrend(x, type='cubic')", "'cubic' is not one of"),
        ("hilbert(x * 1j)", "x must be real"),
        ("hilbert(x, 0)", "the length cannot be 0"),
        ("chirp(x, -1, 1, 1, 'log')", "in a logarithmic sweep, f0 and f1 must have one sign"),
        ("chirp(x, 0, 1, 1, 'hyp')", "in a hyperbolic sweep"),
        ("chirp(x, 1, 0, 2)", "t1 cannot be 0"),
    ]:
        assert_refused(tr.signal, call, message)
