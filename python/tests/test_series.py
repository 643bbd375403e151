import numpy as np
import pytest
from oracle import INTEGERS, accumulated, assert_same, assert_within, double, each, pairs, sample, view, whole
from real_data import digits, ecg

import trine as tr

DIRECTIONS = ["backward", "forward", "nearest"]
JOINS = ["inner_join", "asof_join"]


def keys(count, dtype="int64", seed=0, limit=20):
    """With repeats and gaps."""
    return np.sort(whole(count, dtype, seed, limit))


def check_inner(left, right, left_values=None, right_values=None, arrays=None, note=""):
    """Against a comparison of every pair."""
    __tracebackhide__ = True
    left_values = np.arange(len(left)) if left_values is None else left_values
    right_values = np.arange(len(right)) if right_values is None else right_values
    rows, others = np.nonzero(left[:, None] == right)
    want = left[rows].astype(np.result_type(left, right)), left_values[rows], right_values[others]
    assert_same(tr.series.inner_join(*(arrays or (left, left_values, right, right_values))), want, note)


def asof_rows(left, right, direction="backward", tolerance=None, allow_exact_matches=True):
    """The right row for each left key, or -1. Python's numbers do not overflow."""

    def row_for(key):
        gaps = [(0 if other == key else other - key, row) for row, other in enumerate(right.tolist())]
        gaps = [(gap, row) for gap, row in gaps if gap != 0 or allow_exact_matches]
        before = [(-gap, row) for gap, row in gaps if gap <= 0 and direction != "forward"][-1:]
        after = [(gap, row) for gap, row in gaps if gap >= 0 and direction != "backward"][:1]
        gap, row = min(before + after, key=lambda found: found[0], default=(0, -1))
        return row if tolerance is None or gap <= tolerance else -1

    return np.array([row_for(key) for key in left.tolist()], "int64")


def check_asof(left, right, **options):
    __tracebackhide__ = True
    values = np.arange(len(left))
    got = tr.series.asof_join(left, values, right, np.arange(len(right)), fill=-1, **options)
    want = left.astype(np.result_type(left, right)), values, asof_rows(left, right, **options)
    assert_same(got, want, str(options))


def test_a_missing_date_loses_no_later_match():
    series = [1, 2, 3], [10, 20, 30], [1, 3, 4], [2, 0.5, 9]
    joined = tr.series.inner_join(*series)
    assert_same((joined.keys, joined.left * joined.right), (np.array([1, 3]), np.array([20.0, 15])))
    joined = tr.series.asof_join(*series)
    assert_same((joined.keys, joined.left * joined.right), (np.array([1, 2, 3]), np.array([20.0, 40, 15])))


def test_an_electrocardiogram_at_two_rates():
    x = ecg(100_003)
    thirds, fifths = np.arange(0, x.size, 3), np.arange(0, x.size, 5)
    series = thirds, x[thirds], fifths, x[fifths]
    assert_same(tr.series.inner_join(*series), (np.arange(0, x.size, 15), x[::15], x[::15]))
    assert_same(tr.series.asof_join(*series), (thirds, x[thirds], x[thirds // 5 * 5]))


@each("counts", [(0, 0), (0, 5), (5, 0), (1, 1), (1, 60), (60, 1), (15, 15), (300, 500)])
def test_sizes(counts):
    left, right = keys(counts[0]), keys(counts[1], seed=1)
    check_inner(left, right)
    for direction in DIRECTIONS:
        check_asof(left, right, direction=direction)


def test_right_keys_that_do_not_repeat():
    for count in (0, 1, 300):
        check_inner(keys(count, limit=40), np.unique(keys(15, seed=1, limit=30)))
        check_inner(keys(count, limit=40) / 2, np.array([-np.inf, -0.0, 3.5, np.inf]))


def test_series_that_do_not_overlap():
    for left, right in [(keys(9), keys(9) + 100), (keys(9) + 100, keys(9))]:
        check_inner(left, right)
        for direction in DIRECTIONS:
            check_asof(left, right, direction=direction)


@each("exact", [True, False])
@each("direction", DIRECTIONS)
def test_tolerances(direction, exact):
    for dtype in ["int64", "float64"]:
        left, right = keys(60, dtype, limit=30), keys(25, dtype, seed=1, limit=25)
        for tolerance in [None, 0, 1, 2.5, np.inf]:
            check_asof(left, right, direction=direction, tolerance=tolerance, allow_exact_matches=exact)


@each(
    "dtypes",
    [
        ("uint8", "uint8"),
        ("float32", "float32"),
        ("int8", "uint8"),
        ("int32", "float64"),
        ("int64", "uint64"),
    ],
)
def test_dtypes_of_keys(dtypes):
    left, right = keys(40, dtypes[0]), keys(30, dtypes[1], seed=1)
    check_inner(left, right)
    check_asof(left, right, direction="nearest", tolerance=1)


@each("dtype", ["int8", "int64", "uint64"])
def test_keys_at_the_ends_of_their_range(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    left = np.array([low, low + 1, (low + high) // 2, (low + high) // 2 + 1, high - 1, high], dtype)
    for right in [left[[0, -1]], left[:1], left[-1:]]:
        check_inner(left, right)
        for tolerance in [None, 1, high - low - 1]:
            check_asof(left, right, direction="nearest", tolerance=tolerance)


def test_nanoseconds_stay_exact():
    now = 1_700_000_000_000_000_000
    left, right = now + keys(40), now + keys(30, seed=1)
    check_inner(left, right)
    check_asof(left, right, direction="nearest", tolerance=1)


def test_infinite_keys_and_signed_zeros():
    left, right = np.array([-np.inf, -0.0, 0.0, 1, np.inf]), np.array([-np.inf, 0.0, -0.0, np.inf])
    check_inner(left, right)
    for direction in DIRECTIONS:
        check_asof(left, right, direction=direction, tolerance=5)


def test_values_with_more_axes_and_any_layout():
    left, right = keys(20), keys(15, seed=1)
    rows = asof_rows(left, right, tolerance=1)
    for layout in ["reversed", "stepped", "offset"]:
        x, y = sample((20, 3), "uint8"), sample((15, 2, 2), "complex64")
        arrays = [view(values, layout) for values in (left, x, right, y)]
        check_inner(left, right, x, y, arrays, layout)
        want = np.where(rows[:, None, None] < 0, np.nan, y[rows])
        assert_same(tr.series.asof_join(*arrays, tolerance=1), (left, x, want), layout)


@pytest.mark.parametrize(
    ("dtype", "fill", "result"),
    [
        ("int32", None, "float64"),
        ("float32", None, "float32"),
        ("int32", -1, "int32"),
        ("int32", 0.5, "float64"),
        ("float32", 0, "float32"),
        ("bool", False, "bool"),
    ],
)
def test_fills(dtype, fill, result):
    got = tr.series.asof_join([1, 2], [0, 0], [2], np.ones(1, dtype), fill=fill)
    assert_same(got.right, np.array([np.nan if fill is None else fill, 1], result))


@each("name", JOINS)
def test_results_do_not_follow_their_inputs(name):
    series = [tr.arange(4) for _ in range(4)]
    joined = getattr(tr.series, name)(*series)
    for array in series:
        array[...] = 9
    for array in joined:
        np.testing.assert_array_equal(array, np.arange(4))


@each("name", JOINS)
@each("side", ["left", "right"])
@pytest.mark.parametrize(
    ("bad", "values", "error", "message"),
    [
        ([1, 3, 2, 0], [0] * 4, ValueError, "keys are not sorted: 2 at position 2 follows 3"),
        (np.array([5, 4], "uint8"), [0] * 2, ValueError, "keys are not sorted: 4 at position 1 follows 5"),
        ([1, np.nan, 2], [0] * 3, ValueError, "key at position 1 is NaN"),
        ([np.nan], [0], ValueError, "key at position 0 is NaN"),
        ([1, 2], [0] * 3, tr.ShapeError, r"keys must be 1-d and as long .* are \(2,\) and \(3,\)"),
        ([[1, 2]], [0] * 2, tr.ShapeError, "keys must be 1-d"),
        ([1], 0, tr.ShapeError, "keys must be 1-d and as long as their values"),
        ([1j], [0], TypeError, "keys cannot be complex128"),
        ([True], [0], TypeError, "keys cannot be bool"),
        ([2**53 + 1], [0], ValueError, f"key {2**53 + 1} cannot be compared exactly as float64"),
    ],
)
def test_bad_keys(name, side, bad, values, error, message):
    good = ([1.0, 2.0], [0, 0])
    with pytest.raises(error, match=f"{name}: the {side} {message}"):
        getattr(tr.series, name)(*((bad, values, *good) if side == "left" else (*good, bad, values)))


def test_the_largest_integer_is_not_taken_for_the_next():
    # As float64 it is 2**63, which a saturating cast brings back to itself.
    with pytest.raises(ValueError, match=f"the left key {2**63 - 1} cannot be compared exactly as float64"):
        tr.series.inner_join([2**63 - 1], [0], np.array([2**63], "uint64"), [0])


def test_bad_options():
    series = [[1, 2]] * 4
    for tolerance in [-1, np.nan, 1j]:
        with pytest.raises(ValueError, match="asof_join: the tolerance must be 0 or more"):
            tr.series.asof_join(*series, tolerance=tolerance)
    with pytest.raises(ValueError, match="asof_join: 'up' is not one of backward, forward, nearest"):
        tr.series.asof_join(*series, direction="up")
    with pytest.raises(OverflowError, match="-1 is out of range for uint8"):
        tr.series.asof_join([1], [1], [2], np.ones(1, "uint8"), fill=-1)


# subset_dot


@each("dtype", INTEGERS)
def test_every_type_of_index(dtype):
    assert_same(tr.subset_dot(np.array([2, 3, 4], dtype), np.arange(9), np.arange(9)), 29)
    # The top of a narrow type must not be read as negative.
    top = min(np.iinfo(dtype).max, 70_000)
    assert_same(tr.subset_dot(np.array([top], dtype), np.arange(70_001), np.arange(70_001)), top * top)


def test_the_bright_pixels_of_the_digits():
    a, b = digits().ravel(), digits()[::-1].ravel()
    bright = np.flatnonzero(a > 8)
    assert_same(tr.subset_dot(bright, a, b), a[bright] @ b[bright])


@each("dtype", ["float32", "float64", "complex128"])
def test_repeated_and_negative_indices(dtype):
    a, b, indices = sample(1001, dtype), sample(1001, dtype, 1), whole(50_001, "int64", limit=1000)
    terms = double(a)[indices] * b[indices]
    # Each product is rounded to the dtype, as the total is.
    sizes = np.abs(terms).sum()
    assert_within(
        tr.subset_dot(indices, a, b), terms.sum(), accumulated(sizes, sizes, terms.size, dtype), dtype
    )


@each("dtypes", [("int8", "int8"), ("uint8", "uint8"), ("uint8", "int16"), ("bool", "bool")])
def test_integers_widen_before_they_multiply(dtypes):
    a, b, indices = sample(99, dtypes[0]), sample(99, dtypes[1], 1), np.arange(0, 99, 2)
    want = (a.astype("int64") * b)[indices].sum()
    assert_same(tr.subset_dot(indices, a, b), want.astype(np.result_type(a, b).type(0).sum().dtype))


def test_subsets_of_views():
    b = whole(50, "float64", 1)
    data, places = pairs(whole(50, "float64")), pairs(whole(20, "int64", limit=49))
    for (x, a, note), (indices, given, _) in zip(data, places, strict=True):
        assert_same(tr.subset_dot(given, a, b), x[indices] @ b[indices], note, signed_zeros=False)


def test_only_the_subset_counts():
    x = np.array([np.nan, 2, np.inf])
    assert_same(tr.subset_dot([1], x, x), 4.0)
    assert_same(tr.subset_dot([], x, x), 0.0)
    assert_same(tr.subset_dot([], x[:0], x[:0]), 0.0)


def test_bad_subsets():
    x = np.arange(9)
    for index in [9, -10, np.uint64(2**64 - 1)]:
        with pytest.raises(IndexError, match=f"index {index} is out of range for axis 0 of size 9"):
            int(tr.subset_dot(np.array([index]), x, x))
    for indices in [[1.0], [True]]:
        with pytest.raises(TypeError, match=r"subset_dot: indices must be integers, not (float64|bool)"):
            tr.subset_dot(indices, x, x)
    for a, b in [(x, x[1:]), (x[None], x[None])]:
        with pytest.raises(tr.ShapeError, match=r"subset_dot: shapes .* must be 1-d and equal"):
            tr.subset_dot([0], a, b)
