"""The ways that functions take only for long inputs: counting, blocks, early answers and batches."""

import numpy as np
import pytest
from oracle import assert_same
from scipy import stats

import trine as tr

RNG = np.random.default_rng(0)


def stored(values):
    x = tr.array(values)
    tr.eval(x)
    return x


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "uint16", "float16"])
def test_narrow_elements_are_sorted_by_counting(dtype):
    size = np.dtype(dtype).itemsize
    bits = RNG.integers(0, 2 if dtype == "bool" else 256**size, 65 * 256**size).astype(f"u{size}")
    x = bits.view(dtype)
    x = np.where(np.isnan(x) | (x == 0), np.zeros((), dtype), x)
    expected = np.sort(x, stable=True)
    given = stored(x)
    tr.reset_peak_bytes()
    held = tr.stats()["bytes_in_use"]
    assert_same(tr.sort(given), expected)
    assert tr.stats()["peak_bytes"] - held < 4 * x.nbytes + 16 * 256**size
    assert_same(tr.sort(given[None], descending=True), expected[None, ::-1])


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float32", "float64"])
@pytest.mark.parametrize("size", [64, 1000, 65536, 70001])
def test_the_first_extreme_is_found_wherever_it_is(dtype, size):
    for places in [0], [size - 1], [size // 3, size - 2], [size - 40, size - 3], []:
        for name, filler, extreme in ("argmax", 0, 1), ("argmin", 1, 0):
            x = np.full(size, filler, dtype)
            x[places] = extreme
            if x.dtype.kind == "f" and len(places) == 2:
                x[places[1] :] = np.nan
            assert_same(getattr(tr, name)(stored(x)), getattr(np, name)(x))
            rows = np.stack([x, x[::-1]])
            assert_same(getattr(tr, name)(stored(rows), 1), getattr(np, name)(rows, 1))
            assert_same(getattr(tr, name)(stored(rows).T), getattr(np, name)(rows.T))


@pytest.mark.parametrize("place", [0, 5000, 99_999, None])
def test_one_element_decides_any_and_all(place):
    mask = np.zeros(100_000, bool)
    mask[place : None if place is None else place + 1] = place is not None
    some, most = stored(mask), stored(~mask)
    launches = tr.stats()["launches"]
    assert (bool(some.any()), bool(most.all())) == (mask.any(), not mask.any())
    if place == 5000 and tr.default_device().name == "openmp":
        assert tr.stats()["launches"] - launches <= 2
    assert (some[None].any(1).shape, some[None].argmax(1).shape) == ((1,), (1,))
    some[...] = False
    assert not some.any()


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_extremes_pass_over_nan_beside_infinities(dtype):
    x = np.array(
        [[np.nan, np.inf, np.inf], [np.nan, -np.inf, np.nan], [np.nan] * 3, [2, np.nan, -0.0]], dtype
    )
    with np.errstate(all="ignore"), pytest.warns(RuntimeWarning):
        expected = np.nanmin(x, 1), np.nanmax(x, 1)
    assert_same(tr.nanmin(stored(x), 1), expected[0])
    assert_same(tr.nanmax(stored(x), 1), expected[1])
    assert tr.nanargmin(stored(x[[0, 1, 3]]), 1).tolist() == [1, 1, 2]
    assert tr.nanargmax(stored(x[[0, 1, 3]]), 1).tolist() == [1, 1, 0]
    with pytest.raises(ValueError, match="all NaN"):
        tr.nanargmax(stored(x), 1)


@pytest.mark.parametrize("repeats", [0, 1, 30_000])
def test_the_last_of_many_picks_wins(repeats):
    picks = RNG.permutation(100_000)[:90_000]
    picks[len(picks) - repeats :] = picks[:repeats] - 100_000
    for shape in (100_000,), (100_000, 2):
        values, expected = RNG.random((90_000, *shape[1:])), np.zeros(shape)
        actual = stored(expected)
        expected[picks] = values
        actual[stored(picks)] = stored(values)
        assert_same(actual, expected)


@pytest.mark.parametrize("offset", [0, -(2**63) + 500, 2**63 - 1500])
def test_close_integers_are_looked_up_in_a_table(offset):
    sought = RNG.integers(-500, 1500, (300, 300)) + offset
    sought[0, :2] = -(2**63), 2**63 - 1
    candidates = RNG.integers(0, 1000, 700) + offset
    assert_same(tr.isin(stored(sought), stored(candidates)), np.isin(sought, candidates))
    narrow = sought.astype("uint8")
    assert_same(tr.isin(stored(narrow), stored(candidates)), np.isin(narrow, candidates))


@pytest.mark.parametrize("rows", [100_000, 102_400])
def test_short_rows_are_taken_in_bands(rows):
    x = RNG.random((rows, 3))
    for function in (
        lambda xp, x: xp.tile(x, 2),
        lambda xp, x: x[:, [2, 0, 2]],
        lambda xp, x: xp.repeat(x[:, :2], 2, 0),
        lambda xp, x: x[:, ::-1] - x[0],
    ):
        assert_same(function(tr, stored(x)), function(np, x))


def test_runs_of_any_length_are_repeated():
    counts = np.concatenate([[0, 0, 70_000], RNG.integers(0, 4, 5000), [0]])
    x = RNG.random((len(counts), 2))
    assert_same(tr.repeat(stored(x), stored(counts), 0), np.repeat(x, counts, 0))


def test_a_few_are_chosen_from_many_without_an_array_of_them():
    generator = tr.random.default_rng(1)
    picks = np.asarray(generator.choice(10**15, (4, 8), replace=False))
    assert picks.shape == (4, 8)
    assert len(set(picks.flat)) == 32
    assert picks.max() > 10**14


def test_choices_that_are_drawn_again_stay_even():
    generator = tr.random.default_rng(2)
    draws = np.array([np.asarray(generator.choice(4800, 300, replace=False)) for _ in range(200)])
    assert all(len(set(row)) == 300 for row in draws)
    for part in draws[:, :50], draws[:, -50:]:
        assert stats.chisquare(np.bincount(part.ravel() // 100, minlength=48)).pvalue > 1e-4


@pytest.mark.parametrize("dtype", ["int32", "float32", "float64"])
@pytest.mark.parametrize("side", [1, 2, 3, 4])
def test_many_tiny_systems(side, dtype):
    # Each is a shuffled dominant matrix, so it is well conditioned but needs its rows exchanged.
    a = RNG.integers(-2, 3, (2, 150, side, side)) + 12 * np.eye(side)
    a = np.take_along_axis(a, RNG.random((2, 150, side, 1)).argsort(-2), -2).astype(dtype)
    b = RNG.integers(-9, 9, (side, 2)).astype(dtype)
    for name, arguments in ("inv", [a]), ("det", [a]), ("solve", [a, b]), ("solve", [a.mT, b[:, 0]]):
        expected = getattr(np.linalg, name)(*arguments)
        actual = np.asarray(getattr(tr.linalg, name)(*map(stored, arguments)))
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        assert np.abs(actual - expected).max() <= 16 * np.finfo(expected.dtype).eps * np.abs(expected).max()
    a[1, 7, :, 0] = 0
    assert tr.linalg.det(stored(a))[1, 7] == 0
    with pytest.raises(np.linalg.LinAlgError, match=r"at \(1, 7\) of the batch is singular"):
        tr.linalg.inv(stored(a))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("rank", [2, 3])
def test_a_tall_system_is_fitted_in_bands(dtype, rank):
    a = (
        RNG.normal(size=(17_001, 6)).view("complex128")
        if dtype == "complex128"
        else RNG.normal(size=(17_001, 3))
    )
    a[:, rank:] = a[:, :1]
    b = RNG.normal(size=(17_001, 2))
    for actual, expected in zip(tr.linalg.lstsq(stored(a), stored(b)), np.linalg.lstsq(a, b), strict=True):
        np.testing.assert_allclose(np.asarray(actual), expected, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("length", [3, 100, 2047, 2049, 2337, 4097])
def test_rows_that_end_inside_a_tile_are_sorted(length):
    x = RNG.integers(0, 50, (5, length))
    assert_same(tr.sort(stored(x)), np.sort(x))
    assert_same(tr.argsort(stored(x)), np.argsort(x, stable=True))


def test_filling_most_of_each_row():
    want = np.zeros((12297, 600))
    want[:, :2] = 1
    filled = tr.ones(want.shape)
    tr.synchronize()
    filled[:, 2:] = 0
    np.testing.assert_array_equal(filled, want)
    np.testing.assert_array_equal(tr.pad(tr.ones((12297, 2)), ((0, 0), (0, 598))), want)


@pytest.mark.skipif(not tr.default_device().uses_host_memory, reason="it is about the host's memory")
def test_large_arrays_start_at_different_low_addresses():
    tr.trim_memory()
    arrays = [np.asarray(tr.ones(1 << 19)) for _ in range(4)]
    assert len({each.ctypes.data % (1 << 20) for each in arrays}) == 4
