import numpy as np
import pytest
from oracle import (
    FLOATS,
    INTEGERS,
    accumulated,
    assert_same,
    assert_within,
    check,
    each,
    evaluate,
    pairs,
    quietly,
    roundings,
    sample,
    whole,
    with_nans,
)

import trine as tr


@each("dtype", ["bool", *INTEGERS[:-1]])
def test_bincount(dtype):
    for size in (0, 1, 700, 9000):
        x = np.abs(whole(size, dtype, limit=127))
        check("bincount", x)
        check("bincount", x, minlength=200)
        if size:  # Without elements, NumPy ignores the weights' dtype.
            check("bincount", x, whole(size, "float32", 1))
            check("bincount", x, sample(size, "int16", 1), minlength=3)


@each("bins", [1, 3, 257, 100_000])
def test_large_bincount(bins):
    x, weights = whole(2**18 + 1, "uint32", limit=bins - 1), sample(2**18 + 1, "float64")
    check("bincount", x)
    want = np.bincount(x, weights)
    bound = accumulated(want, np.bincount(x, abs(weights)), np.bincount(x), "float64")
    assert_within(tr.bincount(tr.asarray(x), tr.asarray(weights)), want, bound, "float64")


def check_histogram(values, **options):
    for x, a, note in pairs(values):
        counts, edges = tr.histogram(a, **options)
        want = np.histogram_bin_edges(x, **options)
        assert_within(edges, want, roundings(abs(want).max(), want.dtype, 2), want.dtype, f"edges of {note}")
        # An edge may differ in its last bit, and the counts have to fit the edges that come with them.
        assert_same(counts, np.histogram(x, np.asarray(edges))[0], f"{options} of {note}")
        if "range" not in options:
            assert int(counts.sum()) == x.size, note


@each("dtype", [*INTEGERS, *FLOATS])
def test_equal_bins(dtype):
    for shape in [(0,), (1,), (700,), (13, 17, 3)]:
        # Whole numbers fall on the edges.
        x = whole(shape, dtype, limit=20)
        check("histogram", x, bins=8, range=(-4, 12))
        check_histogram(x, bins=1)
        check_histogram(x, bins=7)
        if dtype in FLOATS:
            check_histogram(sample(shape, dtype), bins=33)
            check_histogram(sample(shape, dtype, special=0.3), bins=10, range=(-1, 1.5))


@each("dtype", ["int8", "uint32", *FLOATS])
def test_given_edges(dtype):
    x = with_nans(whole((30, 31), dtype, limit=9))
    for edges in ([0, 1], [-5, -1, 0, 0, 2, 9], [-np.inf, 0.5, 3, np.inf]):
        check("histogram", x, bins=np.array(edges))


@each("dtype", FLOATS)
def test_values_beside_edges(dtype):
    limits, steps = np.finfo(dtype), np.arange(40.0)
    jitter = np.random.default_rng(0).uniform(0, 1, steps.size)
    for spacing in (
        np.linspace(-0.7, 2.3, 101),
        1 + steps * 1.5 * limits.eps,
        1 + steps * 0.3 * limits.eps,
        steps * limits.smallest_subnormal,
        np.linspace(-1, 1, 9) * limits.max,
        np.array([0, 1, np.inf]),
        steps + jitter * 0.9,
        np.sort(steps + jitter * 2.5),
        steps**2,
    ):
        edges = spacing.astype(dtype)
        with np.errstate(over="ignore"):
            beside = [np.nextafter(edges, np.array(end, dtype)) for end in (-np.inf, np.inf)]
        x = np.concatenate(
            [edges, *beside, np.array([np.nan, -np.inf, np.inf, limits.max, limits.min], dtype)]
        )
        check("histogram", x, bins=edges)


@each("dtype", ["int64", "uint64"])
def test_edges_that_floats_cannot_tell_apart(dtype):
    for step in (3, 700, 5000):
        x = 2**62 + np.arange(-2, 20 * step + 3, dtype=np.int64)
        check("histogram", x.astype(dtype), bins=x[2::step].astype(dtype))


def test_last_edge_with_mixed_signedness():
    for of_values, of_edges in (("int64", "uint64"), ("uint64", "int64")):
        check(
            "histogram", np.array([2**53 + 3, 2**53 + 4], of_values), bins=np.array([0, 2**53 + 4], of_edges)
        )


@each("dtype", ["int32", "int64", "float32", "float64", "complex128"])
def test_weights(dtype):
    x, weights = sample((40, 50), "float64"), whole((40, 50), dtype)
    evaluate("xp.histogram(x, 16, (-2, 2), weights=w)", x=x, w=weights)
    evaluate("xp.histogram(x, [-1.0, 0.0, 0.25, 3.0], weights=w)", x=x, w=weights)


@each("bins", [16, [-3.0, -1.0, 0.1, 0.2, 2.0]])
def test_density(bins):
    x = sample(3000, "float64")
    for weights in (None, np.abs(whole(3000, "float64"))):
        want = np.histogram(x, bins, (-2, 2), True, weights)[0]
        got = tr.histogram(tr.asarray(x), bins, (-2, 2), True, weights)[0]
        assert_within(got, want, roundings(want, "float64", 2), "float64")


@each("bins", [2, 5000])
def test_large_histogram(bins):
    check_histogram(sample(2**18 + 1, "float32"), bins=bins)


def test_refusals():
    for attempt in (
        lambda xp: xp.bincount(xp.asarray([1, -1])),
        lambda xp: xp.bincount(xp.asarray([[1]])),
        lambda xp: xp.bincount(xp.asarray([1, 2]), xp.ones(3)),
        lambda xp: xp.histogram(xp.asarray([1, np.nan])),
        lambda xp: xp.histogram(xp.ones(3), 0),
        lambda xp: xp.histogram(xp.ones(3), [2, 1]),
        lambda xp: xp.histogram(xp.ones(3), range=(2, 1)),
    ):
        for xp in (np, tr):
            with pytest.raises(ValueError):
                attempt(xp)


@each(
    "method",
    [
        "inverted_cdf",
        "averaged_inverted_cdf",
        "closest_observation",
        "interpolated_inverted_cdf",
        "hazen",
        "weibull",
        "median_unbiased",
        "normal_unbiased",
    ],
)
@each("name", ["quantile", "nanquantile"])
def test_definitions_of_a_quantile(name, method):
    q = [0, 0.01, 0.125, 0.25, 0.3125, 0.5, 0.77, 0.9375, 1]
    for x in (
        with_nans(sample((6, 8), "float64"), 0.1),
        whole((3, 5), "int32", limit=50),
        sample((2, 1), "float64"),
    ):
        want = getattr(np, name)(x, q, 1, method=method)
        got = getattr(tr, name)(tr.asarray(x), q, 1, method=method)
        assert_within(got, want, roundings(np.nanmax(abs(x)), "float64", 8), want.dtype)


@each("name", ["quantile", "nanquantile"])
def test_weighted_quantiles(name):
    x, weights = with_nans(sample((4, 9), "float64"), 0.05), abs(whole((4, 9), "int64"))
    options = {"q": [0, 0.25, 0.5, 0.6, 1], "method": "inverted_cdf"}
    for axis, given in [(None, weights), (1, weights), (1, weights[0])]:
        if name == "quantile" or given.ndim > 1:
            check(name, x, axis=axis, weights=given, **options)
    for given in (-weights, weights * 0, weights * np.nan):
        with pytest.raises(ValueError, match="weights"):
            getattr(tr, name)(x, weights=given, **options)
    with pytest.raises(ValueError, match="inverted_cdf"):
        getattr(tr, name)(x, 0.5, weights=weights)


@each("dtype", ["int8", "uint64", "float32", "float64"])
@each("rule", ["auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges"])
def test_rules_for_bins(rule, dtype):
    skewed = (np.random.default_rng(0).gamma(2, 9, 700) + 3).astype(dtype)
    for x, ends in [
        (skewed, None),
        (skewed, (5, 40)),
        (skewed[:1], None),
        (skewed[:0], None),
        (skewed * 0, None),
    ]:
        with quietly():
            counts, edges = np.histogram(x, rule, ends)
        got = tr.histogram(x, rule, ends)
        assert_same(got[0], counts)
        assert_same(got[1], edges)
    with pytest.raises(TypeError, match="weighted"):
        tr.histogram(skewed, rule, weights=skewed)
