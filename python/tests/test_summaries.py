"""Weighted means, ranges, correlations, and bins in one or more dimensions."""

import numpy as np
import pytest
from oracle import agree, assert_within, check, each, evaluate, roundings, sample, whole, with_nans

import trine as tr


@each("dtype", ["bool", "int8", "float32", "float64"])
def test_average(dtype):
    x, w = whole((2, 4, 8), dtype), whole((2, 4, 8), "uint8").astype("float32") + 1
    for arguments in [
        "x",
        "x, 1, returned=True",
        "x, None, w",
        "x, -1, w[0, 0], True",
        "x, (2, 0), w[:, 0].T, True, keepdims=True",
        "x[:0], 1, w[0, :, 0]",
    ]:
        evaluate(f"xp.average({arguments})", False, x=x, w=w)


@each("dtype", ["int8", "uint64", "float16", "float64"])
def test_ptp(dtype):
    for options in [{}, {"axis": 0}, {"axis": (0, 1), "keepdims": True}]:
        check("ptp", with_nans(sample((3, 5), dtype), 0.1), **options)


@each("dtype", ["int16", "float32", "complex128"])
@each("arguments", ["x", "x[0]", "x[0], x[1]", "x, rowvar=False", "x, x[:2]"])
def test_corrcoef(dtype, arguments):
    x = sample((5, 9), dtype)
    got, want = (eval(f"np.corrcoef({arguments})", {"np": np, "x": xp.asarray(x)}) for xp in (tr, np))
    assert_within(got, want, roundings(1, "float64", 9), want.dtype)
    assert float(tr.max(tr.abs(got.real))) <= 1


@each("right", [False, True])
@each("edges", [[-2, 0, 0, 1.5], [3, 1, 1, -1], [1, 1], [0], []])
def test_digitize(edges, right):
    for dtype in ["int8", "float32"]:
        check("digitize", with_nans(whole((3, 7), dtype)), np.array(edges), right=right)


@each("dtype", ["int16", "float32", "float64"])
@each(
    "arguments",
    [
        "",
        "bins=(3, 4)",
        "bins=[[-2, 0, 0, 3], 2]",
        "bins=4, range=[(-2, 2), None], weights=w",
        "bins=(2, [-4, 0, 4]), density=True",
    ],
)
def test_histograms(dtype, arguments):
    x, w = whole((40, 2), dtype, limit=4), whole(40, "float32")
    evaluate(f"xp.histogram2d(x[:, 0], x[:, 1], {arguments})", x=x, w=w)
    evaluate(f"xp.histogramdd(x, {arguments})", x=x, w=w)


def test_other_forms_of_samples_and_bins():
    x = sample((3, 50), "float64")
    for call in ["histogramdd(x[0])", "histogramdd(list(x), 3)", "histogramdd(x.T[:0], 2)"]:
        evaluate(f"xp.{call}", x=x)
    agree(lambda _, x, edges: np.histogram2d(x[0], x[1], edges), x, np.array([-1, 0, 0.5, 2]))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("average(x, weights=0 * x)", ZeroDivisionError),
        ("average(x, weights=x[0])", TypeError),
        ("average(x, 0, x[0])", ValueError),
        ("ptp(x[:0])", ValueError),
        ("digitize(x, [0, 2, 1])", ValueError),
        ("digitize(x * 1j, [0, 1])", TypeError),
        ("histogramdd(x, (2, 2))", ValueError),
        ("histogramdd(x, 0)", ValueError),
        ("histogramdd(x, 2.5)", TypeError),
        ("histogram2d(x[0], x[1], [3, 2, 1])", ValueError),
        ("histogram2d(x[0], x[1] + xp.inf)", ValueError),
    ],
)
def test_errors_are_numpys(call, error):
    for xp in (np, tr):
        with pytest.raises(error):
            eval(f"xp.{call}", {"xp": xp, "x": xp.ones((2, 3))})
