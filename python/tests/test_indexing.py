import numpy as np
import pytest
from oracle import DTYPES, LAYOUTS, WIDTHS, assert_same, check, each, evaluate, pair, sample, view, whole

import trine as tr

WRITABLE = LAYOUTS[:-1]


def random_key(rng, shape):
    """Any mixture of integers, slices, new axes, an ellipsis, index arrays and masks."""
    key, axis = [], 0
    picked = [(), (3,), (2, 3), (0,)][rng.choice(4, p=[0.1, 0.5, 0.35, 0.05])]
    while axis < len(shape) and rng.random() < 0.9:
        kind = rng.choice(["plain", "mask", "new", "ellipsis"], p=[0.55, 0.2, 0.15, 0.1])
        if kind == "new":
            key.append(None)
        elif kind == "ellipsis":
            key.append(...)
            skipped = int(rng.integers(len(shape) - axis + 1))
            return (*key, *random_indices(rng, shape[axis + skipped :], picked))
        elif kind == "mask" and picked[-1:] == (3,):
            covered = shape[axis : axis + rng.integers(1, 3)]
            count = int(np.prod(covered))
            if count >= 3:
                key.append((rng.permutation(count) < 3).reshape(covered))
                axis += len(covered)
        else:
            key += random_indices(rng, [shape[axis]], picked)
            axis += 1
    return tuple(key)


def random_indices(rng, extents, picked):
    """An integer, an index array or a slice for each extent."""
    key = []
    for extent in extents:
        kind = rng.integers(4) if extent else 3
        if kind == 0:
            key.append(int(rng.integers(-extent, extent)))
        elif kind == 1:
            dtype = rng.choice(["int8", "int32", "int64", "uint16"])
            shape = picked[rng.integers(2) :]
            key.append(np.asarray(rng.integers(0 if dtype == "uint16" else -extent, extent, shape), dtype))
        else:
            ends = [None if rng.random() < 0.6 else int(rng.integers(-extent - 2, extent + 3)) for _ in "ab"]
            key.append(slice(*ends, [None, 1, 2, 3, -1, -2][rng.integers(6)]))
    return key


def random_cases(dtype, count=150):
    """Values, a key for NumPy, and the same key for Trine."""
    rng = np.random.default_rng(DTYPES.index(dtype))
    shapes = [(), (7,), (5, 6), (4, 5, 6), (3, 4, 1, 5), (2, 3, 4, 3, 2), (4, 0, 3)]
    for turn in range(count):
        x = sample(shapes[turn % len(shapes)], dtype, turn)
        key = random_key(rng, x.shape)
        layout = rng.choice(WRITABLE)
        yield x, key, tuple(view(part, layout) if isinstance(part, np.ndarray) else part for part in key)


def assign_in_order(x, key, values):
    """NumPy does not promise that the last of repeated indices wins, as Trine does."""
    places = np.arange(x.size).reshape(x.shape)[key]
    for place, value in zip(np.ravel(places), np.broadcast_to(values, places.shape).flat, strict=True):
        x.flat[place] = value


@each("dtype", DTYPES)
def test_get(dtype):
    for turn, (values, key, our_key) in enumerate(random_cases(dtype)):
        x, a = pair(values, LAYOUTS[turn % 6])
        assert_same(a[our_key], x[key], f"{LAYOUTS[turn % 6]} {x.shape}[{key}]")


@each("dtype", DTYPES)
def test_set(dtype):
    for turn, (x, key, our_key) in enumerate(random_cases(dtype)):
        a = view(x, WRITABLE[turn % 5])
        values, given = pair(sample(x[key].shape[turn % 3 :], dtype, 1), LAYOUTS[turn % 6])
        assign_in_order(x, key, values)
        a[our_key] = given
        assert_same(a, x, f"{WRITABLE[turn % 5]} {x.shape}[{key}] = {values.shape}")


@each("dtype", [dtype for dtype in DTYPES if dtype != "float16"])
def test_add_at(dtype):
    for turn, (values, key, our_key) in enumerate(random_cases(dtype)):
        # Floats are added in any order, so they have to be whole.
        make = whole if values.dtype.kind in "fc" else sample
        x, added = make(values.shape, dtype), make(values[key].shape[turn % 3 :], dtype, 1)
        a = view(x, WRITABLE[turn % 5])
        places = np.arange(x.size).reshape(x.shape)[key]
        np.add.at(x.reshape(-1), np.ravel(places), np.broadcast_to(added, places.shape).ravel())
        tr.add.at(a, our_key, tr.asarray(added))
        assert_same(a, x, f"{WRITABLE[turn % 5]} {x.shape}[{key}] += {added.shape}")


@each("dtype", WIDTHS)
def test_writes_through_a_view_touch_nothing_else(dtype):
    for key in np.s_[1:-1, 3:-2], np.s_[::-2, ::3], np.s_[2], np.s_[:, 5], np.s_[None, 1:, -3::-1]:
        x = sample((9, 1031), dtype)
        a = tr.asarray(x)
        before, old = a[key].copy(), x[key].copy()
        values = sample(old.shape, dtype, 1)
        x[key], a[key][...] = values, tr.asarray(values)
        assert_same((a, before), (x, old), key)


@each("shape", [(0,), (1,), (1025,), (3, 0), (37, 41), (4, 5, 6), (200_003,), (400, 401)])
@each("share", [0, 0.01, 0.5, 1])
def test_masks(shape, share):
    x, mask = sample(shape, "float32"), np.random.default_rng(0).random(shape) < share
    evaluate("x[mask]", x=x, mask=mask)
    check("nonzero", mask)
    a, chosen, values = view(x, "stepped"), view(mask, "transposed"), sample(int(mask.sum()), "float32", 1)
    x[mask], a[chosen] = values, tr.asarray(values)
    x[~mask], a[~chosen] = 2.5, 2.5
    assert_same(a, x)


@each("dtype", DTYPES)
def test_what_counts_as_nonzero(dtype):
    for name in ("nonzero", "flatnonzero", "argwhere"):
        check(name, sample((6, 7, 8), dtype, special=0.8))


@each("dtype", WIDTHS)
def test_take(dtype):
    rng = np.random.default_rng(0)
    x = sample((5, 6, 7), dtype)
    for axis in (None, 0, 1, -1):
        extent = x.size if axis is None else x.shape[axis]
        for shape in [(), (0,), (9,), (2, 3)]:
            check("take", x, np.asarray(rng.integers(-extent, extent, shape)), axis=axis)
    for axis, shape in [(0, (9, 6, 7)), (1, (5, 2, 1)), (-1, (1, 6, 11)), (None, (20,))]:
        check("take_along_axis", x, rng.integers(-5, 5, shape, "int32"), axis=axis)


@each("shape", [(5,), (100_000,), (700, 3)])
def test_large_gathers_and_scatters(shape):
    places = np.random.default_rng(0).integers(-shape[0], shape[0], 150_001)
    x, values = whole(shape, "float32"), whole(places.shape + shape[1:], "float32", limit=100)
    evaluate("x[places]", x=x, places=places)
    a = tr.asarray(x)
    np.add.at(x, places, values)
    tr.add.at(a, tr.asarray(places), tr.asarray(values))
    assert_same(a, x, "add.at")
    written, last = np.unique(places[::-1] % shape[0], return_index=True)
    x[written] = values[::-1][last]
    a[tr.asarray(places)] = tr.asarray(values)
    assert_same(a, x, "the last of repeated indices")


@each("dtype", ["int8", "uint16", "int32", "uint64", "float64", "complex64"])
def test_contended_add_at(dtype):
    # Narrow neighbours share a word, which a GPU updates as a whole.
    places, values = whole(140_000, "uint8", limit=6), whole(140_000, dtype, 1)
    x, a = np.zeros(7, dtype), tr.zeros(7, dtype)
    np.add.at(x, places, values)
    tr.add.at(a, tr.asarray(places), tr.asarray(values))
    assert_same(a, x)


@each("size", [6, 150_000])
def test_assignments_from_the_destination(size):
    x = np.random.default_rng(0).permutation(size)
    a = tr.asarray(x)
    # NumPy gets copies: it does not guard against every overlap.
    for b, held in ((x, np.copy), (a, lambda same: same)):
        b[held(b)] = held(b[::-1])
        b[1:] = held(b[:-1])
        b[::-1] = held(b)
        b[b % 2 == 0] += 1
    assert_same(a, x)


@each("index", [4, -5, 2**31, 2**32, -(2**63)])
@each("size", [2, 150_000])
def test_an_index_out_of_range(index, size):
    places = np.zeros(size, "int64")
    places[-1] = index

    def write(function):
        a = tr.arange(4)
        function(a, tr.asarray(places), 1)
        return a

    for attempt in (
        lambda: tr.arange(4)[index],
        lambda: tr.arange(4)[tr.asarray(places)],
        lambda: write(tr.Array.__setitem__),
        lambda: write(tr.add.at),
    ):
        with pytest.raises(IndexError):
            np.asarray(attempt())
        assert_same(tr.arange(4)[tr.asarray([3, -4])], np.array([3, 0]))
