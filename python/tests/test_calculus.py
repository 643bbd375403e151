"""Differences, integrals and convolutions, and the windows and grids that go with them."""

import numpy as np
import pytest
from oracle import agree, assert_same, assert_within, check, each, evaluate, roundings, sample, whole

import trine as tr

NUMBERS = ["uint8", "int64", "float16", "float32", "float64", "complex128"]


@each("dtype", NUMBERS)
@each("order", [1, 2])
def test_gradient(dtype, order):
    f = whole((3, 5), dtype)
    for arguments in ["f", "f, 0.5", "f, 2, 0.25", "f, axis=-1", "f[0], 2 * xp.arange(5)", "f[:0], axis=1"]:
        evaluate(f"xp.gradient({arguments}, edge_order={order})", False, f=f)


@each("order", [1, 2])
def test_gradient_between_uneven_coordinates(order):
    f, x = sample((6, 3), "float64"), np.array([0, 1, 3, 4, 9, 11], "uint8")
    agree(lambda _, f, x: np.gradient(f, x, 0.3, edge_order=order), f, x)


def test_gradient_between_even_coordinates_skips_the_middle_sample():
    assert_same(tr.gradient([0.0, np.nan, 4.0], [0, 1, 2]), np.array([np.nan, 2, np.nan]))


@each("dtype", NUMBERS)
def test_trapezoid(dtype):
    y, x = whole((4, 5), dtype), whole((4, 5), "float32", 1)
    for arguments in ["y", "y, x", "y, x[0]", "y, x[:, 0], axis=0", "y, dx=0.5", "y[:, :0]", "y[0, :1]"]:
        evaluate(f"xp.trapezoid({arguments})", False, y=y, x=x)


@each("dtype", NUMBERS)
def test_ediff1d(dtype):
    for arguments in ["x", "x[:0]", "x, x[0]", "x[0, 0], x[1], True"]:
        evaluate(f"xp.ediff1d({arguments})", x=whole((2, 3), dtype))


@each("dtype", ["int8", "int64", "float32", "float64"])
def test_unwrap(dtype):
    p = whole((4, 9), dtype, limit=9)
    for arguments in ["p, period=4", "p, period=5", "p, 6, 0, period=4.0", "p[:, :1]", "p[:, :0]"]:
        evaluate(f"xp.unwrap({arguments})", False, p=p)


def test_unwrap_restores_a_phase():
    phase = np.linspace(0, 40, 50)
    assert_within(tr.unwrap(phase % (2 * np.pi)), phase, roundings(40, "float64", 50), "float64")


@each("name", ["convolve", "correlate"])
@each("mode", ["full", "same", "valid"])
def test_convolutions(name, mode):
    for lengths in [(7, 3), (7, 4), (3, 7), (4, 7), (4, 4), (1, 2)]:
        a, v = (whole(length, "complex64", seed) for seed, length in enumerate(lengths))
        check(name, a, v, mode=mode, signed_zeros=False)
    for dtype in ["bool", "int8", "float16"]:
        check(name, whole(9, dtype), whole(4, dtype), mode=mode, signed_zeros=False)


def test_a_long_convolution_keeps_its_small_results():
    a = np.r_[2.0**-200, np.ones(2999)]
    assert float(tr.convolve(a, a)[0]) == 2.0**-400


@each("name", ["bartlett", "blackman", "hamming", "hanning"])
def test_windows(name):
    for length in [-1, 0, 1, 2, 7, 8.0, 100]:
        window = getattr(tr, name)(length)
        assert_within(window, getattr(np, name)(length), roundings(1, "float64", 2), "float64")
        assert_same(window[::-1], np.asarray(window))


@each(
    "arguments",
    [
        "0, 3",
        "0, 3, 0",
        "1, 3, 1",
        "2, -1, 5, False, 2",
        "[0, 1], [[2], [3]], 4, axis=-1",
        "0, 2, 3, base=[2, 3]",
    ],
)
def test_logspace(arguments):
    want = eval(f"np.logspace({arguments})")
    assert_within(eval(f"tr.logspace({arguments})"), want, roundings(want, "float64", 4), "float64")


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("gradient(x[:1])", ValueError),
        ("gradient(x, x[:3])", ValueError),
        ("gradient(x, 1, 1)", TypeError),
        ("gradient(x, edge_order=3)", ValueError),
        ("gradient(x > 0)", TypeError),
        ("ediff1d(x, 0.5)", TypeError),
        ("convolve(x, x[:0])", ValueError),
        ("correlate(x[None], x)", ValueError),
        ("convolve(x, x, 'most')", ValueError),
        ("logspace(0, 1, -1)", ValueError),
    ],
)
def test_errors_are_numpys(call, error):
    for xp in (np, tr):
        with pytest.raises(error):
            eval(f"xp.{call}", {"xp": xp, "x": xp.arange(4)})


def test_kaiser():
    for length, beta in [(0, 5), (1, 5), (2, 0), (7, 8.6), (100, -14), (5, 300)]:
        want = np.kaiser(length, beta)
        assert_within(tr.kaiser(length, beta), want, roundings(want, "float64", 8 + 8 * abs(beta)), "float64")


@each("dtype", ["int64", "uint64"])
def test_gradient_between_coordinates_that_floats_cannot_tell_apart(dtype):
    elapsed = np.array([0, 1, 3, 7], dtype)
    for order in slice(None), slice(None, None, -1):
        slopes = tr.gradient(2.0 * elapsed[order], elapsed[order] + 1767225600 * 10**9)
        np.testing.assert_allclose(slopes, 2, rtol=1e-15)
