"""A result that is in range is right, even if the plain formula would overflow or underflow on its way."""

import math

import numpy as np
from oracle import assert_same, assert_within, each, roundings

import trine as tr

LARGEST, TINIEST = np.finfo("float64").max, 5e-324
SCALES = [2.0**1020, 1e200, 2.0**511, 1, 2.0**-452, 1e-160, 1e-200, 2.0**-1020]


def assert_close(got, want, count=4, note=""):
    __tracebackhide__ = True
    want = np.asarray(want)
    assert_within(got, want, roundings(abs(want), "float64", count), want.dtype, note)


@each("order", [2, 3, 1.5, 40, -1, -2])
def test_vector_norms(order):
    scales = np.array(SCALES)
    want = (3.0**order + 4.0**order) ** (1 / order) * scales
    for x in ([3.0, -4], [3j, 2.4 + 3.2j]):
        assert_close(tr.linalg.norm(np.outer(scales, x), order, 1), want, 8)
        assert_close(tr.linalg.norm(np.outer(x, scales), order, 0, True), want[None], 8)


def test_norms():
    assert_close(tr.linalg.norm([3e200, 4e200]), 5e200)
    assert_same(tr.linalg.norm([3 * TINIEST, 4 * TINIEST]), 5 * TINIEST)
    assert_close(tr.linalg.norm([1e300, 1, 1e-300]), 1e300)
    for scale in (2.0**600, 2.0**-600):
        assert_same(tr.linalg.norm(tr.full((300, 300), scale)), 300 * scale)
    assert_within(tr.linalg.norm(np.float32([1e30, 1]), 20), 1e30, 1e23, "float32")
    for order in (2, 3, -2):
        for x in ([0.0, 0], [np.inf, 1], [np.nan, np.inf], [0.0, 1]):
            with np.errstate(all="ignore"):
                assert_close(tr.linalg.norm(x, order), np.linalg.norm(x, order))
    assert int(tr.linalg.matrix_rank(np.full((2, 2), 1e308))) == 1


def test_distances():
    points = np.outer([0, *SCALES], [3, 4])
    want = np.array([[math.dist(a, b) for b in points] for a in points])
    assert_close(tr.spatial.cdist(points, points), want)
    assert_close(tr.spatial.pdist(points), want[np.triu_indices(len(points), 1)])


def test_round():
    assert_same(tr.round(1e300, 12), 1e300)
    assert_same(tr.round(1e300 + 0.126j, 12), 1e300 + 0.126j)
    for dtype in ("float16", "float32", "float64"):
        limits = np.finfo(dtype)
        x = np.array([0, 1.5, -700.5, limits.max, np.inf, np.nan], dtype)
        for decimals in (2, 5, 40, 400, 2**62):
            assert_same(tr.round(x, decimals), x, decimals)
        assert_same(tr.round(x, -400), np.array([0, 0, -0.0, 0, np.inf, np.nan], dtype))
    assert_same(tr.round(np.float16([60000, 4]), -5), np.float16([np.inf, 0]))
    assert_within(tr.round(1.26e-310, 311), 1.3e-310, TINIEST, "float64")
    assert_same(tr.round(np.int32([5, -7]), -400), np.int32([0, 0]))


@each("name", ["mean", "nanmean", "median", "nanmedian"])
def test_averages(name):
    average = getattr(tr, name)
    for unit in (2.0**1021, TINIEST):
        x = np.tile([unit, 5 * unit], (3, 2000))
        assert_same(average(x), 3 * unit)
        assert_same(average(x, 1), np.full(3, 3 * unit))
    if "mean" in name:
        assert_same(average([complex(LARGEST, TINIEST)] * 2), complex(LARGEST, TINIEST))


def test_a_variance_that_overflows_is_not_nan():
    assert_same(tr.var([LARGEST, -LARGEST] * 300), np.inf)


@each("dtype", ["float32", "float64", "complex64", "complex128"])
def test_a_product_comes_back_in_any_order(dtype):
    large = 2.0 ** (np.finfo(dtype).maxexp - 2)
    factors = np.array([large, 1 / large] * 40_000 + [-3], dtype)
    for x in (factors, np.sort(factors), np.sort(factors)[::-1]):
        assert_same(tr.prod(x), np.array(-3, dtype), signed_zeros=False)
        assert_same(tr.prod(np.stack([x, x], 1), 0), np.full(2, -3, dtype), signed_zeros=False)
    assert_same(tr.prod(np.append(factors[::2], factors[:1] * 0)), np.zeros((), dtype), signed_zeros=False)


def test_products_at_the_ends_of_the_range():
    x = np.array(
        [[TINIEST, 1, 1], [LARGEST, 1, 1], [LARGEST] * 3, [TINIEST] * 3, [np.inf, 0, 1], [-0.0, 9, 9]]
    )
    assert_same(tr.prod(x, 1), np.array([TINIEST, LARGEST, np.inf, 0, np.nan, -0.0]))
    assert_close(tr.linalg.det(np.diag([1e300, 1e300, 1e-300, 3e-300])), 3.0)


def test_linspace():
    assert_same(tr.linspace(0, 4 * TINIEST, 41)[::10], np.arange(5) * TINIEST)
    assert_same(tr.linspace(-LARGEST, LARGEST, 3), np.array([-LARGEST, 0, LARGEST]))
    assert_same(tr.linspace(np.inf, np.inf, 3), np.full(3, np.inf))


def test_interp():
    for point, value in ((LARGEST, 1), (1, LARGEST), (2.0**-900, 2.0**900), (2.0**900, 2.0**-900)):
        assert_close(tr.interp(point / 2, [-point, point], [-value, value]), value / 2)


def test_interp_beside_nan():
    for at, points, values in (
        ([2.0, 3, 4], [np.nan, 3], [4, 8]),
        ([2.0, 3, 4], [3, np.nan], [4, 8]),
        ([0.5], [0, 1], [complex(np.nan, 2), 4j]),
        ([0.5], [0, 1], [complex(np.inf, 2), complex(np.inf, 4)]),
    ):
        assert_same(tr.interp(at, points, values), np.interp(at, points, values), points)


def test_isclose():
    huge = complex(LARGEST, LARGEST)
    assert tr.isclose([0, huge * (1 - 1e-9)], huge).tolist() == [False, True]
    assert tr.isclose([-LARGEST, 0, np.inf], LARGEST, rtol=1.5).tolist() == [False, True, False]


def test_densities_between_distant_edges():
    for edges in (np.int8([-128, 0, 127])[::2], np.float16([-40000, 40000]), np.int64([-(2**63), 2**63 - 1])):
        width = float(edges[1]) - float(edges[0])
        assert_close(tr.histogram([0, 1], edges, density=True)[0], [1 / width])
