"""Kernels and vectorized functions on arrays of every shape, layout and dtype."""

import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from kernel_oracle import check
from oracle import COMPLEX, DTYPES, INTEGERS, LAYOUTS, assert_same, each, pair, sample, view, whole

import trine as tr


@tr.kernel
def mark1(i, x, out):
    out[i] += x[i] + i
    return (i,)


@tr.kernel
def mark2(i, j, x, out):
    out[i, j] += x[i, j] + i + j
    return i, j


@tr.kernel
def mark3(i, j, k, x, out):
    out[i, j, k] += x[i, j, k] + i + j + k
    return i, j, k


@tr.kernel
def move(i, j, x, out):
    out[i, j] = x[i, j]
    return x[-1, x.shape[1] - 1 - j]


@tr.kernel
def shift(i, x, out):
    out[i] = x[i] + 1


@tr.kernel
def scatter_add(i, places, values, table):
    table[places[i]] += values[i]
    table[0] -= values[i]


@tr.vectorize
def bounce(x, limit):
    for _ in range(limit):
        if x > 1:
            break
        x = x * x - 0.7
    return x


def bounced(x, limit):
    for turn in range(np.max(limit)):
        x = np.where((x > 1) | (turn >= limit), x, x * x - 0.7)
    return x


def growth(counter, work):
    before = tr.stats()[counter]
    work()
    return tr.stats()[counter] - before


SHAPES = [
    (1,),
    (2,),
    (33,),
    (1025,),
    (100_003,),
    (1, 1),
    (3, 5),
    (317, 331),
    (70_000, 2),
    (2, 70_000),
    (70_000, 1),
]
SHAPES += [(1, 1, 1), (3, 5, 7), (47, 45, 49), (70_000, 1, 2), (2, 70_000, 1), (1, 2, 70_000)]


@each("shape", SHAPES)
def test_each_point_runs_once(shape):
    kernel, x, indices = (mark1, mark2, mark3)[len(shape) - 1], whole(shape, "int64"), np.indices(shape)
    base = tr.ones(tuple(side + 2 for side in shape), dtype=tr.int64)
    inside = (slice(1, -1),) * len(shape)
    assert_same(kernel(shape, tr.asarray(x), base[inside]), tuple(indices))
    assert_same(kernel.sum(shape, tr.asarray(x), base[inside]), tuple(axis.sum() for axis in indices))
    assert_same(base, 1 + np.pad(2 * (x + indices.sum(0)), 1))


@each("dtype", DTYPES)
def test_every_layout_is_read_and_written(dtype):
    values = sample((5, 37), dtype, special=0.2)
    for read, written in zip(LAYOUTS, [*LAYOUTS[1:5], "dense", "dense"], strict=True):
        (host, x), out = pair(values, read), view(np.zeros_like(values), written)
        assert_same(move(x.shape, x, out), np.broadcast_to(host[-1, ::-1], host.shape), read)
        assert_same(out, host, written)


@each("dtype", DTYPES)
def test_arrays_without_axes_or_elements(dtype):
    @tr.kernel
    def copy(i, one, empty, out):
        for value in empty:
            out[()] = value
        out[()] = one[()]
        return empty.size

    check(copy, 1, np.ones((), dtype), np.ones(0, dtype), np.zeros((), dtype))
    for shape in [(0, 3), (3, 0)]:
        x = tr.asarray(np.ones(shape, dtype))
        assert_same(move(shape, x, tr.zeros_like(x)), np.ones(shape, dtype))


def test_an_array_may_have_more_axes_than_the_shape():
    def pick(i, x, out):
        out[1, i, i % 2, 0, 2] = x[i % 2, i, -1, i % 3, 1]

    x = sample((2, 19, 2, 3, 3), "float32")
    check(pick, 19, x, np.zeros_like(x), layouts=["transposed", "reversed"])


@each("length", [1, 2**31])
def test_an_index_may_wrap_around_between_neighbours(length):
    # One long array gives every index of the call 64 bits.
    def wrapped(i, x, start, long):
        index = int(np.int32(i) + start) + 2**31
        return x[index] if index < len(x) else x[0]

    check(wrapped, 67, sample(67, "float32"), np.int32(2**31 - 3), tr.broadcast_to(tr.asarray(0), (length,)))


def test_a_numpy_array_may_be_read():
    out = tr.zeros(9)
    shift(9, np.arange(18.0)[::-2], out)
    assert_same(out, np.arange(18.0)[::-2] + 1)


@each("dtype", ["bool", "uint8", "int32", "uint64", "float16", "float32"])
def test_reductions_are_those_of_arrays(dtype):
    kernel, x = tr.kernel(lambda i, j, x: (x[i, j], i - j)), whole((301, 347), dtype)
    gaps = np.subtract(*np.indices(x.shape))
    total = x.sum(dtype=np.float64).astype(dtype) if x.dtype.kind == "f" else x.sum()
    assert_same(kernel.sum(x.shape, tr.asarray(x)), (total, gaps.sum()))
    assert_same(kernel.min(x.shape, tr.asarray(x)), (x.min(), gaps.min()))
    assert_same(kernel.max(x.shape, tr.asarray(x)), (x.max(), gaps.max()))


def test_reductions_of_nan_of_complex_numbers_and_of_nothing():
    kernel, z = tr.kernel(lambda i, x: x[i]), whole(5001, "complex64")
    assert_same(kernel.sum(len(z), tr.asarray(z)), z.sum())
    assert_same(kernel.sum(0, tr.asarray(z)), np.complex64(0))
    x = tr.asarray(np.where(np.arange(5001) == 4000, np.nan, 1.0))
    assert_same((kernel.min(5001, x), kernel.max(5001, x), kernel.max(4000, x)), (np.nan, np.nan, 1.0))


@each("dtype", [*INTEGERS, "float32", "float64", *COMPLEX])
def test_contended_updates_lose_nothing(dtype):
    count = 150_001
    values = whole(count, dtype)
    for bins in (3, 200_000):  # One table is small enough to be copied for each thread.
        places, table = np.random.default_rng(0).integers(0, 1000, count) % bins, whole(bins, dtype, 1)
        ours = view(table, "reversed")
        scatter_add(count, tr.asarray(places), tr.asarray(values), ours)
        np.add.at(table, places, values)
        np.subtract.at(table, np.zeros_like(places), values)
        assert_same(ours, table)


def test_contended_updates_of_float16_are_refused():
    def count(i, table):
        table[i % 3] += 1

    with pytest.raises(TypeError, match="not defined for float16"):
        tr.kernel(count)(1000, tr.zeros(3, tr.float16))


def test_an_update_at_only_some_of_the_indices_is_contended():
    @tr.kernel
    def totals(i, j, x, rows, columns, both):
        rows[i] += x[i, j]
        columns[j] += x[i, j]
        both[i, j] += 1
        both[j, i] += x[i, j]

    x = whole((401, 401), "int64")
    outputs = [tr.zeros(shape, dtype=tr.int64) for shape in (401, 401, x.shape)]
    totals(x.shape, tr.asarray(x), *outputs)
    assert_same(outputs, (x.sum(1), x.sum(0), x.T + 1))


@each("dtype", DTYPES)
def test_atomics_give_the_old_value(dtype):
    kind, updates = np.dtype(dtype).kind, [tr.atomic_add] * (dtype != "float16")
    updates += [tr.atomic_min, tr.atomic_max] * (dtype != "float16" and kind != "c")
    updates += [tr.atomic_exchange] * (kind != "c")

    def update(i, x, values):
        return operation(x, (i, 1), values[i]), operation(x, (i, 1), values[i - i % 2])

    for operation in updates:
        check(update, 67, sample((67, 3), dtype), sample(67, dtype, 1), note=operation.__name__)


@each("dtype", ["uint8", "int16", "int32", "uint64", "float32", "float64"])
def test_contended_atomics_happen_one_after_another(dtype):
    @tr.kernel
    def race(i, values, cells):
        tr.atomic_min(cells, 0, values[i])
        tr.atomic_max(cells, 1, values[i])
        return tr.atomic_add(cells, 2, 1), tr.atomic_exchange(cells, 3, values[i])

    values, cells = sample(100_003, dtype), tr.asarray(np.array([1, 1, 0, 1], dtype))
    tickets, replaced = map(np.asarray, race(len(values), tr.asarray(values), cells))
    counted = np.arange(len(values) + 1).astype(dtype)
    assert_same(cells[:3], np.array([values.min(initial=1), values.max(initial=1), counted[-1]]))
    np.testing.assert_array_equal(np.sort(tickets), np.sort(counted[:-1]))
    np.testing.assert_array_equal(
        np.sort(np.append(replaced, np.asarray(cells)[3:])), np.sort(np.insert(values, 0, 1))
    )


@each("read", [np.s_[:-1], np.s_[1:], np.s_[:0:-1]])
def test_what_is_only_read_is_seen_as_it_was(read):
    host = np.arange(100_003.0)
    x = tr.asarray(host.copy())
    shift(len(host) - 1, x[read], x[1:])
    assert_same(x, np.append(0, host[read] + 1))


def test_one_array_may_be_written_under_two_names():
    @tr.kernel
    def twice(i, a, b):
        a[i] = 1
        b[i] += i
        return a[i]

    x = tr.zeros(67)
    assert_same((twice(67, x, x), x), (np.arange(67.0) + 1,) * 2)


def test_pending_readers_see_the_old_values():
    host = np.arange(1000.0)
    x = tr.asarray(host.copy()) * 2
    doubled, total, fused = x * 2, tr.sum(x), bounce(x[::-1], 2)
    shift(1000, x + 5, x)
    assert_same((doubled, total, fused), (host * 4, host.sum() * 2, bounced(host[::-1] * 2, 2)))
    assert_same(x + 1, host * 2 + 7)


def test_threads_share_a_kernel():
    @tr.kernel
    def triangle(i, x):
        total = x[0]
        for _ in range(i % 5):
            total += x[i]
        return total

    def work(turn):
        x = whole(20_000 + turn, ["int32", "float64"][turn % 2], turn)
        assert_same(triangle(len(x), tr.asarray(x)), x[0] + (np.arange(len(x)) % 5).astype(x.dtype) * x)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(24)))


def test_fma_rounds_once_and_only_on_request():
    def products(i, a, b, c):
        return a[i] * b[i] + c[i], a[i] * b[i] - c[i], c[i] - a[i] * b[i]

    a, b, c = sample((3, 131), "float64")
    check(products, 131, a, b, c)
    exact = [products(i, *(list(map(Fraction, part)) for part in (a, b, c))) for i in range(131)]
    fused = tr.kernel(products, fma=True)(131, *map(tr.asarray, (a, b, c)))
    assert_same(fused, tuple(np.array(exact, float).T))


def test_a_new_size_or_value_compiles_nothing():
    kernel, x = tr.kernel(lambda i, x, scale, offset: x[i] * scale + offset), tr.asarray(np.arange(5000.0))
    kernel(100, x, 1.5, 2)
    for size, scale, offset in [
        (1, 0.0, 0),
        (4999, -2.5, 1),
        (33, 1.0, 999),
        (33, 1.0, 2**30 - 1),
    ]:
        tr.finish_compiling()  # A compile that an earlier test began is counted when it ends.
        before = tr.stats()
        result = kernel(size, x[:size], scale, offset)
        after = tr.stats()
        assert (after["launches"] - before["launches"], after["compiles"] - before["compiles"]) == (1, 0), (
            offset
        )
        assert_same(result, np.arange(size) * scale + offset)


@each("points", [1, 2, 3])
def test_rows_that_are_too_short_for_vectors_loop_as_others_do(points):
    def row_sum(h, i, x):
        total = 0.0
        for k in range(h + 1):
            total += float(x[k]) * (i + 1)
        return total

    kernel, x = tr.kernel(row_sum), whole(50, "float64")
    for _ in range(2):  # The second call is compiled.
        check(kernel, (50, points), x)
        check(kernel, (50, points), x, summed=True)
        tr.finish_compiling()


def test_source_runs_nothing():
    x, out = tr.asarray(np.ones(8)), tr.asarray(np.zeros(8))
    before = tr.stats()["launches"]
    checked, unchecked = shift.source(9, x, out), tr.kernel(shift.py_func, checks=False).source(9, x, out)
    assert unchecked
    assert checked != unchecked
    assert bounce.source(x, 3) == bounce.source(x, 4)
    assert tr.stats()["launches"] == before
    assert_same(out, np.zeros(8))


@each("layout", LAYOUTS)
def test_a_vectorized_function_broadcasts(layout):
    (host, x), limit = pair(sample((3, 1, 37), "float32"), layout), np.arange(5).reshape(5, 1)
    assert_same(bounce(x, tr.asarray(limit)), bounced(host, limit))


@each("shape", [(), (0,), (2, 0, 3), (2, 3, 2, 3, 2), (100_003,)])
def test_a_vectorized_function_takes_any_shape(shape):
    x = sample(shape, "float64")
    assert_same(bounce(tr.asarray(x), 3), bounced(x, 3))


def test_a_vectorized_function_fuses_and_keeps_its_bits():
    host = sample((67, 131), "float32")
    x, expected = tr.asarray(host), bounced(bounced(host * 0.5, 4) + host, 2) - 1
    fused = bounce(bounce(x * 0.5, 4) + x, 2) - 1
    assert growth("launches", lambda: tr.eval(fused)) == 1
    assert_same(fused, expected)
    greatest = tr.max(bounce(x * 0.5, 4), axis=0)
    assert growth("launches", lambda: tr.eval(greatest)) == 1
    assert_same(greatest, bounced(host * 0.5, 4).max(0))


def test_library_functions_give_the_bits_that_arrays_do():
    wave = tr.vectorize(lambda v: math.sin(v) * np.exp(v) if v > 0 else tr.tanh(v))
    x = tr.asarray(sample(1001, "float32"))
    assert_same(wave(x), np.asarray(tr.where(x > 0, tr.sin(x) * tr.exp(x), tr.tanh(x))))


def test_several_results_many_arguments_and_out():
    host = sample((5, 7), "int32")
    x = view(host, "transposed")
    assert_same(tr.vectorize(lambda a, b: divmod(a, b))(x, 7), np.divmod(host, 7))

    @tr.vectorize
    def seventeen(a, b, c, d, e, f, g, h, i, j, k, m, n, o, p, q, r):
        return a - b + c + d + e + f + g + h + i + j + k + m + n + o + p + q * r

    assert_same(
        seventeen(*[x + turn for turn in range(17)]), seventeen.py_func(*[host + turn for turn in range(17)])
    )
    y = tr.asarray(np.arange(-4.0, 4.0))
    assert bounce(y[::-1], 2, out=y) is y
    assert_same(y, bounced(np.arange(-4.0, 4.0)[::-1], 2))


@pytest.mark.parametrize("number", [0.25, np.float32(0.25)])
def test_a_vectorized_function_of_numbers_gives_an_array(number):
    assert_same(bounce(number, 3), bounce.py_func(number, 3))
