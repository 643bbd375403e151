"""Rows as values, local arrays, tables of constants, and shapes of many axes, against the plain functions."""

import itertools
import pickle
import typing

import numpy as np
import pytest
from kernel_oracle import by_loop, check, load
from oracle import assert_same, each, sample, whole
from replaying import bits, replays

import trine as tr

N = 37


class Scales(typing.NamedTuple):
    kick: float
    offset: int


def arithmetic(i, p, out):
    gap = p[i] - p[(i + 1) % N]
    x, y, z = gap
    out[i] = np.where(gap > 0, gap * 2, -gap) + np.cross(p[i], gap) + abs(p[0, :]) * z
    out[i] += np.maximum(gap, 1)
    out[i] *= 2
    return (
        x - y,
        gap.sum(),
        gap @ p[i],
        np.dot(gap, (1, 2, i)),
        gap.max(),
        (gap > 0).any(),
        float(sum(gap)),
        len(gap),
    )


def changes_in_place(i, p, out):
    gap = p[i] * 1
    alias, before = gap, gap.copy()
    for axis in range(3):
        if gap[axis] > 2:
            gap[axis] -= 5
    alias[i % 3] += 1
    gap *= 3
    row = out[i]
    row[:] = alias - before
    row -= 1
    return gap[i % 3], gap[-1]


def carried(i, p, out):
    state, speed = p[i], np.zeros(3, p.dtype)
    for turn in range(i % 5):
        speed += p[turn]
        trial = state + speed
        if trial[0] > 0:
            state = trial
        elif trial[1] > 0:
            state = -trial
            break
    scaled = state * 2 if i % 2 else state * 3
    scaled += 1
    out[i] = scaled + sum(p[j] for j in range(i + 1))
    either = p[i] if i % 3 else out[i]
    return state[i % 3], either.sum()


def matrices(i, p, out):
    matrix = np.array([p[i], p[0], p[i] * 2])
    matrix[1] = (1, 2, i)
    out[i] = matrix @ p[1] + p[2] @ matrix + (matrix @ matrix + p[3])[i % 3] + (p[0], p[1])[i % 2]
    return matrix.min()


def views(i, p, out):
    for_real, for_cast, for_conj = np.real(out[i]), p.dtype.type(out[i]), out[i].conj()
    for_real += p[i]
    for_cast *= 2
    for_conj -= 1
    np.asarray(out[i]).real[0] = 9
    clipped, conjugated, cast = np.clip(out[i], None, None), np.conj(out[i]), np.int8(out[i])
    out[i] += 1
    return clipped[1], conjugated[1], cast[1], (p[i] * 1j).imag[2], p.dtype.type(0)


def tuples_stored(i, p, out):
    matrix = np.array([p[i], p[0] + 1])
    matrix[:] = (matrix[1], matrix[0])
    out[i] = matrix[0] * 2 + matrix[1]
    out[i] = (out[i, 1], out[i, 2], out[i, 0])
    wide = tr.local(2, np.int64)
    wide[:] = (2**53 + 1, 0.5)
    return wide[0], p[i, 0] in matrix


def sums_of_rows(i, p, out):
    out[i] = sum((p[j] for j in range(i % 3)), p[i])
    return sum((p[j] > 0 for j in range(i + 1)), 0.0)[1]


def guarded_turns(i, p, out):
    row, weights, total = p[i].copy(), (1, 2), 0
    for k in range(3):
        if k + i < 2:
            out[i, 0] += row[k] * weights[k]
    for k in range(3):
        if i * k > 0:
            for j in range(0, 5, k):
                total += j * int(row[k])
    for k in range(3):
        if k + i < 2:
            total += int(np.uint8(row[k] > 0) + k * 200)
    return total


def computed_extents(i, p, out):
    longer, half = tr.local(p.shape[1] + 1, p.dtype), tr.local((max(len(p[i]) // 2, 1), 2))
    for t in tr.lanes(2 * p.shape[1] - 3):
        longer[t + 1] = p[i, t]
    out[i] = longer.sum()
    return len(longer), half.size


@each("dtype", ["int32", "float32"])
@pytest.mark.parametrize(
    "function",
    [
        arithmetic,
        changes_in_place,
        carried,
        matrices,
        views,
        tuples_stored,
        sums_of_rows,
        guarded_turns,
        computed_extents,
    ],
)
def test_rows_compute_as_numpy_s_do(function, dtype):
    check(
        function, N, whole((N, 3), dtype, limit=9), np.zeros((N, 3), dtype), layouts=("dense", "transposed")
    )


@each("dtype", ["uint8", "float16", "float64", "complex64"])
def test_reductions_have_numpy_s_dtypes(dtype):
    def reductions(i, p):
        return (
            p[i].sum(),
            np.prod(p[i]),
            p[i].mean(),
            p[i].all(),
            p[i].dot(p[0]),
            np.linalg.norm(p[i] * 0 + 3),
        )

    check(reductions, N, whole((N, 4), dtype, limit=3))


def test_a_new_length_is_translated_anew():
    kernel = tr.kernel(lambda i, p: (p[i] * p[i] + tr.local(p.shape[1], p.dtype)).sum())
    halved = tr.kernel(lambda i, p: tr.local(p.shape[1] // 2).size + i)
    for length in (2, 3, 64, 2):
        check(kernel, N, whole((N, length), "int64", limit=9))
        check(halved, N, whole((N, length), "int64", limit=9))
    with pytest.raises(ValueError, match=r"1 to 64 elements, but this has shape \(65,\)"):
        kernel(2, tr.zeros((2, 65)))


def test_the_index_of_a_row_is_checked_even_if_no_element_is_used():
    with pytest.raises(IndexError, match="index 4 is out of range for axis 0 of p"):
        tr.kernel(lambda i, p: len(p[i]))(5, tr.zeros((4, 3)))


@each(
    "update",
    [
        "f[k] = (f[k, 0] + p[i, 1], f[k, 1] + p[i, 0])",
        "f[k] += p[i]",
        "f[k] = f[k] - p[i]",
        "f[k] = np.maximum(f[k], p[i])",
        "f[k] |= p[i]",
    ],
)
def test_updates_of_a_shared_row_lose_nothing(update, tmp_path):
    function = load(tmp_path, f"def f(i, p, f):\n    k = i % 3\n    {update}\n")["f"]
    check(function, 3001, whole((3001, 2), "int32", limit=2000), np.zeros((3, 2), np.int32))


@each("size", [1, 7, 64, 65, 200])
def test_a_local_array_is_the_point_s_own_and_starts_at_zero(size):
    def tallies(h, i, x):
        total = 0
        for turn in range(i % 3):
            counts = tr.local(size, np.int16)
            for j in range(h + i + turn):
                counts[(x[j % N] + j) % size] += j
            total += int(counts[i % size]) * 3 + int(counts[-1]) + int(max(counts))
        return total

    check(tallies, (3, N), whole(N, "int64", limit=99))


@each("dtype", ["bool", "float16", "complex128"])
@each("shape", [(2, 3), (9, 8)])
def test_a_local_array_has_any_dtype_and_rank(dtype, shape):
    def pick(i, x):
        grid = tr.local(shape, x.dtype)
        grid[i % 2, i % 3] = x[i]
        grid[1][-1] = x[0]
        return grid[i // 2 % 2, i % 3], grid.shape[1], grid.size

    check(pick, N, sample(N, dtype))


def test_offsets_are_wide_if_the_local_arrays_of_all_points_need_it():
    @tr.kernel
    def last(i, _x):
        return tr.local(2**20, tr.int8)[i]

    x = tr.zeros(1, device="serial")
    assert "32-bit index" in last.source(992, x)
    assert "64-bit index" in last.source(993, x)


def test_a_vectorized_function_with_a_local_array_fuses():
    @tr.vectorize
    def digits(n):
        seen = tr.local(10, tr.bool)
        while n > 0:
            seen[n % 10], n = True, n // 10
        return seen.sum()

    n = tr.arange(1, 500)
    tr.eval(n)
    before = tr.stats()["launches"]
    assert int(digits(n).sum()) == sum(len(set(str(k))) for k in range(1, 500))
    assert tr.stats()["launches"] == before + 1


TABLES = """
SQUARES = [k * k for k in range(2000)]
HALVES = tuple(k / 2 for k in range(100))
RECORDS = [(k, k / 4) for k in range(30)]
GRID = [[row * column for column in range(20)] for row in range(12)]
WEIGHTS = np.arange(300, dtype=np.float32).reshape(100, 3)
SMALL = np.array([3, 1, 2], np.uint8)
def f(i, x):
    whole, part = RECORDS[i % 30]
    looked_up = SQUARES[i * 50], x[i] * HALVES[i], whole, part, GRID[i % 12][i % 20], sum(GRID[i % 12])
    weights = WEIGHTS[i, 1], WEIGHTS[i] @ SMALL, len(WEIGHTS), WEIGHTS[5, 1]
    return *looked_up, *weights, i in SQUARES, SMALL[i % 3]
def g(k): return SQUARES[k] + HALVES[k % 100] + SMALL[k % 3]
"""


def test_tables_of_constants_are_read_and_their_changes_noticed(tmp_path):
    function = load(tmp_path, TABLES)["f"]
    kernel, x = tr.kernel(function), sample(N, "float32")
    changes = [
        "pass",
        "SQUARES[50] = -1",
        "GRID[3][3] = 7",
        "WEIGHTS[5] += 1",
        "SMALL = SMALL[::-1]",
        "SMALL[0] = 9",
    ]
    for change in changes:
        exec(change, function.__globals__)
        check(kernel, N, x, note=change)
    check(pickle.loads(pickle.dumps(kernel)), N, x)


def test_a_table_is_uploaded_once_and_is_not_in_the_program(tmp_path, monkeypatch):
    function = load(tmp_path, TABLES)["f"]
    kernel, x = tr.kernel(function), tr.zeros(N, dtype=tr.float32)
    source = kernel.source(N, x)
    function.__globals__["SQUARES"][7] = 12345
    assert kernel.source(N, x) == source
    kernel(N, x)
    monkeypatch.setattr(kernel, "_trace", lambda *_: pytest.fail("it was translated again"))
    before = tr.stats()["bytes_uploaded"]
    kernel(N, x)
    assert tr.stats()["bytes_uploaded"] - before < 1000


def test_a_vectorized_function_reads_tables_and_checks_their_indices(tmp_path):
    function = load(tmp_path, TABLES)["g"]
    k = np.arange(0, 2000, 7).reshape(2, -1).T
    mapped = tr.vectorize(function)
    assert_same(mapped(tr.asarray(k)), np.vectorize(function)(k))
    with pytest.raises(
        IndexError, match="index 1000000000 is out of range for axis 0 of a table of constants"
    ):
        np.asarray(mapped(tr.asarray([5, 10**9])))


@pytest.mark.parametrize(
    "axes",
    [
        (range(2, 9),),
        (range(-3, 4), range(9, -4, -3)),
        (range(2**31 - 2, 2**31 + 2), range(0, 2**33, 2**31)),
        (range(2), range(3), range(4), range(5)),
        (range(1, 3), range(3), range(7, 2, -2), range(1), range(2), range(-5, 14)),
        (range(2), range(4, 4), range(3), range(2), range(2)),
    ],
)
def test_each_point_of_a_shape_gets_its_indices(axes, tmp_path):
    names = ", ".join("abcdef"[: len(axes)])
    kernel = tr.kernel(load(tmp_path, f"def f({names}): return {names},\ndef g({names}): return a")["f"])
    expected = np.meshgrid(*[np.array(axis, np.int64) for axis in axes], indexing="ij")
    assert_same(kernel(axes), tuple(expected))
    assert_same(tr.kernel(kernel.py_func.__globals__["g"]).sum(axes), expected[0].sum())


def test_updates_stay_plain_with_many_axes_and_bounds():
    @tr.kernel
    def bump(a, b, c, d, x, flat, shared):
        x[a, b, c, d] *= 2.5
        flat[((a * 3 + b) * 4 + c) * 5 + d] /= 2
        shared[a, c, d] += b

    arrays = [whole((2, 3, 4, 5), "float64"), whole(120, "float64"), np.zeros((2, 4, 5))]
    placed, shape = list(map(tr.asarray, arrays)), (2, slice(1, 3), range(3, 0, -1), slice(5))
    bump(shape, *placed)
    for index in itertools.product(range(2), range(1, 3), range(1, 4), range(5)):
        bump.py_func(*index, *arrays)
    assert_same(tuple(placed), tuple(arrays))
    program = bump.source(shape, *(each.to_device("serial") for each in placed))
    assert ("exchange" in program, program.count("scatter")) == (False, 3)


def points_of(seed, counter, count):
    """A generator for each point. Drawing integers of 64 bits gives the words as they are."""
    words = tr.random.Generator(seed, counter).integers(0, 2**64, count, tr.uint64)
    return [tr.random.Generator(word) for word in words.tolist()]


def exact_draws(i, rng):
    total = 0.0
    for _ in range(i % 4):
        total += float(rng.random())
    if i % 3 == 0:
        total += float(rng.uniform(-2, i))
    narrow, pair = rng.random(dtype=np.float32), rng.integers(-5, 5, 2, np.int8, endpoint=True)
    return total, narrow, rng.integers(i + 1), pair[0], pair[1], rng.integers(-(2**62), 2**62)


def inexact_draws(i, rng):
    vector = rng.normal((0, 1, 2), 0.5) + rng.standard_normal(3)
    return rng.normal(i, 2), rng.exponential(i + 1), rng.standard_normal(dtype=np.float32), vector[2]


@pytest.mark.parametrize("function", [exact_draws, inexact_draws])
def test_each_point_draws_from_a_generator_of_its_own(function):
    rng, streams = tr.random.Generator(7, 100), points_of(7, 100, 2 * N)
    kernel, mapped = tr.kernel(function), tr.vectorize(function)
    kernel.source(N, rng)
    for results, own in [(kernel(N, rng), streams[:N]), (mapped(tr.arange(N), rng), streams[N:])]:
        for ours, expected in zip(results, by_loop(lambda i, own: function(i, own[i]), N, own), strict=True):
            if function is exact_draws:
                assert_same(ours, expected)
            else:
                np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-5 if ours.itemsize == 4 else 1e-12)
    assert rng.counter == 100 + 2 * N


def test_no_two_draws_are_the_same():
    @tr.kernel
    def fill(a, b, c, d, rng, out):
        for turn in range(out.shape[-1]):
            out[a, b, c, d, turn] = rng.random()

    rng, shape = tr.random.default_rng(1), (2, 3, 4, 5)
    draws = [rng.random((*shape, 50)) for _ in range(3)]
    fill(shape, rng, draws[0])
    fill(shape, rng, draws[1])
    values = np.stack([*draws, rng.random((*shape, 50))])
    assert len(np.unique(values)) == values.size
    assert abs(values[:2].mean() - 0.5) < 4 / np.sqrt(12 * values[:2].size)
    assert values[1, 1, 2, 3, 4, 0] == points_of(1, 3 * 6000 + 120, 120)[-1].random()


def test_a_vectorized_function_that_draws_fuses():
    inside = tr.vectorize(lambda radius, rng: rng.random() ** 2 + rng.random() ** 2 < radius**2)
    radii = tr.broadcast_to(tr.asarray(1.0), (40_000,))
    before = tr.stats()["launches"]
    assert abs(float(inside(radii, tr.random.default_rng(0)).mean()) - np.pi / 4) < 0.01
    assert tr.stats()["launches"] == before + 1


def test_a_compiled_function_replays_generators_tables_and_locals():
    table, weights = [k * k for k in range(100)], np.arange(80.0)

    @tr.kernel
    def kick(i, rng, x, scales):
        small, large = tr.local(3), tr.local(70)
        for turn in range(i % 5 + 1):
            small[rng.integers(0, 3)] += rng.normal() * scales[0]
            large[(i + turn) % 70] += table[rng.integers(0, 100)] * weights[i]
        x[i] += small
        return large[i] + scales[1]

    jitter = tr.vectorize(lambda v, rng: v + rng.random() * table[int(abs(v)) % 100])

    def step(x, rng, dt):
        first = kick(range(1, N), rng, x, Scales(dt, 2))
        between = rng.random(3)
        return first, between, jitter(x, rng), kick.sum(N, rng, x, Scales(dt * 2, 3))

    compiled, states = tr.compile(step), [(tr.zeros((N, 3)), tr.random.default_rng(5)) for _ in range(2)]

    def compare(dt):
        ours, plain = compiled(*states[0], dt), step(*states[1], dt)
        assert bits((ours, states[0][0])) == bits((plain, states[1][0]))
        assert states[0][1].counter == states[1][1].counter

    for _ in range(3):
        compare(0.5)
        with replays(3):
            for dt in (0.25, 1.5, 3.0):
                compare(dt)
        if table[7] > 0:
            table[7] = -1
        else:
            weights[3] += 1
