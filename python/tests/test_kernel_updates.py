"""No update is lost where a kernel's points meet, or where its arguments overlap."""

import contextlib
import itertools

import numpy as np
import pytest
from kernel_oracle import check, load
from oracle import assert_same, quietly, sample

import trine as tr

COUNT = 40_003


def updater(directory, statement, **options):
    return tr.kernel(load(directory, f"def f(i, x, k, v):\n    {statement}\n")["f"], **options)


def test_bits_are_packed():
    @tr.kernel
    def pack(i, out):
        out[i // 8] |= 1 << i % 8

    out = tr.zeros(2, tr.uint8)
    pack(16, out)
    assert out.tolist() == [255, 255]


@pytest.mark.parametrize(
    ("statement", "function", "dtypes"),
    [
        ("x[k[i]] |= v[i]", np.bitwise_or, "bool uint8 int64"),
        ("x[k[i]] &= v[i]", np.bitwise_and, "bool uint8 int32"),
        ("x[k[i]] ^= v[i]", np.bitwise_xor, "bool int16 uint64"),
        ("x[k[i]] *= v[i]", np.multiply, "bool uint32 float32"),
        ("x[k[i]] = x[k[i]] + v[i]", np.add, "int32 float64 complex64"),
        ("x[k[i]] = x[k[i]] - v[i]", np.subtract, "int64"),
        ("x[k[i]] = v[i] ^ x[k[i]]", np.bitwise_xor, "int32"),
        ("x[k[i]] = max(x[k[i]], v[i])", np.maximum, "int32 float32"),
        ("x[k[i]] = np.minimum(v[i], x[k[i]])", np.minimum, "uint8"),
        ("old = x[k[i]]\n    for _ in range(i % 2): assert i\n    x[k[i]] = old + v[i]", np.add, "int32"),
    ],
)
def test_updates_in_any_order_are_atomic(statement, function, dtypes, tmp_path):
    kernel, rng = updater(tmp_path, statement), np.random.default_rng(0)
    for dtype, bins in itertools.product(dtypes.split(), (2, COUNT // 3)):
        places, values = rng.integers(0, bins, COUNT), rng.integers(0, 100, COUNT)
        if dtype == "bool":
            values %= 2
        elif function is np.multiply:  # These products are exact, and never reach 0.
            values = values % 2 * 2 - 1 if dtype == "float32" else values | 1
        values, table = values.astype(dtype), rng.integers(0, 50, bins).astype(dtype)
        ours = tr.asarray(table.copy())
        kernel(COUNT, ours, tr.asarray(places), tr.asarray(values))
        function.at(table, places, values)
        assert_same(ours, table, f"{dtype} in {bins}")


@pytest.mark.parametrize(
    ("statement", "dtype"),
    [
        ("x[k[i]] /= 2", "float32"),
        ("x[k[i]] //= 2", "int64"),
        ("x[k[i]] **= 3", "uint64"),
        ("x[k[i]] <<= 1", "int64"),
        ("x[k[i]] >>= 1", "int32"),
        ("x[k[i]] %= 7", "int32"),
        ("x[k[i]] *= 2", "float16"),
        ("x[k[i]] *= 1j", "complex64"),
        ("x[k[i]] = x[k[i]] * v[i]", "float32"),
        ("x[k[i]] = x[k[i]] + v[i] + 1", "float64"),
        ("x[k[i]] = x[k[i]] * 3 + 1", "int32"),
        ("x[k[i]] = x[k[i]] * 2 + 1j", "complex64"),
        ("x[k[i]] = max(x[k[i]], 2000 - i, 3)", "int64"),
        ("x[k[i]] = not x[k[i]]", "bool"),
        ("x[k[i]] = x[k[i]] + 1 if i % 7 else x[k[i]]", "int32"),
        ("t = x[k[i]]\n    for _ in range(3): t = t * 3 + 1\n    x[k[i]] = t", "int64"),
        ("if i % 2: x[k[i]] |= 1 << i % 8\n    else: x[k[i]] &= ~(1 << i % 8)", "int32"),
    ],
)
def test_other_updates_are_right_or_raise(statement, dtype, tmp_path):
    kernel, x, v = updater(tmp_path, statement), np.full(67, 1001, dtype), np.ones(67)
    check(kernel, 67, x, np.arange(67)[::-1], v)
    with contextlib.suppress(ValueError):
        check(kernel, 67, x, np.arange(67) // 5, v)


def test_a_transfer_is_right_or_raises(tmp_path):
    kernel = updater(tmp_path, "x[k[i]], x[v[i]] = x[k[i]] + 1, x[v[i]] - 1")
    check(kernel, 8, np.zeros(16), np.arange(8), np.arange(8) + 8)
    check(kernel, 8, np.zeros(8), np.arange(8), np.arange(8))
    with contextlib.suppress(ValueError):
        check(kernel, 8, np.zeros(2), np.zeros(8, int), np.ones(8, int))


@pytest.mark.parametrize(
    "between", ["x[k[i]] = 5", "if i % 2: x[k[i]] = 5", "for j in range(3): x[k[i]] = t * j + 1"]
)
def test_a_point_does_not_race_with_itself(between, tmp_path):
    kernel = updater(tmp_path, f"t = x[k[i]]\n    {between}\n    x[k[i]] = t * 2 + 1")
    check(kernel, 67, np.arange(67), np.arange(67)[::-1], 0)


@pytest.mark.parametrize(
    ("statement", "dtype", "wider"),
    [
        ("x[k[i]] = min(x[k[i]], i)", "int32", "int64"),
        ("x[k[i]] = max(i % 100, x[k[i]])", "uint8", "int64"),
        ("x[k[i]] = max(x[k[i]], v[i] if i % 2 else -(2**40))", "int32", "int64"),
        ("x[k[i]] = min(x[k[i]], v[i] * 3)", "uint8", "uint64"),
        ("x[k[i]] = max(x[k[i]], v[i] / 3)", "float32", "float64"),
        ("x[k[i]] = x[k[i]] + v[i]", "float32", "float64"),
    ],
)
def test_an_update_by_a_wider_number_is_atomic(statement, dtype, wider, tmp_path):
    values = np.arange(300, dtype=wider)[::-1]
    check(updater(tmp_path, statement), 300, np.full(3, 50, dtype), np.arange(300) % 3, values)


@pytest.mark.parametrize(("function", "value"), [("max", 2**31), ("min", -(2**31) - 1)])
def test_an_extreme_that_does_not_fit_is_refused(function, value, tmp_path):
    x = tr.zeros(1, tr.int32)
    with pytest.raises(OverflowError, match=r"out of range for int32.*program.py:5"):
        updater(tmp_path, f"x[0] = {function}(x[0], v[i])")(8, x, 0, tr.full(8, value))
    assert x.tolist() == [0]


def test_a_race_is_named(tmp_path):
    if tr.default_device() == tr.Device("serial"):
        pytest.skip("its points run one after another")
    with pytest.raises(
        ValueError, match=r"f: two points or lanes updated one element of x at once.*program.py:5"
    ):
        updater(tmp_path, "x[i // 5] /= 2")(67, tr.ones(67), 0, 0)


@pytest.mark.parametrize("index", ["i", "i + 1", "2 * i + k", "len(x) - 1 - i"])
def test_a_point_s_own_element_needs_no_atomics(index, tmp_path):
    kernel = updater(tmp_path, f"x[{index}] *= v; x[{index}] = x[{index}] / 2")
    check(kernel, 67, sample(140, "float32"), 3, 1.5)
    with tr.use_device("serial"):
        assert "exchange" not in kernel.source(67, tr.ones(140), 3, 1.5)


@pytest.mark.parametrize("indices", [("i", "i + 1"), ("i * k", "i * k"), ("i + i % 2", "i + i % 2")])
def test_indices_that_only_look_distinct_are_contended(indices, tmp_path):
    statement = "; ".join(f"x[{index}] *= {factor}" for index, factor in zip(indices, (3, 5), strict=True))
    check(updater(tmp_path, statement), 67, np.ones(70, np.uint32), 0, 0)


def is_plain(kernel, shape, *arguments):
    with tr.use_device("serial"):
        placed = [tr.asarray(each) if isinstance(each, np.ndarray) else each for each in arguments]
        stores = [line for line in kernel.source(shape, *placed).splitlines() if "scatter" in line]
    assert stores
    return not any(update in line for line in stores for update in ("exchange", "add", "minimum", "maximum"))


def flat_updater(directory, shape, statement):
    indices = ", ".join("ijk"[: len(shape)])
    return tr.kernel(load(directory, f"def f({indices}, x, y, n):\n    {statement}\n")["f"])


@pytest.mark.parametrize(
    ("shape", "statement"),
    [
        ((5, 7), "x[i * n + j] *= 3"),
        ((5, 7), "x[i * n + j] = x[i * n + j] + 1"),
        ((5, 7), "x[i * n + j] //= 2"),
        ((5, 7), "x[j + 7 * i] = x[j + 7 * i] * 3 + 1"),
        ((7, 5), "x[i + j * y.shape[1]] += 1"),
        ((5, 7), "x[(4 - i) * (len(x) // 30) + j] *= 3"),
        ((3, 5), "x[(i + 1) * n + j + 1] *= 3"),
        ((5, 7), "x[2 * (i * n + j)] *= 3; x[2 * (i * n + j) + 1] += 1"),
        ((5, 7), "for c in range(3): x[(i * n + j) * 3 + c] *= 3"),
        ((4, 3, 7), "x[(i * 3 + j) * n + k] *= 3"),
        ((5,), "for j in range(n): x[i * n + j] *= 3"),
        ((5,), "for j in range(n - 1, i, -1): x[i * n + j] *= 3"),
        ((7,), "for j in range(5): x[j * n + i] *= 3"),
        ((5,), "for j in range(i * n, (i + 1) * n): x[j] *= 3"),
        ((7,), "for j in range(i, len(x), n): x[j] *= 3"),
        (
            (5,),
            "for j in range(n): x[i * n + j] *= 3\n    for j in range(1, n): x[i * n + j] += j",
        ),
        ((5,), "x[i * n] *= 5\n    for j in range(2, n): x[i * n + j] *= 3"),
        ((5, 7), "x[i * n + j] *= 3; x[i * n + j + 100] += 1"),
        ((5,), "for j in range(n): y[i, j] = y[i, j] * 3 + 1"),
        ((7,), "for j in range(5): y[j, i] *= 3"),
        ((64,), "j = i ^ 4\n    if j > i: x[i], x[j] = max(x[i], x[j]), min(x[i], x[j])"),
        ((32,), "p = i // 4 * 8 + i % 4; a, b = x[p], x[p + 4]; x[p] = a + b; x[p + 4] = a - b"),
    ],
)
def test_updates_of_points_that_never_meet_are_plain_stores(shape, statement, tmp_path):
    kernel, arguments = flat_updater(tmp_path, shape, statement), (np.arange(210), np.ones((5, 7), int), 7)
    assert is_plain(kernel, shape, *arguments)
    check(kernel, shape, *arguments)


@pytest.mark.parametrize(
    ("shape", "statement"),
    [
        ((5, 7), "x[i * n + j] += 1"),
        ((5, 4), "x[i * n - 2 * j + 6] += 1"),
        ((5, 3), "x[i * n + j] += 1; x[i * n + j + 4] += 1"),
        ((5, 3), "x[i * n + j] += 1; x[i * 7 + j] += 1"),
        ((5,), "for j in range(7): x[i * n + j] += 1"),
        ((5,), "for j in range(2 * i, -1, -1): x[i * n + j] += 1"),
        ((5,), "for j in range(i, 40, n): x[j] += 1"),
        ((5,), "for j in range(3):\n        for k in range(4): x[i * n + j + k] += 1"),
        ((5,), "x[i * n + i * i % 5] += 1"),
        ((5, 3), "x[np.uint8(i * 32 * n % 256) + j] += 1"),
        ((5, 3), "x[np.uint8(i) * np.uint8(32 * n % 256) + j] += 1"),
    ],
)
def test_each_call_tests_whether_its_points_meet(shape, statement, tmp_path):
    kernel = flat_updater(tmp_path, shape, statement)
    for n in (9, 7, 6, 5, 4, 2, 1, 9):
        owners = np.zeros(256, int)
        for point in np.ndindex(shape):
            with quietly():
                kernel.py_func(*point, touched := np.zeros(256, int), 0, n)
            owners += touched > 0
        assert owners.max() == 1 or not is_plain(kernel, shape, owners, 0, n), n
        check(kernel, shape, owners, 0, n)


@tr.kernel
def bump_both(i, a, b):
    a[i] += 1
    b[len(b) - 1 - i] += 1


def test_one_array_under_two_names_loses_nothing():
    x = tr.zeros(COUNT, tr.int32)
    bump_both(COUNT, x, x[:])
    assert_same(x, np.full(COUNT, 2, np.int32))


def test_written_arguments_are_refused_exactly_if_they_overlap():
    cuts = [np.s_[:4, 0], np.s_[:4, 1], np.s_[0, :4], np.s_[3::-1, 0], np.s_[::2, 0], np.s_[1::2, 0]]
    cuts += [np.s_[1, ::3], np.s_[1, 1:9:2], np.s_[1, 4:8], np.s_[2:6, 0]]
    for first, second in itertools.permutations(cuts, 2):
        host, x = np.zeros((8, 12)), tr.zeros((8, 12))
        if np.shares_memory(host[first], host[second]):
            with pytest.raises(ValueError, match="bump_both: it writes to both a and b, which overlap"):
                bump_both(4, x[first], x[second])
        else:
            bump_both(4, x[first], x[second])
            host[first] = host[second] = 1
        assert_same(x, host)


def test_an_array_that_overlaps_itself_is_not_written():
    with tr.use_device("serial"):
        windows = np.lib.stride_tricks.as_strided(np.zeros(5), (3, 3), (8, 8))
        for x in (tr.asarray(windows, copy=False), tr.broadcast_to(tr.zeros(3), (3, 3))):
            with pytest.raises(ValueError, match="read-only"):
                tr.kernel(lambda i, j, x: tr.atomic_add(x, (i, j), 1))((3, 3), x)
