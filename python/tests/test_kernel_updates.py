"""No update is lost where a kernel's points meet, or where its arguments overlap."""

import contextlib
import itertools

import numpy as np
import pytest
from kernel_oracle import check, load
from oracle import assert_same, sample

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
        ("x[k[i]] = x[k[i]] + v[i]", "float32"),
        ("if i % 2: x[k[i]] |= 1 << i % 8\n    else: x[k[i]] &= ~(1 << i % 8)", "int32"),
    ],
)
def test_other_updates_are_right_or_raise(statement, dtype, tmp_path):
    kernel, x, v = updater(tmp_path, statement), np.full(67, 1001, dtype), np.ones(67)
    check(kernel, 67, x, np.arange(67)[::-1], v)
    with contextlib.suppress(ValueError):
        check(kernel, 67, x, np.arange(67) // 5, v)


def test_a_race_is_named(tmp_path):
    if tr.default_device() == tr.Device("serial"):
        pytest.skip("its points run one after another")
    with pytest.raises(ValueError, match=r"f: two points updated one element of x at once.*program.py:5"):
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
