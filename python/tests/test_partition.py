"""`partition` and `argpartition`. Any order that puts the ranks in their places is right."""

import numpy as np
import pytest
from oracle import DTYPES, assert_same, each, pairs, sample, whole, with_nans

import trine as tr

LONG = 400_000


def assert_partitions(host, x, kth, axis=-1):
    __tracebackhide__ = True
    order = np.asarray(tr.argpartition(x, kth, axis))
    assert (np.sort(order, axis) == np.indices(host.shape)[axis]).all()
    ordered = np.sort(host, axis)
    for got in (np.take_along_axis(host, order, axis), np.asarray(tr.partition(x, kth, axis))):
        # If the pieces between the ranks are sorted each by itself, all is in order.
        cuts = sorted(cut for rank in np.ravel(kth) % host.shape[axis] for cut in (rank, rank + 1))
        pieces = np.concatenate([np.sort(piece, axis) for piece in np.split(got, cuts, axis)], axis)
        assert_same(tr.asarray(pieces), ordered, signed_zeros=False)


@each("dtype", DTYPES)
def test_short_rows(dtype):
    for host, x, _ in pairs(whole((4, 9), dtype)):
        for kth, axis in [(3, -1), (-1, 0), ([0, 8, 4], 1)]:
            assert_partitions(host, x, kth, axis)


@each(
    "make",
    [
        "sample(LONG, 'float64')", "sample(LONG, 'int32')", "sample(LONG, 'uint64')",
        "whole(LONG, 'float32')", "with_nans(sample(LONG, 'float32', special=0.1), 0.5)",
        "np.arange(LONG)[::-1]", "np.zeros(LONG)", "np.arange(LONG) % 74",
    ],
)  # fmt: skip
def test_long_rows(make):
    host = eval(make, {"np": np, "LONG": LONG, "sample": sample, "whole": whole, "with_nans": with_nans})
    for kth in (0, LONG // 2, -1, [5, LONG // 3]):
        assert_partitions(host, tr.asarray(host), kth)


def test_long_columns():
    host = sample((LONG, 2), "float32")
    assert_partitions(host, tr.asarray(host), 1000, 0)


def test_a_long_row_is_not_sorted():
    result = np.asarray(tr.partition(tr.asarray(sample(LONG, "float64")), LONG // 2))
    assert (np.diff(result) < 0).sum() > LONG // 4


def test_a_misleading_sample():
    """All the elements that the selection samples are made the least, so that it has to sort."""
    host = sample(LONG, "float64")
    step = round(LONG ** (1 / 3))
    numbers = np.arange(LONG // step)
    mixed = numbers * 0x1E3779B97F4A7C15
    host[numbers * step + (((mixed ^ (mixed >> 29)) * 0x3F58476D1CE4E5B9) >> 33) % step] -= 100
    assert_partitions(host, tr.asarray(host), LONG // 2)
    assert (np.diff(np.asarray(tr.partition(tr.asarray(host), LONG // 2))) >= 0).all()


def test_methods_and_odd_arguments():
    x = tr.asarray([[5, 1], [4, 0]])
    assert tr.partition(x, 1, None)[1] == 1
    assert x.argpartition(0, axis=0)[0].tolist() == [1, 1]
    x.partition(0)
    assert x.tolist() == [[1, 5], [0, 4]]
    assert tr.partition(tr.zeros((0, 3)), 1).shape == (0, 3)
    for kth, error in [
        (2, ValueError),
        (-3, ValueError),
        (0.5, TypeError),
        (True, TypeError),
        ([[0]], ValueError),
    ]:
        with pytest.raises(error, match="kth"):
            tr.partition(x, kth)
