"""Nothing is rounded too early: not a key or a bound, nor a total, nor an ill-conditioned matrix."""

import itertools
from bisect import bisect_left, bisect_right
from fractions import Fraction

import numpy as np
import pytest
from oracle import assert_same, assert_within, check, each, eps, pairs, roundings

import trine as tr

# Linear algebra in single precision


@each("dtype", ["float32", "complex64"])
def test_a_line_fit_keeps_its_intercept(dtype):
    t = np.arange(4000, dtype=dtype)
    a, b = np.stack([t, np.ones_like(t)], 1), 2 * t + 50
    fit = tr.linalg.lstsq(a, b)
    assert_within(fit.solution, np.array([2.0, 50]), 50 * eps(dtype), dtype)
    assert int(fit.rank) == 2
    want = np.linalg.pinv(a)
    assert_within(tr.linalg.pinv(a), want, roundings(abs(want).max(1, keepdims=True), dtype, 2), dtype)


@pytest.mark.parametrize("rows", [3, 16383, 16384])
@pytest.mark.parametrize(("a", "b"), [(1e307, 1e307), (1, 1e307), (1e307, 1e10), (1e-310, 2e-310)])
def test_lstsq_of_columns_whose_norms_are_out_of_range(rows, a, b):
    solution, _, rank, _ = tr.linalg.lstsq(np.full((rows, 1), a), np.full(rows, b))
    np.testing.assert_allclose(solution, [b / a], rtol=1e-11)
    assert rank == 1


def test_the_tolerances_of_pinv_and_lstsq():
    for dtype, small in (("float32", 2.0**-24), ("float64", 2.0**-48)):
        x = np.diag([1] * 39 + [small]).astype(dtype)
        assert float(tr.linalg.pinv(x)[-1, -1]) == pytest.approx(1 / small)
        assert float(tr.linalg.pinv(x, rtol=None)[-1, -1]) == pytest.approx(0)
        assert int(tr.linalg.matrix_rank(x)) == 39
    assert_same(
        tr.linalg.lstsq([[2.0, 0], [0, 0]], [2.0, 1], -1).solution, np.array([1.0, 0]), signed_zeros=False
    )
    with pytest.raises(ValueError, match="one tolerance"):
        tr.linalg.pinv(x, 0.1, rtol=0.1)


@each("dtype", ["float32", "complex64"])
def test_ill_conditioned_systems_in_single_precision(dtype):
    # These are neighbouring Fibonacci numbers, so the determinant is 1 and the condition number 2e8.
    x = np.array([[10946, 6765], [6765, 4181]], dtype)
    inverse = np.array([[4181.0, -6765], [-6765, 10946]])
    for got, want in (
        (tr.linalg.det(x), 1.0),
        (tr.linalg.inv(x), inverse),
        (tr.linalg.solve(x, np.array([1, 0], dtype)), inverse[0]),
        (tr.linalg.cholesky(x), np.array([[10946, 0], [6765, 1]]) / 10946**0.5),
    ):
        assert_within(got, want, roundings(np.abs(want), dtype, 2), dtype)
    assert_within(tr.linalg.slogdet(x).logabsdet, 0.0, 2 * eps(dtype), "float32")


# Variances

PATTERN = np.tile([0, 1, 3, 7, 2, 9, 4], 6000)


@each("name", ["var", "std", "nanvar", "nanstd"])
@each("centre", [1e12, -(2.0**52), 1e15 - 1e12j, np.int32(2**31 - 10), -(2**63), np.uint64(2**64 - 10)])
def test_variance_far_from_zero(centre, name):
    x = centre + PATTERN.astype(np.asarray(centre).dtype)
    want = (444 / 49) ** (0.5 if "std" in name else 1)
    for values, axis in ((x, None), (x.reshape(-1, 5), 0), (x.reshape(-1, 14), 1)):
        for host, array, note in pairs(values):
            wanted = np.full(host.sum(axis).shape, want)
            assert_within(getattr(tr, name)(array, axis), wanted, 1e-12, "float64", note)


@each("centre", [1e15, 1e15j])
def test_variance_far_from_zero_among_nans(centre):
    x = np.full((PATTERN.size, 2), np.nan, type(centre))
    x[:, 1] = centre + PATTERN * (centre / abs(centre))
    assert_within(tr.nanvar(x), 444 / 49, 1e-12, "float64")
    assert_within(tr.nanvar(x, 0), np.array([np.nan, 444 / 49]), 1e-12, "float64")


def test_the_arguments_of_a_variance():
    check("var", np.arange(4.0), dtype="complex64")
    with pytest.raises(ValueError, match="not both"):
        tr.var([1, 2], ddof=1, correction=0)


# Keys and bounds

NEIGHBOURS = {
    "float16": [-np.inf, 0.1, 2048, 2050],
    "float32": [-(2.0**63), 0.1, 0.7, 2**24, 2**53, 2.0**64, np.inf],
    "float64": [-(2.0**63), -0.5, 0.1, 2**53, 2**53 + 2, 2.0**63, 2.0**64],
    "int8": [-128, 0, 127],
    "int64": [-(2**63), 1 - 2**63, -1, 2049, 2**24 + 1, 2**53, 2**53 + 1, 2**53 + 3, 2**63 - 1],
    "uint64": [0, 2**53, 2**53 + 1, 2**53 + 2, 2**63 - 2, 2**63, 2**64 - 1],
}


@each("dtypes", list(itertools.permutations(NEIGHBOURS, 2)))
def test_keys_are_compared_exactly(dtypes):
    # Python compares its integers and floats exactly.
    table, keys = (np.array(NEIGHBOURS[dtype], dtype) for dtype in dtypes)
    entries, numbers, array = table.tolist(), keys.tolist(), tr.asarray(table)
    for side, bisect in (("left", bisect_left), ("right", bisect_right)):
        want = [bisect(entries, key) for key in numbers]
        assert tr.searchsorted(array, keys, side).tolist() == want
        assert [int(tr.searchsorted(array, key, side)) for key in numbers] == want
    want = [key in entries for key in numbers]
    assert tr.isin(keys, array).tolist() == want
    assert [bool(tr.isin(key, array)) for key in numbers] == want
    assert [bool(tr.isin(array, key).any()) for key in numbers] == want
    want = [sum(low <= key < high for key in numbers) for low, high in itertools.pairwise(entries)]
    want[-1] += numbers.count(entries[-1])
    assert tr.histogram(keys, array)[0].tolist() == want


def test_a_python_key_is_not_rounded():
    assert int(tr.searchsorted(np.float32([0.1, 0.2, 16777216]), 16777217)) == 3
    assert int(tr.searchsorted(np.int64([1, 2**63 - 1]), np.nan)) == 2
    assert not tr.isin(np.nan, np.int64([0, 2**63 - 1]))


def test_a_strong_range_is_not_rounded():
    x = np.float32([0.7, 0.8, 0.9, 1.1])
    for number in (np.float64, tr.asarray):
        assert tr.histogram(x, 4, (number(0.7), number(1.1)))[0].tolist() == [0, 2, 0, 0]
    check("histogram", x, bins=4, range=(np.float64(0.7), 2))
    check("histogram", x, bins=4, range=(0.7, 1.1))


def test_quantiles_take_the_dtype_of_their_shares():
    x = np.float32([1, 2**24, 2**24 + 2])
    for name, q in (("quantile", 0.75), ("nanquantile", 0.75), ("percentile", 75.0)):
        for shares in (q, [q], np.float64(q)):
            check(name, x, q=shares)
    check("quantile", np.int64([-(2**62) - 1, 0, 2**62 + 1]), q=[0, 1])


def test_thresholds_and_tolerances_are_not_rounded():
    dark, light = tr.zeros((1, 2), "float32"), tr.asarray([[0.7, 1]], "float32")
    assert float(tr.image.difference(dark, light, threshold=0.7)) == 1
    for gap, want in ((2**53, 5), (2**53 + 1, -1)):
        assert tr.series.asof_join([gap], [0], [0], [5], tolerance=2.0**53, fill=-1).right.tolist() == [want]


# Promotion


@each(
    "dtypes", ["int16 uint16 float32", "int8 uint8 float16", "int16 uint16 complex64", "int8 uint64 float16"]
)
def test_promotion_does_not_depend_on_the_order(dtypes):
    for order in itertools.permutations(dtypes.split()):
        hosts = [np.array([1, 2], dtype) for dtype in order]
        arrays = [tr.asarray(x) for x in hosts]
        assert_same(tr.stack(arrays), np.stack(hosts), order)
        assert_same(tr.concat(arrays), np.concat(hosts), order)
        assert tr.diff(arrays[0], prepend=arrays[1], append=arrays[2]).dtype == np.result_type(*order)
        assert tr.signal.lfilter(*arrays).dtype == np.result_type(*order, "float32")
        if "complex64" not in order:
            assert_same(tr.clip(*arrays), np.clip(*hosts), order)


def test_the_numbers_in_clip_are_weak_beside_both_arrays():
    x, high = np.uint8([0, 9]), np.float16([5, 5])
    assert_same(tr.clip(x, 0.5, high), np.clip(x, 0.5, high))
    assert_same(tr.clip(x, 300, 400.5), np.array([300.0, 300]))


# Rounding once


def test_totals_of_float16_are_rounded_once():
    # In float32, the sum is 2049, which is a tie in float16.
    x, ones = tr.asarray([2048, 1, 2**-14, 0], "float16"), tr.ones(4, "float16")
    for total in (
        x.sum(),
        tr.nansum(x),
        x.mean() * 4,
        tr.nanmean(x) * 4,
        tr.cumsum(x)[-1],
        tr.diag(x).trace(),
        x @ ones,
        tr.vecdot(x, ones),
        tr.subset_dot([0, 1, 2], x, ones),
        tr.signal.convolve(x, ones, "valid")[0],
        tr.sum(x.astype("float32"), out=tr.zeros((), "float16")),
    ):
        assert_same(total, np.float16(2050))


def test_products_and_variances_of_float16_are_rounded_once():
    x = np.random.default_rng(0).uniform(1, 2, (60_000, 3)).astype("float16")
    wide = x.astype("float64")
    assert_same(tr.prod(x, 1), wide.prod(1).astype("float16"))
    assert_same(tr.cumprod(x, 1), wide.cumprod(1).astype("float16"))
    assert_same(tr.std(x, 1), wide.std(1).astype("float16"))


def test_a_long_integer_is_rounded_once():
    number = 2**60 + 2**36 + 1
    assert_same(tr.full((), number, "float32"), np.float32(2**60 + 2**37))


@each("dtype", ["int64", "uint64"])
def test_long_integers_round_to_tens_exactly(dtype):
    limits = np.iinfo(dtype)
    numbers = [0, 5, 15, 25, 26, 2**53 + 1, 2**62 + 1, 5 * 10**18, limits.max]
    numbers += [-n for n in numbers] + [limits.min] if limits.min else []
    for decimals in (-1, -3, -18, -19, -20, -400):
        want = [min(max(int(round(Fraction(n), decimals)), limits.min), limits.max) for n in numbers]
        assert_same(tr.round(np.array(numbers, dtype), decimals), np.array(want, dtype), decimals)


@pytest.mark.parametrize("x", [np.int32([20000001, 20000002, 20000003]), np.array([1e9, 1e9 + 1, 1e9 + 5])])
def test_a_narrow_dtype_rounds_an_average_and_not_its_elements(x):
    for name in ("mean", "var", "std", "nanmean", "nanvar", "nanstd"):
        result = getattr(tr, name)(x, dtype="f4")
        assert (result.dtype, result.item()) == ("f4", np.float32(getattr(np, name)(x)))


@pytest.mark.parametrize("low", [2**60, 2**60 + 3])
def test_an_integer_range_is_not_rounded(low):
    x, ends = np.int64([low - 1, low, low + 1024, low + 1025]), (low, low + 1024)
    assert tr.histogram(x, 2, ends)[0].tolist() == np.histogram(x, 2, ends)[0].tolist() == [1, 1]


def test_a_percentile_in_single_precision():
    x = np.float32([1, 2, 4])
    assert tr.percentile(x, np.float32(30)).dtype == np.percentile(x, np.float32(30)).dtype


@each("dtype", ["float32", "float64"])
@each("name", ["fmod", "remainder", "floor_divide"])
def test_remainders_beside_whole_quotients_are_exact(name, dtype):
    """A quotient that is nearly whole may be rounded up to it."""
    rng, digits = np.random.default_rng(0), np.finfo(dtype).nmant
    b = (rng.normal(size=30_000) * 2.0 ** rng.integers(-140, 60, 30_000)).astype(dtype)
    a = (np.round(rng.normal(size=b.size) * 2.0 ** rng.integers(0, digits + 4, b.size)) * b).astype(dtype)
    a = np.concatenate([a, np.nextafter(a, 0), np.nextafter(a, 2 * a)])
    b = np.tile(b, 3)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(getattr(tr, name)(a, b), getattr(np, name)(a, b))


@each("dtype", ["int8", "uint8", "int16", "uint16"])
def test_narrow_integers_divide_exactly(dtype):
    info = np.iinfo(dtype)
    a = np.arange(info.min, info.max + 1).astype(dtype)[:, None]
    b = np.array([0, 1, 2, 3, 7, 100, 127, -1, -2, -7, info.max, info.max - 1, info.min]).astype(dtype)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(tr.divmod(a, b), np.divmod(a, b))
