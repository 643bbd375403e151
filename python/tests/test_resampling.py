"""Changes of the sample rate, and the filters that run both ways."""

import itertools

import numpy as np
import scipy.signal
from oracle import LAYOUTS, assert_same, each, sample, whole
from real_data import ecg
from replaying import agrees, replays
from with_scipy import assert_refused, check_signal

import trine as tr

MODES = ["constant", "edge", "wrap", "symmetric", "reflect", "antisymmetric", "antireflect", "smooth", "line"]


def test_the_definition():
    x, taps = whole(200, "float64"), whole(13, "float64")
    for up, down in [(1, 1), (3, 1), (1, 4), (3, 2), (20, 7), (2, 300)]:
        spread = np.zeros((len(x) - 1) * up + 1)
        spread[::up] = x
        np.testing.assert_array_equal(tr.signal.upfirdn(taps, x, up, down), np.convolve(spread, taps)[::down])


@each("mode", MODES)
def test_borders(mode):
    # The second signal is shorter than the filter, so its borders repeat it.
    for length in [40, 3]:
        check_signal("upfirdn", sample(23, "float64"), sample(length, "float64"), 2, 3, mode=mode, cval=2)


def test_dtypes_layouts_and_axes():
    dtypes = [
        ("float32", "float32"),
        ("float32", "complex64"),
        ("complex128", "float64"),
        ("float64", "int16"),
    ]
    for (first, second), layout, axis in zip(dtypes, LAYOUTS[1:], [0, 1, -1, 0], strict=False):
        check_signal("upfirdn", sample(5, first), sample((30, 20, 25), second), 3, 2, axis, layout=layout)
    check_signal("resample_poly", np.ones((4, 0)), 3, 2)


def test_nan_stays_near():
    x = np.where(np.arange(100) == 50, np.nan, 1)
    assert_same(tr.isnan(tr.signal.upfirdn(np.ones(4), x, 2, 1)), np.isin(np.arange(202), range(100, 104)))


@each("padtype", ["constant", "line", "mean", "median", "minimum", "maximum"])
def test_rational_rates(padtype):
    for up, down in [(3, 2), (2, 6), (147, 160), (5, 5)]:
        check_signal("resample_poly", ecg(), up, down, padtype=padtype)
    check_signal("resample_poly", sample((3, 50), "float32"), 2, 1, 1, "hann", padtype)
    check_signal("resample_poly", ecg(), 2, 3, window=[1.0, 2, 3, 1], padtype=padtype)


@each("dtype", ["float64", "complex128", "float32", "int16"])
def test_by_fft(dtype):
    for length, num in itertools.product([1, 2, 7, 8], [1, 2, 3, 4, 7, 8, 13]):
        check_signal("resample", sample(length, dtype), num)
    x = sample((10, 3), np.result_type(dtype, "float64"))
    for window in ["hann", ("kaiser", 3), np.arange(10.0), lambda f: 1 - abs(f)]:
        check_signal("resample", x, 15, window=window)
    check_signal("resample", x, 6, np.arange(3) / 4 + 1, axis=1)


def test_a_spectrum_may_be_given():
    check_signal("resample", np.fft.fft(ecg()), 700, domain="freq")


@each("zero_phase", [True, False])
@each("ftype", ["iir", "fir", scipy.signal.dlti(*scipy.signal.butter(2, 0.3))])
def test_decimation(ftype, zero_phase):
    check_signal("decimate", ecg(), 3, ftype=ftype, zero_phase=zero_phase)
    check_signal(
        "decimate",
        sample((101, 2), "float32" if isinstance(ftype, str) else "float64"),
        2,
        4,
        ftype,
        0,
        zero_phase,
    )


@each("padtype", ["odd", "even", "constant", None])
def test_both_ways(padtype):
    for b, a in [
        scipy.signal.butter(3, 0.3),
        (scipy.signal.firwin(21, 0.3), [2.0]),
        ([1, 0.5j], [1, -0.5, 0.1]),
    ]:
        check_signal("filtfilt", b, a, ecg(), padtype=padtype)
        check_signal("filtfilt", b, a, sample((30, 3), "complex128"), 0, padtype, 7, layout="stepped")
        check_signal("lfilter_zi", b, a)


@each("irlen", [None, 60])
def test_gustafssons_method(irlen):
    b, a = scipy.signal.butter(3, 0.3)
    check_signal("filtfilt", b, a, ecg(), method="gust", irlen=irlen)
    check_signal("filtfilt", b, a, sample((2, 130, 3), "float64"), 1, method="gust", irlen=irlen)


def test_in_a_compiled_function():
    b, a = scipy.signal.butter(2, 0.3)

    def chain(x):
        x = tr.signal.resample_poly(tr.signal.filtfilt(b, a, x), 3, 2)
        x = tr.signal.fftconvolve(x, tr.signal.firwin(9, 0.4, window="tukey"), "same")
        return tr.signal.resample(tr.signal.decimate(x, 2), 100)

    with replays(1):
        agrees(chain, [(tr.asarray(sample(400, "float64", seed)),) for seed in range(2)])


def test_errors():
    for call, message in [
        ("upfirdn([], x)", "the taps must be 1-d and not empty"),
        ("upfirdn([1], x, 0)", "the factors must be from 1 to"),
        ("upfirdn([1], x, mode='mean')", "'mean' is not one of constant, edge"),
        ("upfirdn([1], x, axis=1)", "axis 1"),
        ("resample_poly(x, 2, -1)", "the factors must be from 1 to"),
        ("resample_poly(x, 2, 1, padtype='mean', cval=1)", "only the padtype constant takes a cval"),
        ("resample_poly(x, 2, 1, window=[[1]])", "the taps must be 1-d"),
        ("resample(x, 0)", "100 samples cannot become 0"),
        ("resample(x, 5, window=x[:9])", r"the window must have shape \(100,\), not \(9,\)"),
        ("resample(x, 5, x[:1])", "t must be 1-d with at least two times"),
        ("decimate(x, 0)", "the factors must be from 1 to"),
        ("decimate(x, 2, ftype='cic')", "'cic' is not one of iir, fir"),
        ("decimate(x[:20], 2)", "padlen must be from 0 to below the 20 samples"),
        ("filtfilt([1], [1, -1], x)", "section 0 has a pole at 1"),
        ("filtfilt([1], [1], x, method='wrap')", "'wrap' is not one of pad, gust"),
        ("filtfilt([1], [1], x, method='gust', irlen=0)", "irlen cannot be 0"),
        ("lfilter_zi([1], [0, 1])", r"cannot divide the coefficients by a\[0\]"),
    ]:
        assert_refused(tr.signal, call, message)
