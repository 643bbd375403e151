import itertools

import numpy as np
import pytest
import scipy.signal
from oracle import (
    assert_same,
    assert_within,
    double,
    each,
    fft_error,
    pairs,
    quietly,
    roundings,
    sample,
    whole,
)
from real_data import ecg, photographs
from with_scipy import check_signal

import trine as tr

NAMES = ["convolve", "correlate"]
MODES = ["full", "same", "valid"]
METHODS = ["direct", "fft", "auto"]

# Two transforms forward and one back, each with `fft_error` of the product of the inputs' norms.
TRANSFORMS = 3
# Of the sum of the terms' sizes, in the result's dtype: one for each product, and one for the total. The sums
# on both sides add one in double precision for each term.
DIRECT_ROUNDINGS = 2


def check_convolution(name, x, taps, mode="full", method="auto", arrays=None, note=""):
    __tracebackhide__ = True
    dtype = np.result_type(x, taps)
    theirs = getattr(scipy.signal, name)
    with quietly():
        want = theirs(double(x), double(taps), mode, "direct")
        sizes = theirs(np.abs(double(x)), np.abs(double(taps)), mode, "direct")
        bound = roundings(sizes, dtype, DIRECT_ROUNDINGS) + roundings(
            sizes, "float64", min(x.size, taps.size)
        )
        norms = np.linalg.norm(double(x)) * np.linalg.norm(double(taps))
    if method != "direct" and norms < np.finfo(dtype).max:
        bound = np.maximum(bound, TRANSFORMS * fft_error(np.prod(np.add(x.shape, taps.shape)), dtype) * norms)
    got = getattr(tr.signal, name)(*(arrays or (x, taps)), mode, method)
    assert_within(got, want, bound, dtype, f"{name} {mode} {method} of {note or x.shape} and {taps.shape}")


def test_closed_forms():
    assert_same(tr.signal.convolve([1, 2, 3], [0, 1, 0.5]), np.array([0, 1, 2.5, 4, 1.5]))
    assert_same(tr.signal.correlate([1, 2, 3], [0, 1, 0.5]), np.array([0.5, 2, 3.5, 3, 0]))
    assert_same(tr.signal.convolve(2, 3), 6)


@each("method", METHODS)
def test_an_electrocardiogram(method):
    check_convolution("convolve", ecg(20_001), scipy.signal.firwin(301, 40, fs=360), "same", method)
    beat = ecg()[170:220] - ecg()[170:220].mean()
    check_convolution("correlate", ecg(), beat, "valid", method)


@each("method", METHODS)
def test_a_photograph(method):
    grey = photographs()[0, :120, :161, 1].astype("float64")
    bell = scipy.signal.windows.gaussian(7, 1.5)
    check_convolution("convolve", grey, np.outer(bell, bell), "same", method)
    check_convolution("correlate", grey, grey[50:58, 70:79], "valid", method)


@each("method", ["direct", "fft"])
@each("mode", MODES)
@each("name", NAMES)
def test_lengths(name, mode, method):
    # Either may be the longer, and 'same' is centred differently for odd and even lengths.
    for first, second in [*itertools.product([1, 2, 5, 8], repeat=2), (97, 31), (30, 101)]:
        check_convolution(name, sample(first, "float64"), sample(second, "float64", 1), mode, method)


@each("method", ["direct", "fft"])
@each("mode", MODES)
@each("name", NAMES)
def test_several_axes(name, mode, method):
    shapes = [((9, 8), (4, 3)), ((4, 3), (9, 8)), ((9, 8), (1, 4)), ((9, 8), (9, 1)), ((5, 6, 7), (2, 3, 4))]
    if mode != "valid":
        shapes += [((3, 8), (6, 2)), ((1, 6), (5, 1)), ((1, 6), (4, 3))]
    for first, second in shapes:
        check_convolution(name, sample(first, "float64"), sample(second, "float64", 1), mode, method)


@each("method", ["direct", "fft"])
def test_layouts(method):
    firsts, seconds = list(pairs(sample((9, 8), "float64"))), list(pairs(sample((3, 4), "float64")))
    for (x, a, note), (taps, b, _) in zip(firsts, seconds[1:] + seconds[:1], strict=True):
        for name, mode in zip(NAMES, ["full", "valid"], strict=True):
            check_convolution(name, x, taps, mode, method, (a, b), note)
        assert_same((a, b), (x, taps), f"the inputs after {note}")


@each("method", ["direct", "fft"])
@each(
    "dtypes",
    [("float32", "float32"), ("int16", "float64"), ("complex128", "complex128"), ("float64", "complex128")],
)
def test_dtypes(dtypes, method):
    for name, lengths in itertools.product(NAMES, [(97, 31), (31, 97)]):
        check_convolution(name, *map(sample, lengths, dtypes), "full", method)


@each("method", METHODS)
def test_integers_are_exact(method):
    x, taps = whole(3001, "int64", limit=10_000), whole(501, "int64", limit=10_000)
    assert_same(tr.signal.convolve(x, taps, method=method), np.convolve(x, taps))
    assert_same(tr.signal.correlate(x, taps, "valid", method), np.correlate(x, taps))


@each("method", ["direct", "fft"])
def test_narrow_integers_wrap_around(method):
    x, taps = sample(97, "uint8"), sample(31, "uint8")
    assert_same(tr.signal.convolve(x, taps, method=method), np.convolve(x, taps))


# These are long enough that an FFT would be quicker. A GPU needs more for that.
LONG, MANY = (6001, 601) if str(tr.zeros(1).device) in ("serial", "openmp") else (30_001, 5001)


def test_auto_does_not_round_large_integers():
    x, taps = whole(LONG, "int64", limit=2**28), whole(MANY, "int64", limit=2**24)
    assert_same(tr.signal.convolve(x, taps, "valid"), np.convolve(x, taps, "valid"))


def test_auto_does_not_spread_nan():
    x = sample(LONG, "float64")
    x[[3, -7]] = np.nan, np.inf
    check_convolution("convolve", x, sample(MANY, "float64"), "valid")


def test_auto_does_not_overflow():
    # The results fit in float32, but the product of the two sums, which an FFT forms, does not.
    x, taps = np.full(LONG, 2.0**60, "float32"), np.full(MANY, 2.0**53, "float32")
    assert_same(tr.signal.convolve(x, taps, "valid"), np.full(LONG - MANY + 1, MANY * 2.0**113, "float32"))


def test_auto_with_long_inputs():
    check_convolution("correlate", sample(LONG, "float64"), sample(MANY, "float64"), "same")


@each("special", [np.nan, np.inf])
def test_a_special_tap_does_not_meet_the_padding(special):
    x = np.arange(1.0, 9)
    for place in range(3):
        taps = np.where(np.arange(3) == place, special, 1)
        assert_same(tr.signal.convolve(x, taps), np.convolve(x, taps))


def test_the_direct_method_stores_no_products():
    x, taps = tr.asarray(sample(5000, "float64")), tr.asarray(sample(500, "float64"))
    tr.reset_peak_bytes()
    before = tr.stats()["bytes_in_use"]
    np.asarray(tr.signal.convolve(x, taps, method="direct"))
    assert tr.stats()["peak_bytes"] - before < x.nbytes * taps.size // 10


@each("name", NAMES)
def test_errors(name):
    function = getattr(tr.signal, name)
    for first, second in [((3,), (2, 2)), ((0,), (3,)), ((3, 3), (2, 0))]:
        with pytest.raises(
            tr.ShapeError, match=f"{name}: shapes .* the same number of axes, and not be empty"
        ):
            function(np.ones(first), np.ones(second))
    with pytest.raises(tr.ShapeError, match=r"one of shapes \(2, 5\) and \(3, 4\) must contain the other"):
        function(np.ones((2, 5)), np.ones((3, 4)), "valid")
    with pytest.raises(ValueError, match=f"{name}: 'circular' is not one of full, same, valid"):
        function([1], [1], "circular")
    with pytest.raises(ValueError, match=f"{name}: 'quick' is not one of auto, direct, fft"):
        function([1], [1], method="quick")
    with pytest.raises(ValueError, match=f"{name}: these integers are too large for an FFT to give exactly"):
        function(np.full(3, 2**40), np.full(3, 2**20), method="fft")


@each("mode", MODES)
@each("name", ["fftconvolve", "oaconvolve"])
def test_convolution_by_fft(name, mode):
    # From the third on, one axis or both are long enough to be cut into blocks.
    shapes = [
        (9, 4),
        (4, 9),
        (1501, 12),
        (12, 1501),
        ((600, 7), (4, 3)),
        ((3, 700), (1, 6)),
        ((530, 540), (3, 2)),
    ]
    for first, second in shapes[: 3 if name == "oaconvolve" else None]:
        check_signal(name, sample(first, "float64"), sample(second, "float64", 1), mode)
    for second, axes in [((3, 5), 1), ((1, 5), -1), ((2, 700), 0)]:
        check_signal(name, sample((3, 700), "complex64"), sample(second, "float32"), mode, axes)
    check_signal(name, whole(20, "int16"), whole(5, "int16"), mode)
    check_signal(name, np.ones(0), np.ones(3), mode)


@each("boundary", ["fill", "wrap", "symm"])
@each("mode", MODES)
@each("name", ["convolve2d", "correlate2d"])
def test_matrices(name, mode, boundary):
    for first, second, dtype in [
        ((7, 6), (3, 4), "float64"),
        ((7, 6), (4, 1), "complex64"),
        ((2, 3), (7, 8), "int32"),
    ]:
        check_signal(name, whole(first, dtype), whole(second, dtype, 1), mode, boundary, 2)


@each("boundary", ["fill", "wrap", "symm"])
@each("name", ["convolve2d", "correlate2d"])
def test_a_nan_spreads_through_taps_that_are_zero(name, boundary):
    for first, second in [((9, 8), (3, 3)), ((9, 8), (4, 2)), ((9, 8), (1, 1)), ((3, 2), (4, 5))]:
        x, taps = whole(first, "float32"), whole(second, "float32", 1)
        check_signal(name, x, taps, "same", boundary, 2)
        x[0, 1], taps[0, 0] = np.nan, 0
        want = getattr(scipy.signal, name)(x, taps, "same", boundary)
        np.testing.assert_array_equal(getattr(tr.signal, name)(x, taps, "same", boundary), want, strict=True)


def test_the_second_matrix_is_conjugated_even_if_it_is_the_larger():
    assert_same(tr.signal.correlate2d([[1]], [[1 + 1j, 1 + 2j]], "valid"), np.array([[1 - 2j, 1 - 1j]]))


@each("mode", MODES)
def test_lags_are_those_of_the_correlation(mode):
    for first, second in itertools.product([1, 4, 5], repeat=2):
        x, y = sample(first, "float64"), sample(second, "float64", 1)
        lags = np.asarray(tr.signal.correlation_lags(first, second, mode))
        sums = [sum(x[i + lag] * y[i] for i in range(second) if 0 <= i + lag < first) for lag in lags]
        np.testing.assert_allclose(scipy.signal.correlate(x, y, mode), sums, rtol=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("fftconvolve(ones((3, 4)), ones((2, 2)), axes=1)", "do not broadcast along axis 0"),
        ("oaconvolve(ones(3), ones(2), axes=())", "there must be at least one axis"),
        ("fftconvolve(ones(3), ones((2, 2)))", "the same number of axes"),
        ("convolve2d(ones(3), ones(2))", "must both have two axes"),
        ("convolve2d([[1]], [[1]], fillvalue=1j)", "the fill value is complex"),
        ("correlate2d([[1]], [[1]], boundary='edge')", "'edge' is not one of fill, wrap, symm"),
        ("correlation_lags(0, 3)", "the lengths cannot be 0 and 3"),
    ],
)
def test_errors_of_the_other_forms(call, message):
    with pytest.raises(ValueError, match=f"{call.partition('(')[0]}: .*{message}"):
        eval(call, {**vars(tr.signal), "ones": np.ones})
