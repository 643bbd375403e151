import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.signal
from oracle import (
    assert_same,
    assert_small,
    assert_within,
    double,
    each,
    fetch,
    pairs,
    precise,
    quietly,
    roundings,
    sample,
    view,
    whole,
)
from real_data import ecg

import trine as tr

# Of the largest result. Both sides compute in double precision, and these filters magnify a rounding at most
# a few thousand times. A narrower result is rounded once more.
FILTER_ERROR = 1e-12
# A narrow band magnifies roundings without limit, so its error is judged against that of SciPy. The two round
# in different orders, and the largest errors of two such runs differ by a small factor.
TIMES_SCIPYS_ERROR = 8

BANDPASS = scipy.signal.butter(4, [0.05, 0.3], "band", output="sos")
POLYNOMIALS = scipy.signal.butter(3, 0.3)
# It rings for about 10,000 samples, so a state that is carried wrongly between chunks cannot fade unseen.
RINGING = scipy.signal.butter(2, [0.4, 0.4001], "band", output="sos")
FILTERS = {
    "sos": ("sosfilt", [BANDPASS]),
    "iir": ("lfilter", POLYNOMIALS),
    "fir": ("lfilter", [[1, -2, 0.5, 3], [2]]),
}


def assert_filtered(got, want, dtype, note=""):
    """For results, or for results with their last state."""
    __tracebackhide__ = True
    got, want = (got, want) if isinstance(want, tuple) else ([got], [want])
    peak = max(np.abs(part[np.isfinite(part)]).max(initial=0) for part in want)
    for one, other in zip(got, want, strict=True):
        assert_within(one, other, FILTER_ERROR * peak + roundings(other, dtype, 1), dtype, note)


def check_filter(name, coefficients, x, a=None, dtype="float64", note="", **options):
    __tracebackhide__ = True
    a = tr.asarray(x) if a is None else a
    wide = {key: double(value) if key == "zi" else value for key, value in options.items()}
    with quietly():
        want = getattr(scipy.signal, name)(*(double(np.asarray(c)) for c in coefficients), double(x), **wide)
    got = getattr(tr.signal, name)(*coefficients, a, **options)
    assert_filtered(got, want, dtype, f"{name} of {note or x.shape} along {options.get('axis', -1)}")


def state_for(name, coefficients, shape, axis=-1, dtype="float64"):
    shape = list(shape)
    shape[axis] = 2 if name == "sosfilt" else max(map(len, coefficients)) - 1
    return sample([len(coefficients[0]), *shape] if name == "sosfilt" else shape, dtype, seed=1)


def check_with_state(name, coefficients, x, axis=-1, **options):
    __tracebackhide__ = True
    check_filter(name, coefficients, x, axis=axis, **options)
    check_filter(name, coefficients, x, axis=axis, zi=state_for(name, coefficients, x.shape, axis), **options)


def slow_polynomials(order):
    """The feedback's sizes add up to just under 1, so it is stable. Its signs put a pole near -1."""
    sizes = np.abs(sample(order, "float64", seed=2)) + 0.1
    feedback = 0.999 * sizes / sizes.sum() * (-1.0) ** np.arange(order)
    return sample(order + 1, "float64", seed=3), np.concatenate([[1], feedback])


# Real data


@each("band", [("low", 40), ("high", 5), ("band", [5, 15]), ("stop", [55, 65])])
def test_an_electrocardiogram(band):
    sos = scipy.signal.butter(4, band[1], band[0], fs=360, output="sos")
    ours = tr.signal.butter(4, band[1], band[0], fs=360, output="sos")
    for x in [ecg(), ecg(108_001)]:
        for name in ["sosfilt", "sosfiltfilt"]:
            want = getattr(scipy.signal, name)(sos, x)
            assert_filtered(getattr(tr.signal, name)(ours, x), want, "float64", name)
    check_filter("lfilter", scipy.signal.butter(2, band[1], band[0], fs=360), ecg(108_001))


@each("taps", [5, 301])
def test_an_electrocardiogram_through_taps(taps):
    check_with_state("lfilter", [scipy.signal.firwin(taps, 40, fs=360), [1]], ecg(20_001))


# Shapes and dtypes


@each("kind", FILTERS)
def test_axes_and_layouts(kind):
    name, coefficients = FILTERS[kind]
    for axis in [0, 1, 2, -2]:
        for x, a, note in pairs(sample((5, 19, 7), "float64")):
            check_with_state(name, coefficients, x, axis, a=a, note=note)
            assert_same(a, x, f"the input after {note}")


@each("kind", FILTERS)
def test_layouts_of_coefficients_and_states(kind):
    name, coefficients = FILTERS[kind]
    x = sample((3, 20), "float64")
    for layout in ["transposed", "reversed", "stepped"]:
        zi = state_for(name, coefficients, x.shape)
        state = view(zi, layout)
        got = getattr(tr.signal, name)(*(view(np.array(c), layout) for c in coefficients), x, zi=state)
        assert_filtered(got, getattr(scipy.signal, name)(*coefficients, x, zi=zi), "float64", layout)
        assert_same(state, zi, "the first state afterwards")


@each("kind", FILTERS)
def test_short_lines(kind):
    for length in [1, 2, 3, 15, 16, 17, 127, 128, 129, 192, 193, 257]:
        check_with_state(*FILTERS[kind], sample((3, length), "float64"))


@each("kind", FILTERS)
def test_empty_inputs(kind):
    name, coefficients = FILTERS[kind]
    for shape in [(0,), (3, 0), (0, 5)]:
        x, zi = np.zeros(shape), state_for(name, coefficients, shape)
        assert_same(getattr(tr.signal, name)(*coefficients, x), x)
        assert_same(getattr(tr.signal, name)(*coefficients, x, zi=zi), (x, zi))
    assert_same(tr.signal.sosfiltfilt(BANDPASS, np.zeros((0, 50))), np.zeros((0, 50)))


@pytest.mark.parametrize(
    ("coefficients", "data", "result"),
    [
        ("float64", "float32", "float64"),
        ("float64", "bool", "float64"),
        ("float64", "uint8", "float64"),
        ("float64", "int64", "float64"),
        ("float64", "complex64", "complex128"),
        ("float32", "float16", "float32"),
        ("float32", "int16", "float32"),
        ("float32", "float32", "float32"),
        ("float32", "float64", "float64"),
        ("float32", "complex64", "complex64"),
    ],
)
def test_dtypes(coefficients, data, result):
    x = sample((2, 300), data)
    for name, given in [FILTERS["sos"], FILTERS["iir"]]:
        given = [np.array(c, coefficients) for c in given]
        check_filter(name, given, x, dtype=result)
        check_filter(name, given, x, dtype=result, zi=state_for(name, given, x.shape, dtype=result))


def test_a_state_widens_the_result():
    x, sos = sample(50, "float32"), BANDPASS.astype("float32")
    for dtype in ["float64", "complex128"]:
        check_filter("sosfilt", [sos], x, dtype=dtype, zi=sample((4, 2), dtype))


def test_integers_everywhere():
    assert_same(tr.signal.sosfilt([[1, 0, 0, 1, -1, 0]], [1, 2, 3]), np.array([1.0, 3, 6]))
    assert_same(tr.signal.lfilter([1], [2, -2], [1, 2, 3]), np.array([0.5, 1.5, 3]))
    assert_same(tr.signal.lfilter(2, 4, [1, 2, 3]), np.array([0.5, 1, 1.5]))


def test_complex_coefficients():
    turns = np.exp(0.7j * np.arange(4))  # They move the band along the frequencies.
    x = sample((3, 200), "complex128")
    check_with_state("sosfilt", [BANDPASS * np.tile(turns[:3], 2)], x, dtype="complex128")
    b, a = POLYNOMIALS
    check_with_state("lfilter", [b * turns, (1 + 2j) * a * turns], x, axis=0, dtype="complex128")


def test_coefficients_are_not_rounded_to_the_datas_dtype():
    check_filter("sosfilt", [scipy.signal.cheby1(8, 0.05, 0.05, output="sos")], np.ones(5000, "float32"))


# States


@each("kind", FILTERS)
def test_pieces_equal_the_whole(kind):
    name, coefficients = ("sosfilt", [RINGING]) if kind == "sos" else FILTERS[kind]
    x = sample((2, 12_001), "float64")
    first = state_for(name, coefficients, x.shape)
    a, state, pieces = tr.asarray(x), tr.asarray(first), []
    for start, stop in itertools.pairwise([0, 1, 3, 3, 300, 5003, 12_001]):
        piece, state = getattr(tr.signal, name)(*coefficients, a[:, start:stop], zi=state)
        pieces.append(piece)
    want = getattr(scipy.signal, name)(*coefficients, x, zi=first)
    assert_filtered((tr.concat(pieces, axis=1), state), want, "float64")


@each("kind", ["iir", "fir"])
def test_a_state_of_lfilter_broadcasts(kind):
    for shape in [(1, 3, 1), (4, 3, 1), (1, 3, 2)]:
        check_filter(*FILTERS[kind], sample((4, 9, 2), "float64"), axis=1, zi=sample(shape, "float64"))


@each("band", [("low", 0.1), ("high", 0.3), ("band", [0.2, 0.4]), ("stop", [0.2, 0.4])])
def test_the_steady_state(band):
    for order in [1, 4, 5]:
        sos = scipy.signal.butter(order, band[1], band[0], output="sos")
        zi = tr.signal.sosfilt_zi(sos)
        assert_filtered(zi, scipy.signal.sosfilt_zi(sos), "float64")
        y, _ = tr.signal.sosfilt(sos, np.ones(50), zi=zi)
        assert_within(y, np.full(50, float(band[0] in ("low", "stop"))), FILTER_ERROR, "float64")
    narrow = sos.astype("float32")
    assert_filtered(tr.signal.sosfilt_zi(narrow), scipy.signal.sosfilt_zi(double(narrow)), "float32")


# Long lines, which are cut into chunks


@each("shape", [(4096,), (4097,), (16_385,), (70_001,), (299_993,), (3, 33_331), (63, 4099), (200, 4111)])
def test_long_lines(shape):
    check_with_state("sosfilt", [RINGING], sample(shape, "float64"))


@each("shape", [(1, 20_011, 3), (1, 4099, 37), (3, 5003, 5), (2, 4101, 33)])
def test_long_lines_across_memory(shape):
    check_with_state("sosfilt", [RINGING], sample(shape, "float64"), axis=1)


@each("axis", [0, 1])
def test_long_lines_in_single_precision(axis):
    x = sample((3, 30_011) if axis else (30_011, 3), "float32")
    check_filter("sosfilt", [RINGING.astype("float32")], x, dtype="float32", axis=axis)


def test_many_short_channels():
    check_with_state("sosfilt", [RINGING], sample((40_000, 19), "float64"))


@each("sections", [1, 3, 8, 9, 16, 17])
def test_many_sections(sections):
    # Each delays and has a gain of 1, so that none hides another's fault.
    angles = np.linspace(0.5, 2.5, sections)
    a = np.stack([np.ones(sections), -2 * 0.999 * np.cos(angles), np.full(sections, 0.999**2)], axis=1)
    sos = np.hstack([a[:, ::-1], a])
    x = sample((2, 5003), "float32")
    check_with_state("sosfilt", [sos], x)
    check_filter("sosfilt", [sos.astype("float32")], x, dtype="float32")


@each("order", range(1, 21))
def test_orders(order):
    check_with_state("lfilter", slow_polynomials(order), sample((2, 4999), "float64"))


@each("lengths", [(1, 2), (1, 8), (8, 2), (3, 4), (30, 2), (1, 1), (2, 1), (40, 1)])
def test_polynomials_of_unequal_lengths(lengths):
    b = sample(lengths[0], "float64")
    a = -3 * slow_polynomials(lengths[1] - 1)[1] if lengths[1] > 1 else [-3]
    check = check_filter if lengths == (1, 1) else check_with_state
    check("lfilter", [b, a], sample((2, 4999), "float64"))


def test_a_running_sum_is_exact():
    x = whole(100_003, "float64")
    assert_same(tr.signal.lfilter([1], [1, -1], x), np.cumsum(x), signed_zeros=False)


@pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-18, reason="long double is no wider than double")
@each("data", ["ecg", "noise"])
@each(
    "design",
    [
        ("sos", 4, [0.01, 0.0101], "band"),
        ("sos", 8, [0.001, 0.002], "band"),
        ("sos", 6, [0.277, 0.278], "stop"),
        ("sos", 4, 1e-4, "low"),
        ("sos", 6, 0.9999, "low"),
        ("sos", 4, 0.5 / 180, "high"),
        ("ba", 3, 1e-4, "low"),
        ("ba", 6, 0.01, "low"),
        ("ba", 12, 0.1, "low"),
        ("ba", 4, [0.05, 0.06], "band"),
    ],
)
def test_narrow_bands_are_as_accurate_as_in_scipy(design, data):
    x = ecg(70_001) if data == "ecg" else sample(70_001, "float64")
    made = scipy.signal.butter(*design[1:], output=design[0])
    name, coefficients = ("sosfilt", [made]) if design[0] == "sos" else ("lfilter", made)
    theirs = getattr(scipy.signal, name)
    exact = theirs(*map(precise, coefficients), precise(x))
    bound = TIMES_SCIPYS_ERROR * np.abs(theirs(*coefficients, x) - exact).max()
    assert_within(getattr(tr.signal, name)(*coefficients, x), exact, bound, "float64")


# Growth and NaN


@each("pole", [1.0001, 1.003, 2, -2])
def test_an_unstable_filter(pole):
    # Zeros stay zeros, though the growth over many chunks of them overflows.
    x = np.zeros(20_011)
    x[-900] = 1
    want = np.concatenate([x[:-900], precise(pole) ** np.arange(900)])
    for got in [tr.signal.lfilter([1], [1, -pole], x), tr.signal.sosfilt([[1, 0, 0, 1, -pole, 0]], x)]:
        assert_within(got, want, FILTER_ERROR * np.abs(want), "float64")


def test_an_unstable_filter_overflows_where_it_should():
    got = fetch(tr.signal.lfilter([1], [1, -2], np.eye(1, 9001)[0]), (9001,), "float64")
    np.testing.assert_array_equal(got[:1024], 2.0 ** np.arange(1024))
    assert not np.isfinite(got[1024:]).any()


@each("kind", FILTERS)
def test_nan_spoils_only_what_follows_it(kind):
    x = sample((5, 9001), "float64")
    x[[0, 1, 2, 4], [0, 4095, 4096, 9000]] = np.nan
    check_with_state(*FILTERS[kind], x)
    check_filter(*FILTERS[kind], x.T.copy(), axis=0)


def test_nan_passes_through_many_taps():
    x = sample(20_001, "float64")
    x[7000] = np.nan
    check_filter("lfilter", [scipy.signal.firwin(301, 0.2), [1]], x)


@each("kind", [*FILTERS, "many taps"])
def test_a_late_spike_does_not_reach_back(kind):
    name, coefficients = FILTERS.get(kind, ("lfilter", [scipy.signal.firwin(301, 0.2), [1]]))
    x = sample(20_011, "float64")
    x[15_000] = 1e20  # as some files mark a missing sample
    want = getattr(scipy.signal, name)(*coefficients, x)[:15_000]
    assert_filtered(getattr(tr.signal, name)(*coefficients, x)[:15_000], want, "float64")


# Forward and backward


@each("padtype", ["odd", "even", "constant", None])
def test_padding(padtype):
    for padlen in [None, 0, 1, 39]:
        check_filter(
            "sosfiltfilt", [BANDPASS], sample((3, 40), "float64") + 5, padtype=padtype, padlen=padlen
        )


@each("order", [1, 2, 5, 18])
def test_the_default_padding_follows_the_order(order):
    sos = scipy.signal.butter(order, 0.3, output="sos")
    padding = 3 * (order + 1)
    check_filter("sosfiltfilt", [sos], sample(padding + 1, "float64"))
    with pytest.raises(ValueError, match=f"below the {padding} samples along the axis, but is {padding}"):
        tr.signal.sosfiltfilt(sos, np.ones(padding))


def test_axes_layouts_and_dtypes_both_ways():
    sos = scipy.signal.butter(2, 0.3, output="sos")
    for axis in range(3):
        for x, a, note in pairs(sample((10, 13, 11), "float64")):
            check_filter("sosfiltfilt", [sos], x, a, note=note, axis=axis)
    # An odd extension must not wrap around in the data's dtype.
    for dtype in ["uint8", "float32", "complex128"]:
        check_filter("sosfiltfilt", [sos], sample(99, dtype), dtype=np.result_type(dtype, "float64"))


def test_both_ways_in_single_precision():
    sos, x = scipy.signal.butter(2, 0.3, output="sos").astype("float32"), ecg().astype("float32")
    want = scipy.signal.sosfiltfilt(double(sos), double(x))
    got = fetch(tr.signal.sosfiltfilt(sos, x), x.shape, "float32")
    # The samples are rounded after each of the two passes.
    assert_small(np.abs(got - want), roundings(np.abs(want).max(), "float32", 2))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("sosfilt(ones(4), x)", tr.ShapeError, r"sos must have shape \(sections, 6\), not \(4,\)"),
        ("sosfilt(ones((0, 6)), x)", tr.ShapeError, r"sos must have shape .*, not \(0, 6\)"),
        ("sosfilt(ones((6, 2)), x)", tr.ShapeError, r"sos must have shape .*, not \(6, 2\)"),
        ("sosfilt(ones((1, 1, 6)), x)", tr.ShapeError, "sos must have shape"),
        ("sosfilt([sos[0], 2 * sos[1]], x)", ValueError, r"sos\[1, 3\] must be 1, not 2"),
        ("sosfilt([[1, nan, 0, 1, 0, 0]], x)", ValueError, "coefficient 1 of sos is not finite"),
        ("sosfilt(sos, x, 2)", ValueError, "axis 2 is out of range for a 2-d array"),
        ("sosfilt(sos, 1.0)", ValueError, "axis -1 is out of range for a 0-d array"),
        (
            "sosfilt(sos, x, zi=ones((4, 2)))",
            tr.ShapeError,
            r".* zi must have shape \(4, 3, 2\), not \(4, 2\)",
        ),
        ("sosfilt(sos, x, 0, ones((4, 3, 2)))", tr.ShapeError, r".* zi must have shape \(4, 2, 50\)"),
        ("sosfilt_zi(ones((2, 5)))", tr.ShapeError, "sos must have shape"),
        ("sosfilt_zi([sos[0], [1, 0, 0, 1, -1, 0]])", ValueError, "section 1 has a pole at 1"),
        ("sosfiltfilt(ones(5), x)", tr.ShapeError, "sos must have shape"),
        ("sosfiltfilt([[1, 0, 0, 1, -1, 0]], x)", ValueError, "section 0 has a pole at 1"),
        ("sosfiltfilt(sos, x, -3)", ValueError, "axis -3 is out of range"),
        ("sosfiltfilt(sos, x, padlen=50)", ValueError, "padlen must be from 0 to below the 50 samples"),
        ("sosfiltfilt(sos, x, padlen=-1)", ValueError, "padlen must be .*, but is -1"),
        ("sosfiltfilt(sos, x, padtype='wrap')", ValueError, "'wrap' is not one of odd, even, constant"),
        ("lfilter([], [1], x)", tr.ShapeError, r"b must be 1-d and not empty, but has shape \(0,\)"),
        ("lfilter([1], [[1, 2]], x)", tr.ShapeError, r"a must be 1-d and not empty, but has shape \(1, 2\)"),
        ("lfilter([1], [0, 1], x)", ValueError, r"cannot divide the coefficients by a\[0\], which is 0"),
        ("lfilter([1, 2, nan], [1], x)", ValueError, "coefficient 2 of b is not finite"),
        ("lfilter([1], [1, inf], x)", ValueError, "coefficient 1 of a is not finite"),
        ("lfilter([1], [1, 1], x, 2)", ValueError, "axis 2 is out of range"),
        ("lfilter([1], [1, 1, 1], x, zi=ones((3, 1)))", tr.ShapeError, r".* zi must have shape \(3, 2\)"),
        ("lfilter([1], [1, 1, 1], x, zi=ones((2, 2)))", tr.ShapeError, r".* zi must have shape \(3, 2\)"),
        ("lfilter([1, 1, 1], [1], x, zi=ones(2))", tr.ShapeError, r".* zi must have shape \(3, 2\)"),
    ],
)
def test_errors(call, error, message):
    names = {"sos": BANDPASS, "x": np.ones((3, 50)), "ones": np.ones, "nan": np.nan, "inf": np.inf}
    with pytest.raises(error, match=f"{call.partition('(')[0]}: {message}"):
        eval(call, {**vars(tr.signal), **names})


def test_the_bits_do_not_depend_on_the_threads():
    program = """import hashlib, trine as tr
x = tr.random.default_rng(0).normal(size=300_000)
results = [tr.signal.sosfilt(tr.signal.butter(6, 0.01, output="sos"), x),
           tr.spatial.pdist(x.reshape(1000, -1)), tr.image.resize(x.reshape(500, -1), scale=0.7)]
print(*(hashlib.sha256(result.tobytes()).hexdigest() for result in results))"""
    outputs = [
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"TRINE_NUM_THREADS": count}
        )
        for count in ["1", "7"]
    ]
    assert outputs[0] == outputs[1]
