"""A write stores to its own elements, and to no others."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracle import LAYOUTS, WIDTHS, assert_same, each, sample, view

import trine as tr


def launches_of(action):
    before = tr.stats()["launches"]
    action()
    return tr.stats()["launches"] - before


@pytest.mark.parametrize(
    ("dtype", "compiled"),
    [*((dtype, False) for dtype in WIDTHS), ("uint8", True), ("float32", True), ("complex64", True)],
)
def test_a_value_is_stored_where_the_mask_is_true(dtype, compiled):
    mask = sample((9, 131), "bool", 1)
    mask[2], mask[3] = True, False
    for layout in ["offset"] if compiled else LAYOUTS[:-1]:
        x, value = sample(mask.shape, dtype), sample((), dtype, 2)
        a = view(x, layout)
        if compiled:
            tr.warm_up(view(x, layout).__setitem__, tr.asarray(mask), value)
        x[mask], a[tr.asarray(mask)] = value, value
        assert_same(a, x, layout)


def test_the_mask_and_the_value_fuse_into_one_launch():
    x, other = tr.asarray(np.zeros(10_000)), tr.asarray(np.arange(10_000.0))
    assert launches_of(lambda: (x.__setitem__(other % 3 == 0, other[7, ...]), tr.eval(x))) == 1
    assert_same(x, np.where(np.arange(10_000) % 3 == 0, 7.0, 0))


@each(
    "statement",
    [
        "b[b] = False",
        "b[b[::-1]] = False",
        "b[1:][b[:-1]] = True",
        "x[x > 0] = x[-1, ...]",
        "x[x[k] > 0] = x.max()",
    ],
)
def test_a_mask_that_reads_the_destination(statement):
    hosts = {"b": sample(3000, "bool"), "x": sample(3000, "int32"), "k": np.arange(3000)[::-1]}
    arrays = {name: tr.asarray(x) for name, x in hosts.items()}
    exec(statement, {}, arrays)
    # NumPy gets copies: it does not guard against every overlap.
    exec(statement.replace("]] =", "].copy()] =").replace("...]", "...].copy()"), {}, hosts)
    assert_same([arrays["b"], arrays["x"]], [hosts["b"], hosts["x"]])


def test_a_mask_with_a_bad_index_writes_nothing():
    x = tr.zeros(2)
    with pytest.raises(IndexError):
        x[tr.ones(2)[tr.asarray([0, 9])] > 0] = 1
    assert_same(x, np.zeros(2))


@pytest.mark.parametrize(
    ("dtype", "statement", "own"),
    [
        ("uint8", "x[mask] = value", "x[side::2]"),
        ("float64", "x[mask] = value", "x[side::2]"),
        ("uint8", "x[side::2] = value", "x[side::2]"),
        ("complex64", "(x.real, x.imag)[side][...] = value", "(x.real, x.imag)[side]"),
    ],
)
def test_threads_write_disjoint_parts_of_one_array(dtype, statement, own):
    x, together = tr.zeros(100_000, dtype), threading.Barrier(2)

    def lost_writes(side):
        names = {"x": x, "side": side, "mask": tr.asarray(np.arange(x.size) % 2 == side)}
        lost = 0
        together.wait(60)
        for value in range(1, 100):
            exec(statement, {**names, "value": value})
            lost += bool((eval(own, names) != value).any())
        return lost

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lost_writes, (0, 1))) == [0, 0]


@pytest.mark.skipif(not tr.default_device().uses_host_memory, reason="NumPy shares only host memory")
def test_the_bytes_of_other_elements_stay():
    """A store would turn any other byte that stands for true into 1."""
    x = tr.zeros(4, bool)
    np.asarray(x).view(np.uint8)[:] = 7
    x[tr.asarray([True, False, False, True])] = False
    assert np.asarray(x).view(np.uint8).tolist() == [0, 7, 7, 0]
