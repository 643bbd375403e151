"""Splines, and the geometric transforms."""

import numpy as np
import pytest
from images import MODES, assert_matches, check, picture

import trine as tr
from trine import ndimage

ALL_MODES = [*MODES, "grid-constant", "grid-wrap"]
# They include the edges, their mirror images, and the ties between two samples.
PLACES = np.concatenate([np.arange(-130, 130) / 2, np.random.default_rng(0).uniform(-60, 60, 200)])[None]


@pytest.mark.parametrize(
    ("mode", "order"),
    [*((mode, order) for mode in ALL_MODES for order in (0, 3)), *zip(MODES[1:], [1, 2, 4, 5], strict=True)],
)
def test_modes_and_orders(mode, order):
    check("map_coordinates", picture((20,)), PLACES, order=order, mode=mode, cval=7)


@pytest.mark.parametrize("mode", ["reflect", "mirror", "wrap"])
def test_axes_that_are_shorter_than_the_spline(mode):
    for length in (1, 2, 3):
        check("map_coordinates", picture((length,)), PLACES, order=4, mode=mode, prefilter=False)


@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_a_spline_goes_through_its_samples(order):
    x = picture((3,))
    assert_matches(ndimage.map_coordinates(x, [[0, 1, 2]], order=order, mode="reflect"), x)


@pytest.mark.parametrize("mode", ALL_MODES)
def test_any_coordinate_is_safe(mode):
    places = [[np.nan, np.inf, -np.inf, 1e300, -1e300, 2.0**31, -(2.0**63), 1e17 + 16]]
    values = np.asarray(ndimage.map_coordinates(np.ones(20), places, mode=mode, cval=3))
    assert values[0] == 3
    assert set(values.round(9)) <= {1, 3}


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "arguments", "options"),
    [
        ("shift", (20, 30), "float32", [(1.3, -2.6)], {}),
        ("shift", (20, 30, 3), "uint8", [(0.31, 4.73, 0)], {"mode": "nearest"}),
        ("shift", (20,), "complex128", [0.4], {"cval": 1 - 2j}),
        ("shift", (0, 3), "float64", [1], {}),
        ("zoom", (9, 10), "int16", [(2.5, 0.7)], {"order": 1, "output": "float64"}),
        ("zoom", (9, 10), "float64", [1.5], {"grid_mode": True, "mode": "grid-wrap"}),
        ("zoom", (4, 5, 6), "float64", [1.3], {"order": 4, "prefilter": False}),
        ("rotate", (9, 12), "float64", [-25], {}),
        ("rotate", (9, 2, 12), "float64", [110, (2, 0), False], {"prefilter": False}),
        ("affine_transform", (9, 12), "float64", [[0.7, 1.2], (1.1, -0.3)], {}),
        ("affine_transform", (9, 12), "float64", [[[0.7], [1.2]], 0.5, (14,)], {"order": 1}),
        ("affine_transform", (9, 12), "float64", [[[0.7, 0.1, 2], [-0.2, 1.2, 1], [0, 0, 1]]], {}),
    ],
)
def test_transforms(name, shape, dtype, arguments, options):
    check(name, picture(shape, dtype), *arguments, **options)


def test_right_angles_lose_no_edge():
    x = picture((7, 12))
    for turns in (-1, 1, 2, 7):
        assert_matches(ndimage.rotate(x, 90 * turns, order=1), np.rot90(x, turns))


def test_integers_saturate():
    step = np.repeat(np.array([0, 255], "uint8"), 6)
    check("shift", step, 0.3)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ("shift(x, 1, order=6)", ValueError, "order"),
        ("shift(x, [1, 2, 3])", tr.ShapeError, "shift has 3 values"),
        ("shift(x[0, 0], 1)", tr.ShapeError, "at least one axis"),
        ("zoom(x, -1)", ValueError, "factor"),
        ("map_coordinates(x, x)", tr.ShapeError, "coordinates"),
        ("map_coordinates(x[:0], x[:2])", tr.ShapeError, "nothing to sample"),
        ("map_coordinates(x, x[:2] * 1j)", TypeError, "coordinates"),
        ("affine_transform(x, x)", tr.ShapeError, "matrix"),
        ("affine_transform(x, x[:, :3])", ValueError, "last row"),
        ("affine_transform(x, [1, 1], output_shape=(2, -1))", tr.ShapeError, "negative"),
        ("rotate(x, 10, (0, 0))", tr.AxisError, "rotate"),
        ("rotate(x[0], 10)", tr.AxisError, "rotate"),
        ("rotate(x, float('inf'))", ValueError, "angle"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        eval(call, dict(vars(ndimage)), {"x": tr.ones((3, 4))})
