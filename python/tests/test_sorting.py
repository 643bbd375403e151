import numpy as np
import pytest
from oracle import (
    DTYPES,
    FLOATS,
    WIDTHS,
    assert_same,
    assert_within,
    check,
    double,
    each,
    pairs,
    roundings,
    sample,
    special_values,
    view,
    whole,
    with_nans,
)

import trine as tr

# Around the CPU's insertion sort and the GPU's tile, and then one, two and three GPU merge passes.
LENGTHS = [0, 1, 2, 24, 25, 300, 2048, 2049, 4097, 8193]
# Around the CPU's cache and the GPU's radix sort; then many short rows, and few long ones.
LARGE = [(65_536,), (65_537,), (99_999,), (100_000,), (70_000, 3), (700, 100), (20, 5000), (3, 100_001)]


def stable_order(x, axis, descending):
    """NaN is last, and ties keep their order, in either direction."""
    if descending:
        x = -x if x.dtype.kind in "fc" else ~x
    return np.argsort(x, axis, kind="stable")


def check_sorts(x, a, note, axis=-1, directions=(False, True)):
    for descending in directions:
        order, options = stable_order(x, axis, descending), {"axis": axis, "descending": descending}
        assert_same(tr.argsort(a, **options), order, f"argsort {options} of {note}")
        assert_same(tr.sort(a, **options), np.take_along_axis(x, order, axis), f"sort {options} of {note}")


@each("dtype", DTYPES)
def test_row_lengths(dtype):
    for length in LENGTHS:
        # A negative zero makes a sort of floats take another way.
        for special in (0, 0.2):
            x = sample((2, length), dtype, special=special)
            check_sorts(x, tr.asarray(x), f"{length} with {special} special")


@each("dtype", ["float16", "float32", "float64"])
def test_zeros_keep_their_order(dtype):
    # Rounding leaves zeros of both signs: few, and then mostly.
    for scale in (30, 0.5):
        values = np.round(np.random.default_rng(0).normal(0, scale, (7, 300, 5))).astype(dtype)
        for x, a, note in pairs(with_nans(values)):
            for axis in (0, 1, 2, None):
                check_sorts(x, a, note, axis)


@each("dtype", WIDTHS)
def test_axes_and_strides(dtype):
    for shape, axis in [((5, 30, 4), 0), ((5, 30, 4), 1), ((5, 30, 4), -1), ((6, 7), None), ((0, 3), 1)]:
        for x, a, note in pairs(with_nans(whole(shape, dtype))):
            check_sorts(x, a, note, axis)


@each("shape", LARGE)
@each("dtype", ["int8", "float32", "int64"])
def test_large(shape, dtype):
    x = with_nans(sample(shape, dtype), 0.01)
    check_sorts(x, tr.asarray(x), "", directions=[len(shape) == 2])


@each("dtype", ["bool", "uint16", "float16", "uint32", "float64", "complex64"])
def test_a_long_row_with_special_values(dtype):
    x = sample(100_003, dtype, special=0.3)
    check_sorts(x, view(x, "reversed"), "", directions=[dtype in FLOATS])


KEYS = {
    "constant": lambda bits: bits * 0 + 5,
    "few values": lambda bits: bits % 3 * (np.iinfo(bits.dtype).max // 3),
    "narrow": lambda bits: bits % 1000 + 2**30,
    "ascending": np.sort,
    "descending": lambda bits: np.sort(bits)[::-1],
    "of every size": lambda bits: bits >> bits % (8 * bits.itemsize),
    "one outlier": lambda bits: np.append(bits[1:] % 50_000, bits.max()),
    "three clusters": lambda bits: bits % 3 * (np.iinfo(bits.dtype).max // 4) + (bits >> 4) % 100_000,
}


@each("dtype", ["uint32", "uint64"])
@each("keys", KEYS)
def test_uneven_keys(keys, dtype):
    # Each cluster of the longer row is by itself too large for the cache.
    for length in (5000, 210_000):
        x = KEYS[keys](sample(length, dtype))
        check_sorts(x, tr.asarray(x), length, directions=[False])


@each("side", ["left", "right"])
@each("dtype", DTYPES)
def test_searchsorted(dtype, side):
    # A step of the search covers four halvings.
    for length in (0, 1, 2, 15, 16, 17, 255, 256, 4097):
        table = sample(length, dtype, special=0.3)
        sought = np.concatenate([table[:50], sample(150, dtype, 1, special=0.5)])
        ordered, order = np.sort(table), np.argsort(table)
        for x, a, note in pairs(sought[:150].reshape(10, 15)):
            want = np.searchsorted(ordered, x, side)
            assert_same(tr.searchsorted(view(ordered, "reversed"), a, side), want, f"{note} in {length}")
        assert_same(tr.searchsorted(tr.asarray(table), a, side, tr.asarray(order)), want, "with a sorter")


def test_a_sorter_does_not_count_from_the_end():
    with pytest.raises(ValueError, match="negative index"):
        tr.searchsorted([5, 2, 1], 2, sorter=[-1, 1, 0])


def test_large_and_mixed_searches():
    table, sought = np.sort(whole(70_000, "int16", limit=9000)), 5000 * sample(140_000, "float32")
    assert_same(tr.searchsorted(tr.asarray(table), tr.asarray(sought)), np.searchsorted(table, sought))


def check_unique(values):
    for x, a, note in pairs(values):
        # NumPy leaves open which zero stands for both.
        want = np.unique(x, return_index=True, return_inverse=True, return_counts=True, equal_nan=False)
        assert_same(tr.unique_all(a), want, note, signed_zeros=False)
        assert_same(tr.unique_values(a), want[0], note, signed_zeros=False)
        assert_same(tr.unique_counts(a), want[::3], note, signed_zeros=False)
        assert_same(tr.unique_inverse(a), want[::2], note, signed_zeros=False)


@each("dtype", DTYPES)
def test_unique(dtype):
    for shape in [(), (0,), (2, 0), (1,), (13, 17), (2100,)]:
        check_unique(sample(shape, dtype, special=0.5))
        x = with_nans(whole(shape, dtype))
        check("unique", x)
        check("unique", x, return_index=True, return_inverse=True, return_counts=True)


def test_large_unique():
    check_unique(whole(140_000, "int32", limit=40_000))


@each("first", DTYPES)
def test_isin(first):
    for second in dict.fromkeys([first, "int8", "uint64", "float32"]):
        for count in (0, 1, 40):
            x, y = whole((9, 11), first, limit=20), whole(count, second, 1, limit=20)
            check("isin", x, y, invert=count == 1)
    check("isin", sample(300, first, special=0.5), special_values(first)[::2])


def test_large_isin():
    check("isin", whole(140_000, "int32", limit=10**5), whole(70_000, "int64", 1, limit=10**5))


@each("options", [{}, {"left": -7, "right": 9}, {"period": 2.5}])
@each("dtype", ["int16", "float32", "float64", "complex128"])
def test_interp(dtype, options):
    for count, size in [(1, 20), (2, 20), (17, 0), (300, 2000)] + [(5000, 140_000)] * (dtype == "float64"):
        points, values = np.sort(sample(count, "float64")), sample(count, dtype, 1)
        at = np.concatenate([2 * sample(size, "float64", 2), points[:size]])
        got = tr.interp(view(at, "stepped"), view(points, "reversed"), view(values, "offset"), **options)
        want = np.interp(at, points, values, **options)
        # Each side rounds a slope, a distance, their product and a sum.
        assert_within(got, want, roundings(2 * abs(double(values)).max(), "float64", 4), want.dtype, count)


def test_interp_at_nothing_needs_no_points():
    assert_same(tr.interp([], [], []), np.zeros(0))


def test_interp_of_special_values():
    points, values = np.array([0, 1, 1, 2, 3, 4.0]), np.array([1, 2, 5, np.inf, np.inf, np.nan])
    at = np.array([-np.inf, 0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, np.inf, np.nan])
    assert_same(tr.interp(*map(tr.asarray, (at, points, values))), np.interp(at, points, values))
