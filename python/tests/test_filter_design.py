import itertools

import numpy as np
import pytest
import scipy.signal
from oracle import assert_same, assert_small, assert_within, each, fetch

import trine as tr

# Of the size of the terms: some hundred roundings, ours and SciPy's, in a product of up to 24 roots.
COEFFICIENT_ERROR = 1e-13
# Of a gain of 1. A pole near the unit circle, here as near as 1e-3, magnifies its coefficients' rounding.
RESPONSE_ERROR = 1e-10

BANDS = [
    ("lowpass", 0.2),
    ("lowpass", 0.9),
    ("highpass", 0.05),
    ("highpass", 0.7),
    ("bandpass", [0.1, 0.3]),
    ("bandpass", [0.6, 0.61]),
    ("bandstop", [0.1, 0.3]),
    ("bandstop", [0.7, 0.8]),
]
# So wide that an odd order has two real poles, or so symmetric that poles tie for a place in the sections.
AWKWARD_BANDS = [(name, edges) for name in ("bandpass", "bandstop") for edges in ([0.02, 0.9], [0.25, 0.75])]
ORDERS = [1, 2, 3, 4, 5, 8, 11, 12]
WINDOWS = [
    "hamming",
    "hann",
    "blackman",
    "blackmanharris",
    "nuttall",
    "bartlett",
    "boxcar",
    ("kaiser", 8.6),
    3.0,
    "barthann",
    "bohman",
    "cosine",
    "exponential",
    "flattop",
    "lanczos",
    "parzen",
    "taylor",
    "triang",
    "tukey",
    ("chebwin", 60),
    ("dpss", 1.2),
    ("exponential", None, 3),
    ("gaussian", 4),
    ("general_gaussian", 1.5, 7),
    ("general_hamming", 0.7),
    ("taylor", 6, 45, False),
    ("tukey", 0),
    ("tukey", 0.3),
    ("tukey", 2),
    "hann_periodic",
    "ham_symmetric",
]


def assert_coefficients(got, want, note=""):
    __tracebackhide__ = True
    bound = COEFFICIENT_ERROR * np.abs(want).max(axis=-1, keepdims=True)
    assert_within(got, want, bound, "float64", note)


def assert_roots(got, want, note):
    """In any order."""
    left = list(fetch(got, want.shape, "complex128", note))
    for root in want:
        nearest = left.pop(np.argmin(np.abs(np.array(left) - root)))
        assert_small(abs(nearest - root), COEFFICIENT_ERROR * np.abs(want).max(), note)


@each("analog", [False, True])
@each("band", BANDS + AWKWARD_BANDS)
def test_polynomials_and_roots(band, analog):
    for order in ORDERS:
        design, note = (order, band[1], band[0], analog), f"order {order}"
        zeros, poles, gain = tr.signal.butter(*design, "zpk")
        want = scipy.signal.butter(*design, "zpk")
        assert_roots(zeros, want[0], note)
        assert_roots(poles, want[1], note)
        assert isinstance(gain, float)
        assert_small(abs(gain / want[2] - 1), COEFFICIENT_ERROR, note)
        # A coefficient is a sum of products of roots, which can cancel.
        sizes = gain * np.poly(-np.abs(want[0])), np.poly(-np.abs(want[1]))
        polynomials = tr.signal.butter(*design), scipy.signal.butter(*design)
        for got, theirs, size in zip(*polynomials, sizes, strict=True):
            assert_within(got, theirs, COEFFICIENT_ERROR * size, "float64", note)


@each("analog", [False, True])
@each("band", BANDS + AWKWARD_BANDS[::2])
def test_sections_are_paired_and_ordered_as_in_scipy(band, analog):
    for order in ORDERS:
        design = (order, band[1], band[0], analog, "sos")
        want = scipy.signal.butter(*design).reshape(-1, 3)
        assert_coefficients(tr.signal.butter(*design).reshape(-1, 3), want, f"order {order}")


@each("band", BANDS + AWKWARD_BANDS)
def test_the_gain_has_its_closed_form(band):
    name, cutoffs = band
    frequencies = np.concatenate([np.linspace(0.003, 0.997, 200), np.atleast_1d(cutoffs)])
    warped, edges = np.tan(np.pi / 2 * frequencies), np.tan(np.pi / 2 * np.array(cutoffs))
    ratio = (warped - edges.prod() / warped) / np.diff(edges) if edges.ndim else warped / edges
    for order in [*ORDERS, 20, 33]:
        sos = np.asarray(tr.signal.butter(order, cutoffs, name, output="sos"))
        gain = np.abs(scipy.signal.sosfreqz(sos, np.pi * frequencies)[1])
        want = 1 / np.hypot(1, ratio ** (order if name in ("lowpass", "bandpass") else -order))
        assert_small(np.abs(gain - want), RESPONSE_ERROR, f"order {order}")


def test_a_sample_rate_sets_the_units():
    for got, want in zip(
        tr.signal.butter(4, [0.5, 40], "band", fs=360),
        scipy.signal.butter(4, [0.5, 40], "band", fs=360),
        strict=True,
    ):
        assert_coefficients(got, want)
    assert_coefficients(tr.signal.firwin(31, 40, fs=360), scipy.signal.firwin(31, 40, fs=360))
    options = {"width": 20, "fs": 360}
    assert_coefficients(tr.signal.firwin(31, 40, **options), scipy.signal.firwin(31, 40, **options))


@each("name", ["l", "low", "lp", "h", "HIGH", "hp", "band", "bp", "pass", "bands", "bs", "stop"])
def test_short_names_of_bands(name):
    cutoffs = 0.2 if name[0] in "lhH" else [0.2, 0.3]
    assert_coefficients(tr.signal.butter(3, cutoffs, name)[0], scipy.signal.butter(3, cutoffs, name)[0])


def test_cutoffs_may_be_any_sequence():
    want = np.asarray(tr.signal.butter(2, [0.25, 0.5], "band", output="sos"))
    for cutoffs in [(0.25, 0.5), np.array([0.25, 0.5], "float32"), tr.asarray([0.25, 0.5])]:
        assert_same(tr.signal.butter(np.int64(2), cutoffs, "band", output="sos"), want)


def test_devices():
    for options, device in [({}, tr.zeros(1).device), ({"device": "serial"}, tr.Device("serial"))]:
        designs = [*tr.signal.butter(2, 0.2, **options), tr.signal.firwin(5, 0.2, **options)]
        assert [design.device for design in designs] == [device] * 3


@each("window", WINDOWS)
def test_windows(window):
    for taps in [1, 3, 4, 31, 64, 1001]:
        for scale in [True, False]:
            options = {"window": window, "scale": scale}
            want = scipy.signal.firwin(taps, 0.3, **options)
            assert_coefficients(tr.signal.firwin(taps, 0.3, **options), want, f"{taps} taps")


@each("window", [*WINDOWS, ("general cosine", [1, 0.5, 0.25])])
def test_get_window(window):
    for length, periodic in itertools.product([1, 3, 4, 31, 64], [True, False]):
        want = scipy.signal.get_window(window, length, periodic)
        assert_coefficients(tr.signal.get_window(window, length, periodic), want, f"{length} {periodic}")


def test_a_derived_window_reconstructs():
    window = np.asarray(tr.signal.get_window(("kbd", 4), 32, fftbins=False))
    assert_coefficients(tr.asarray(window[:16] ** 2 + window[16:] ** 2), np.ones(16))
    assert_coefficients(tr.asarray(window), scipy.signal.windows.kaiser_bessel_derived(32, 4))


@each("analog", [False, True])
@each("band", BANDS)
def test_chebyshev_filters(band, analog):
    for order, ripple in zip(ORDERS, itertools.cycle([0.05, 1, 3])):
        design, note = (order, ripple, band[1], band[0], analog), f"order {order}"
        want = scipy.signal.cheby1(*design, "sos").reshape(-1, 3)
        assert_coefficients(tr.signal.cheby1(*design, "sos").reshape(-1, 3), want, note)
        assert_roots(tr.signal.cheby1(*design, "zpk")[1], scipy.signal.cheby1(*design, "zpk")[1], note)


def test_a_notch():
    for got, want in zip(tr.signal.iirnotch(60, 30, 360), scipy.signal.iirnotch(60, 30, 360), strict=True):
        assert_coefficients(got, want)


@each(
    "options",
    [
        {},
        {"worN": 7, "whole": True},
        {"worN": 40, "include_nyquist": True, "fs": 360},
        {"worN": [0.1, 3, -1]},
        {"worN": 0},
    ],
)
def test_responses(options):
    taps, (b, a) = scipy.signal.firwin(101, 0.3), scipy.signal.butter(3, 0.3)
    for polynomials in [(b, a), (taps,), (taps * 1j, a), (np.stack([b, a], 1)[..., None], a)]:
        (w, h), want = tr.signal.freqz(*polynomials, **options), scipy.signal.freqz(*polynomials, **options)
        assert_within(w, want[0].real, COEFFICIENT_ERROR * np.abs(want[0]), "float64")
        assert_within(h, want[1], COEFFICIENT_ERROR, "complex128")
    sos = scipy.signal.butter(6, 0.3, output="sos")
    options = {name: value for name, value in options.items() if name != "include_nyquist"}
    want = scipy.signal.freqz_sos(sos, **options)[1]
    assert_within(tr.signal.freqz_sos(sos, **options)[1], want, COEFFICIENT_ERROR, "complex128")


@each("pass_zero", [True, False])
@each("cutoffs", [0.4, [0.2, 0.5], [0.1, 0.3, 0.7], [0.1, 0.2, 0.5, 0.9]])
def test_bands_pass_and_stop_in_turn(cutoffs, pass_zero):
    passes_the_top = pass_zero == (np.size(cutoffs) % 2 == 0)
    for taps in [51] if passes_the_top else [50, 51]:
        want = scipy.signal.firwin(taps, cutoffs, pass_zero=pass_zero)
        assert_coefficients(tr.signal.firwin(taps, cutoffs, pass_zero=pass_zero), want)


@each("band", BANDS[::2])
def test_named_bands_of_taps(band):
    name, cutoffs = band
    want = scipy.signal.firwin(41, cutoffs, pass_zero=name)
    assert_coefficients(tr.signal.firwin(41, cutoffs, pass_zero=name), want)


@each("width", [0.01, 0.08, 0.3])  # One for each part of Kaiser's rule.
def test_a_width_chooses_a_kaiser_window(width):
    assert_coefficients(tr.signal.firwin(51, 0.4, width=width), scipy.signal.firwin(51, 0.4, width=width))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("butter(0, 0.2)", "the order must be from 1 to 1000, not 0"),
        ("butter(-1, 0.2)", "the order must be from 1 to 1000, not -1"),
        ("butter(1001, 0.2)", "the order must be from 1 to 1000, not 1001"),
        ("butter(1000, 0.001)", "at order 1000, the gain .* does not fit in float64"),
        ("butter(2, 0)", "the cutoff 0 must lie strictly between 0 and 1"),
        ("butter(2, 1)", "the cutoff 1 must lie strictly between 0 and 1"),
        ("butter(2, nan)", "the cutoff nan must lie"),
        ("butter(2, 60, fs=100)", "the cutoff 60 must lie strictly between 0 and 50"),
        ("butter(2, -3, analog=True)", "the cutoff -3 must lie"),
        ("butter(2, [0.3, 0.2], 'band')", "the cutoffs must increase, but 0.2 follows 0.3"),
        ("butter(2, [0.2, 0.2], 'stop')", "the cutoffs must increase"),
        ("butter(2, 0.2, 'band')", "a bandpass or bandstop filter takes two cutoffs, not 1"),
        ("butter(2, [0.2, 0.3])", "a lowpass or highpass filter takes one cutoff, not 2"),
        ("butter(2, [[0.2, 0.3]], 'band')", r"the cutoffs must be a number or 1-d, not of shape \(1, 2\)"),
        ("butter(2, 0.2, 'notch')", "'notch' is not one of lowpass, highpass, bandpass, bandstop"),
        ("butter(2, 0.2, output='ss')", "'ss' is not one of ba, zpk, sos"),
        ("butter(2, 0.2, analog=True, fs=2)", "an analog filter has no sample rate"),
        ("butter(2, 0.2, fs=0)", "the sample rate cannot be 0"),
        ("cheby1(2, 0, 0.2)", "the ripple cannot be 0 decibels"),
        ("cheby1(0, 1, 0.2)", "the order must be from 1 to 1000, not 0"),
        ("iirnotch(200, 30, 360)", "the frequency 200 must lie between 0 and 180"),
        ("iirnotch(0.5, 0)", "the quality factor cannot be 0"),
        ("get_window('hann', 0)", "a window's length cannot be 0"),
        ("get_window(('tukey', 1, 2), 8)", "the number of this window's parameters must be at most 1, not 2"),
        ("get_window(('gaussian', nan), 8)", "parameter 0 of the window is not a number"),
        ("get_window(('kbd', 4), 8)", "a Kaiser-Bessel derived window must be symmetric"),
        ("get_window(('dpss', 4), 8)", "the half-bandwidth 4 must lie strictly between 0 and half of 8"),
        ("get_window(('taylor', 0), 8)", "Taylor's window takes 1 to 400 side lobes"),
        ("freqz([1], 1, -1)", "the number of frequencies cannot be -1"),
        ("freqz([])", "b and a must not be empty"),
        ("freqz_sos([[1, 0, 0, 2, 0, 0]])", r"sos\[0, 3\] must be 1"),
        ("firwin(0, 0.2)", r"the number of taps must be from 1 to \d+, not 0"),
        ("firwin(2**40, 0.2)", "the number of taps must be from 1 to"),
        ("firwin(5, [])", "there must be a cutoff"),
        ("firwin(5, 1.5)", "the cutoff 1.5 must lie strictly between 0 and 1"),
        ("firwin(5, [0.3, 0.2])", "the cutoffs must increase"),
        ("firwin(5, 0.2, fs=inf)", "the sample rate cannot be inf"),
        ("firwin(6, 0.2, pass_zero=False)", "to pass half the sample rate, .* must be odd, not 6"),
        ("firwin(5, 0.2, pass_zero='low')", "'low' is not one of lowpass, highpass"),
        ("firwin(5, 0.2, pass_zero='bandpass')", "a bandpass filter cannot have 1 cutoffs"),
        ("firwin(5, [0.2, 0.3], pass_zero='lowpass')", "a lowpass filter cannot have 2 cutoffs"),
        ("firwin(5, 0.2, window='round')", "'round' is not one of hamming, hann"),
        ("firwin(5, 0.2, window='kaiser')", "the number of this window's parameters must be 1, not 0"),
        ("firwin(5, 0.2, window=('hann', 2))", "the number of this window's parameters must be 0, not 1"),
        ("firwin(5, 0.2, window=('kaiser', 1000))", "a Kaiser window's beta of 1000 is over 700"),
        ("firwin(5, 0.2, width=0)", "the width cannot be 0"),
        ("firwin(2, 0.2, window='hann')", "this window leaves nothing of 2 taps"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=f"{call.partition('(')[0]}: {message}"):
        eval(call, {**vars(tr.signal), "nan": np.nan, "inf": np.inf})


def test_counts_are_integers():
    for design in (tr.signal.butter, tr.signal.firwin):
        with pytest.raises(TypeError, match="expected an integer, not float"):
            design(2.5, 0.2)
