"""Linear filters, rank filters and grey morphology, and the filters for signals that rest on them."""

import itertools

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
from images import MODES, assert_matches, check, picture, specks
from numpy.lib.stride_tricks import sliding_window_view

import trine as tr
from trine import ndimage

WEIGHTS = picture((3, 4), seed=1) / 100 - 1
PAD_MODES = dict(zip(MODES, ["symmetric", "constant", "edge", "reflect", "wrap"], strict=True))


@pytest.mark.parametrize("mode", MODES)
def test_each_mode_at_both_ends(mode):
    x = picture((9, 70))
    check("correlate", x, WEIGHTS, mode=mode, cval=5, origin=(1, -2))
    check("uniform_filter1d", x, 44, mode=mode, cval=5, origin=-7)


@pytest.mark.parametrize("mode", MODES)
def test_a_window_that_covers_the_array_many_times(mode):
    weights = picture((75,))
    for length in (1, 2, 3):
        x = picture((length,))
        windows = sliding_window_view(np.pad(x, 37, PAD_MODES[mode]), 75)
        assert_matches(ndimage.correlate(x, weights, mode=mode), windows @ weights)
        assert_matches(ndimage.maximum_filter(x, 75, mode=mode), windows.max(axis=1))
        assert_matches(ndimage.median_filter(x, 75, mode=mode), np.median(windows, axis=1))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "uint64", "float32", "complex64"])
def test_dtypes(dtype):
    x = picture((5, 40), dtype)
    check("convolve1d", x, [0.5, -1.25, 0.125, 1], origin=1)
    check("laplace", x)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((), None), ((0, 3), None), ((6, 40, 3), (1, 0)), ((5, 2, 33), [0]), ((2, 3, 2, 2, 3, 2, 2), None)],
)
def test_ranks_and_axes(shape, axes):
    x = picture(shape)
    check("laplace", x, axes=axes)
    check("minimum_filter", x, 2, axes=axes)


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        ("convolve", [WEIGHTS * (1 - 2j)], {}),
        ("correlate", [picture((9, 9), complex)], {}),
        ("correlate", [np.zeros((2, 2))], {}),
        ("correlate1d", [[-2, -1, 3, 1, 2], 0], {"output": "float32"}),
        ("gaussian_filter", [(1, 0.5)], {"order": (3, 0), "mode": ["wrap", "constant"], "radius": (None, 4)}),
        ("gaussian_filter", [0], {"output": "int16"}),
        ("gaussian_filter1d", [10], {"order": 1}),
        ("gaussian_laplace", [1], {"truncate": 2}),
        ("gaussian_gradient_magnitude", [0.5], {}),
        ("uniform_filter", [(2, 5)], {"origin": (-1, 1), "output": "uint8"}),
        ("sobel", [0], {"mode": "constant", "cval": 3}),
        ("prewitt", [], {}),
        ("maximum_filter", [(41, 6)], {"origin": (3, -1), "mode": "nearest"}),
        ("median_filter", [(2, 3)], {}),
        ("rank_filter", [-3], {"footprint": WEIGHTS > -0.5, "mode": "constant", "cval": 100}),
        ("percentile_filter", [30, (9, 8)], {"origin": (2, -1)}),
        ("percentile_filter", [100, 3], {}),
        ("grey_erosion", [], {"structure": WEIGHTS, "footprint": WEIGHTS < 0.5}),
        ("grey_dilation", [], {"structure": WEIGHTS, "origin": (0, 1)}),
        ("grey_opening", [(2, 40)], {}),
        ("grey_closing", [], {"footprint": WEIGHTS > 0}),
    ],
)
def test_each_filter(name, arguments, options):
    check(name, picture((45, 50)), *arguments, **options)


def test_a_view_is_filtered_in_place():
    x = picture((40, 12))
    view = tr.asarray(x)[::-2].T
    assert ndimage.gaussian_filter(view, 0.5, output=view) is view
    assert_matches(view, scipy.ndimage.gaussian_filter(x[::-2].T, 0.5))


def test_a_network_selects_from_every_input_of_zeros_and_ones():
    """By the zero-one principle, it then selects from any input."""
    rows = np.array(list(itertools.product([0, 1], repeat=11)), "uint8")
    for rank in (1, 5, 8):
        assert_matches(ndimage.rank_filter(rows, rank, (1, 11))[:, 5], np.sort(rows)[:, rank])


def test_bisection_among_ties_and_extremes():
    rng = np.random.default_rng(0)
    floats = rng.choice([-np.inf, -1.7e308, -1, 0, 5e-324, 1e-323, 1.7e308, np.inf], 200)
    for x in (floats, 2**63 - 1 - rng.integers(0, 99, 200), specks(200, 0.3)):
        windows = np.sort(sliding_window_view(np.pad(x, 33, "wrap"), 67))
        for rank in (1, 45, 65):
            np.testing.assert_array_equal(ndimage.rank_filter(x, rank, 67, mode="wrap"), windows[:, rank])


@pytest.mark.parametrize("size", [5, 67])
@pytest.mark.parametrize("name", ["uniform_filter", "minimum_filter", "median_filter"])
def test_nan_spoils_only_its_own_windows(name, size):
    x = picture((300,))
    x[150] = np.nan
    assert_matches(tr.isnan(getattr(ndimage, name)(x, size)), np.abs(np.arange(300) - 150) <= size // 2)


def test_a_constant_that_the_dtype_lacks_is_still_compared():
    x = picture((4, 5), "uint8")
    expected = scipy.ndimage.minimum_filter(x, 3, mode="nearest")
    assert_matches(ndimage.minimum_filter(x, 3, mode="constant", cval=np.inf), expected)


def test_heights_saturate():
    x = np.array([250, 3, 3], "uint8")
    assert ndimage.grey_dilation(x, structure=[10]).tolist() == [255, 13, 13]
    assert ndimage.grey_erosion(x, structure=[10]).tolist() == [240, 0, 0]


def test_a_real_output_is_promoted_with_a_warning():
    with pytest.warns(UserWarning, match="promoted"):
        assert ndimage.laplace(picture((4,), complex), output="float32").dtype == "complex64"


@pytest.mark.parametrize("mode", ["interp", "mirror", "constant"])
@pytest.mark.parametrize(("length", "order", "deriv"), [(1, 0, 0), (7, 2, 0), (6, 3, 2), (7, 2, 3)])
def test_savgol_filter(mode, length, order, deriv):
    arguments = picture((20, 3), "uint8"), length, order, deriv, 0.5, 0, mode, 4
    assert_matches(tr.signal.savgol_filter(*arguments), scipy.signal.savgol_filter(*arguments))


def test_savgol_filter_keeps_a_polynomial_of_a_high_degree():
    y = np.polynomial.Chebyshev.basis(20)(np.linspace(-1, 1, 500))
    # Each result is a sum of 301 terms.
    np.testing.assert_allclose(tr.signal.savgol_filter(y, 301, 20), y, rtol=0, atol=301 * np.finfo(float).eps)


def test_medfilt():
    x = picture((7, 40), "int16")
    assert_matches(tr.signal.medfilt(x, (1, 5)), scipy.signal.medfilt(x, (1, 5)))
    with pytest.warns(UserWarning, match="exceeds"):
        assert tr.signal.medfilt([4.0, 5.0]).tolist() == [4, 4]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ("ndimage.correlate(x, [1, 2])", tr.ShapeError, "weights must have 2 axes"),
        ("ndimage.correlate1d(x, [])", tr.ShapeError, "not be empty"),
        ("ndimage.convolve1d(x, [1, 2], origin=1)", ValueError, "origin must be from -1 to 0"),
        ("ndimage.convolve(x, x, mode=['wrap', 'mirror'])", ValueError, "one mode"),
        ("ndimage.sobel(x, mode='edge')", ValueError, "'edge' is not one of reflect"),
        ("ndimage.sobel(x, 2)", tr.AxisError, "axis 2"),
        ("ndimage.sobel(x, cval=1j)", ValueError, "cval"),
        ("ndimage.sobel(x * 1j, output=x)", TypeError, "output cannot be float64"),
        ("ndimage.sobel(x, output=x.T)", ValueError, "shape"),
        ("ndimage.sobel(x, output=np.ones((3, 4)))", TypeError, "NumPy"),
        ("ndimage.laplace(x, axes=(0, -2))", tr.AxisError, "laplace"),
        ("ndimage.gaussian_filter(x, (1, 2, 3))", tr.ShapeError, "sigma has 3 values"),
        ("ndimage.gaussian_filter(x, np.nan)", ValueError, "sigma"),
        ("ndimage.gaussian_filter(x, 1e30)", ValueError, "radius"),
        ("ndimage.gaussian_filter(x, 1, -1)", ValueError, "order"),
        ("ndimage.uniform_filter(x, -1)", ValueError, "size"),
        ("ndimage.median_filter(x, 2**40)", ValueError, "size"),
        ("ndimage.median_filter(x)", ValueError, "size or a footprint"),
        ("ndimage.median_filter(x * 1j, 3)", TypeError, "complex"),
        ("ndimage.minimum_filter(x, footprint=[[0]])", ValueError, "all zeros"),
        ("ndimage.rank_filter(x, 9, 3)", ValueError, "rank 9"),
        ("ndimage.percentile_filter(x, 101, 3)", ValueError, "percentile"),
        ("ndimage.grey_erosion(x, footprint=x, structure=x.T)", tr.ShapeError, "structure"),
        ("tr.signal.medfilt(x, 2)", ValueError, "odd"),
        ("tr.signal.savgol_filter(x, 3, 3)", ValueError, "polyorder"),
        ("tr.signal.savgol_filter(x, 5, 1)", ValueError, "window_length"),
        ("tr.signal.savgol_filter(x, 3, 1, 1, 0)", ValueError, "delta"),
        ("tr.signal.savgol_filter(x, 3, 1, mode='reflect')", ValueError, "interp"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        eval(call, globals(), {"x": tr.ones((3, 4))})
