import numpy as np
import pytest
from oracle import (
    COMPLEX,
    DTYPES,
    FLOATS,
    INTEGERS,
    ORDERED,
    accumulated,
    assert_same,
    assert_within,
    check,
    double,
    each,
    evaluate,
    pairs,
    precise,
    quietly,
    roundings,
    sample,
    whole,
    with_nans,
)

import trine as tr

SMALL = [
    ((), None),
    ((1,), 0),
    ((67,), -1),
    ((1100,), None),
    ((9, 70), 0),
    ((9, 70), 1),
    ((4, 5, 6), (0, 2)),
    ((4, 5, 6), ()),
    ((3, 1, 4, 5), (-1, 1)),
    ((0, 3), 1),
]
# Split among threads or blocks: few and long, many and short, and with the long axis in each place.
LARGE = [
    ((2**18 + 5,), None),
    ((3, 70_001), 1),
    ((3, 70_001), 0),
    ((70_001, 3), 0),
    ((70_001, 3), 1),
    ((300, 517), 0),
    ((300, 517), 1),
    ((2, 66_000, 2), (0, 2)),
    ((7, 5000, 5), 1),
]
EMPTY = [((0,), None), ((0, 3), 0), ((2, 0, 3), (0, 1))]
# A line for each thread or each warp, in one chunk or in several levels of them.
SHORT_SCANS = [((n,), 0) for n in (0, 1, 32, 33, 129, 1024, 1025)] + [
    ((5, 32), 1),
    ((3, 1100), -1),
    ((32, 5), 0),
    ((1100, 3), 0),
    ((3, 33, 4), 1),
    ((4, 257), 0),
    ((0, 3), 1),
    ((3, 0), 1),
]
LONG_SCANS = [
    ((65_536,), 0),
    ((2**18 + 1,), 0),
    ((2, 65_537), 1),
    ((40_000, 3), 0),
    ((2, 300, 300), 1),
    ((4096, 33), 1),
    ((2**17, 2), 1),
    ((2, 2**17), 0),
]
METHODS = ["linear", "lower", "higher", "nearest", "midpoint"]


def count_of(x, axis):
    return np.ones(x.shape, int).sum(axis)


@each("dtype", DTYPES)
def test_counts_and_truth(dtype):
    for shape, axis in SMALL + EMPTY:
        x = sample(shape, dtype, special=0.5)
        rare = np.where(sample(shape, "float64", 1) > 1.5, x, np.zeros_like(x))
        check("count_nonzero", x, axis=axis, keepdims=True)
        check("any", rare, axis=axis)
        check("all", x, axis=axis, keepdims=True)


@each("dtype", ["bool", *INTEGERS])
def test_integer_totals_widen_and_wrap(dtype):
    for shape, axis in SMALL + EMPTY:
        x = sample(shape, dtype)
        check("sum", x, axis=axis)
        check("sum", x, axis=axis, dtype="int64" if dtype == "int8" else dtype, keepdims=True)
        # Even factors would soon make it 0.
        check("prod", x | True, axis=axis)


@each("dtype", ORDERED)
def test_extremes(dtype):
    for shape, axis in SMALL:
        for x in (sample(shape, dtype, special=0.1), whole(shape, dtype)):
            for name in ("min", "max", "nanmin", "nanmax"):
                check(name, x, axis=axis, keepdims=name == "max", signed_zeros=False)
            for name in () if isinstance(axis, tuple) else ("argmin", "argmax"):
                check(name, x, axis=axis, keepdims=name == "argmax")


@each("dtype", FLOATS)
def test_positions_of_extremes_without_nan(dtype):
    for shape, axis in [((1100,), None), ((19, 70), 0), ((19, 70), 1)]:
        x = with_nans(whole(shape, dtype))
        x[0] = 1  # So that a broadcast has no slice of NaN.
        check("nanargmin", x, axis=axis)
        check("nanargmax", x, axis=axis, keepdims=True)
    with pytest.raises(ValueError, match="NaN"):
        tr.nanargmax(tr.asarray([[1, np.nan], [2, np.nan]], dtype), axis=0)


@each("name", ["min", "max", "argmin", "argmax", "nanmin", "nanmax"])
def test_an_empty_axis_has_no_extreme(name):
    with pytest.raises(ValueError):
        getattr(tr, name)(tr.zeros((0, 3)), axis=0)


def check_moments(values, axis, prefix="", names=("sum", "mean", "var", "std"), ddof=0):
    for x, a, note in pairs(values):
        count = count_of(x, axis)
        for name in names:
            options = {"axis": axis} | ({"ddof": ddof} if name in ("var", "std") else {})
            function = getattr(np, prefix + name)
            with quietly():
                exact, dtype = function(precise(x), **options), function(x, **options).dtype
                # A variance's error follows the deviations times the values, so the mean squares cover it.
                squares = np.nanmean(abs(precise(x)) ** 2, axis)
                sizes = {"var": squares, "std": squares / exact}
                size = sizes[name] if name in sizes else function(abs(precise(x)), axis)
                bound = accumulated(exact, size, count + 4, dtype)
            got = getattr(tr, prefix + name)(a, **options)
            assert_within(got, exact, bound, dtype, f"{prefix}{name} {options} of {note}")


@each("dtype", DTYPES)
def test_moments(dtype):
    names = ("mean", "var", "std") + (("sum",) if dtype in FLOATS + COMPLEX else ())
    for turn, (shape, axis) in enumerate(SMALL + EMPTY):
        check_moments(sample(shape, dtype), axis, "", names, ddof=turn % 2)


@each("dtype", FLOATS + COMPLEX)
def test_moments_with_nan(dtype):
    for turn, (shape, axis) in enumerate(SMALL + EMPTY):
        check_moments(with_nans(sample(shape, dtype), 0.4), axis, "nan", ddof=turn % 2)
        check_moments(with_nans(sample(shape, dtype), 0.02), axis)


@each("dtype", FLOATS + COMPLEX)
def test_float_products(dtype):
    for shape, axis in SMALL + EMPTY:
        factors = np.asarray(1 + sample(shape, dtype) / 64, dtype)
        for name, values in (("prod", factors), ("nanprod", with_nans(factors))):
            for x, a, note in pairs(values):
                exact = getattr(np, name)(precise(x), axis)
                bound = accumulated(exact, exact, 2 * count_of(x, axis), dtype)
                assert_within(getattr(tr, name)(a, axis), exact, bound, dtype, f"{name} {axis} of {note}")


@each("case", LARGE)
def test_large_reductions(case):
    shape, axis = case
    check("sum", sample(shape, "int16"), axis=axis)
    check("min", sample(shape, "float64"), axis=axis)
    check_moments(sample(shape, "float32") + 3, axis, names=("sum", "var"))
    if not isinstance(axis, tuple):
        # The first of several equal extremes, or of several NaNs, lies in no particular thread's share.
        check("argmin", whole(shape, "int32", limit=5000), axis=axis)
        check("argmax", with_nans(sample(shape, "float32"), 2e-5), axis=axis)


def test_float32_accumulates_in_double_precision():
    x = np.ones(200_001, "float32")
    x[0] = 2**24
    assert_same(tr.sum(tr.asarray(x)), np.float32(2**24 + 200_000))
    assert_same(tr.cumsum(tr.asarray(x)), np.cumsum(x, dtype="float64").astype("float32"))
    huge = np.float32([1e20, 3e20])
    assert_same(tr.std(tr.asarray(huge)), np.float32(double(huge).std()))


def test_variance_of_values_far_from_zero():
    # Subtracting the squared mean from the mean square would leave no correct digit.
    x = 2.0**30 + whole(150_000, "float64")
    exact = precise(x).var()
    assert_within(tr.var(tr.asarray(x)), exact, roundings(x.mean() * exact**0.5, "float64", 4), "float64")


def check_running_sums(values, axis, name="cumsum"):
    for x, a, note in pairs(values):
        exact, size = (getattr(np, name)(terms, axis) for terms in (precise(x), abs(precise(x))))
        bound = accumulated(exact, size, x.shape[axis], x.dtype)
        assert_within(getattr(tr, name)(a, axis), exact, bound, x.dtype, f"{name} {axis} of {note}")


@each("dtype", DTYPES)
def test_running_totals(dtype):
    for shape, axis in SHORT_SCANS:
        x = sample(shape, dtype)
        if x.dtype.kind in "fc":
            check_running_sums(x, axis)
            check_running_sums(with_nans(x), axis, "nancumsum")
            # Powers of i, or of -1, multiply exactly.
            turns = np.array([1, -1, 1j, -1j] if dtype in COMPLEX else [1, -1, -1, 1], dtype)
            terms, factors = whole(shape, dtype, limit=1), turns[whole(shape, "uint8")]
            check("nancumprod", with_nans(factors), axis=axis, signed_zeros=False)
        else:
            terms, factors = x, x | True
            check("cumsum", x, axis=axis, dtype=dtype)
        check("cumulative_sum", terms, axis=axis, include_initial=True)
        check("cumulative_prod", factors, axis=axis, include_initial=True, signed_zeros=False)
    check("cumsum", whole((7, 9), dtype))


@each("dtype", ORDERED)
def test_running_extremes(dtype):
    for shape, axis in SHORT_SCANS:
        for name in ("minimum", "maximum"):
            evaluate(f"xp.{name}.accumulate(x, {axis})", x=with_nans(sample(shape, dtype), 0.005))


@each("case", LONG_SCANS)
def test_long_scans(case):
    shape, axis = case
    check_running_sums(sample(shape, "float32"), axis)
    check("cumulative_sum", sample(shape, "bool"), axis=axis, include_initial=True)
    check("cumprod", sample(shape, "int64") | 1, axis=axis)
    evaluate(f"xp.maximum.accumulate(x, {axis})", x=with_nans(sample(shape, "float64"), 1e-5))


def test_a_scan_of_more_than_a_thousand_chunks():
    x = sample(2**20 + 1025, "uint8")
    assert_same(tr.cumsum(tr.asarray(x)), np.cumsum(x))


def check_quantiles(name, values, **options):
    for x, a, note in pairs(values):
        picks = options.get("method") in ("lower", "higher", "nearest")
        dtype = x.dtype if picks or x.dtype.kind == "f" else np.dtype("float64")
        if not picks and np.ndim(options.get("q")) > 0:
            dtype = np.dtype("float64")
        with quietly():
            want = getattr(np, name)(x if picks else double(x), **options)
        got = getattr(tr, name)(a, **options)
        if picks:
            assert_same(got, np.asarray(want, dtype), f"{name} {options} of {note}")
        else:
            # The place in the sorted row is itself rounded, in proportion to the row's length.
            bound = accumulated(want, np.nanmax(abs(double(x)), initial=0), x.size + 4, dtype)
            assert_within(got, want, bound, dtype, f"{name} {options} of {note}")


@each("dtype", ["int8", "uint32", "int64", *FLOATS])
def test_medians_and_quantiles(dtype):
    for shape, axis in SMALL[1:7]:
        x = sample(shape, dtype)
        for prefix, values in (("", with_nans(x, 0.002)), ("nan", with_nans(x, 0.4))):
            check_quantiles(prefix + "median", values, axis=axis, keepdims=axis == 0)
            check_quantiles(prefix + "percentile", values, q=12.5, axis=axis)
    for method in METHODS:
        x = sample((6, 21), dtype)
        check_quantiles("quantile", x, q=[[0, 0.125], [0.37, 1]], axis=1, method=method, keepdims=True)
        check_quantiles("nanquantile", with_nans(x), q=[0, 0.25, 0.5, 0.9, 1], axis=0, method=method)


@each("case", [((150_000,), None), ((3000, 7), 0), ((20_000, 4), 1)])
def test_large_quantiles(case):
    shape, axis = case
    check_quantiles("quantile", sample(shape, "float32"), q=[0.01, 0.5, 1], axis=axis)


def test_the_median_of_infinities_and_of_nothing():
    x = tr.asarray([[1, np.inf, np.inf, np.inf], [-np.inf, -np.inf, 0, 1]])
    assert_same(tr.median(x, 1), np.array([np.inf, -np.inf]))
    assert_same(tr.quantile(x, 0.4, 1), np.array([np.inf, -np.inf]))
    check("median", np.zeros((0, 3)), axis=0)
