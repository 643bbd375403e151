"""Arithmetic into small arrays, which may write its target with no array in between."""

import itertools
import os

import numpy as np
import pytest
from oracle import assert_same, each

import trine as tr

RUNS_AT_CALL = tr.default_device().name in ("serial", "openmp") and not any(
    os.environ.get(name) for name in ("TRINE_EAGER", "TRINE_VALIDATE", "TRINE_PROFILE")
)
# Each two of these are the same elements, apart, interleaved, or overlapping out of step.
PARTS = np.s_[0, :4], np.s_[0, 1:5], np.s_[0, 3::-1], np.s_[:4, 0], np.s_[:4, 1], np.s_[1, :4]


def powers_of_two(xp, dtype):
    """All their sums, products and quotients are exact."""
    return xp.asarray((2.0 ** (np.arange(25).reshape(5, 5) % 7)).astype(dtype))


@each("name", ["add", "subtract", "multiply", "divide"])
@each("dtype", ["float16", "float32", "complex128"])
def test_operands_are_read_before_the_target_is_written(name, dtype):
    def run(xp, target, first, second):
        x = powers_of_two(xp, dtype)
        getattr(xp, name)(x[first], x[second], out=x[target])
        return x

    for parts in itertools.product(PARTS, PARTS, [*PARTS[:4], np.s_[0, :1]]):
        assert_same(run(tr, *parts), run(np, *parts))


@each("size", [5, 100_000])
def test_an_update_keeps_its_place_among_pending_work(size):
    def run(xp):
        x = xp.asarray(np.arange(4.0))
        before = xp.zeros((size, 1)) + x
        x *= 3
        picked = x[x > 4]
        x -= x[1, ...]
        return before, picked, x, x[x > 4]

    assert_same(run(tr), run(np))


def test_a_failed_update_leaves_the_target():
    x = tr.asarray([1, 2])
    for error, other in (IndexError, x[tr.asarray([0, 9])]), (TypeError, 0.5), (ValueError, tr.stack([x, x])):
        with pytest.raises(error):
            x += other
    assert_same(x, np.array([1, 2]))


@pytest.mark.skipif(not RUNS_AT_CALL, reason="the update is queued")
def test_an_update_allocates_nothing():
    x, y = tr.asarray(np.ones(100)), tr.asarray(np.ones(100))
    tr.reset_peak_bytes()
    x += y
    assert tr.stats()["peak_bytes"] == tr.stats()["bytes_in_use"]
    assert_same(x, np.full(100, 2.0))
