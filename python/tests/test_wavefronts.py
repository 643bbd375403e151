"""Neighbouring passes over arrays that outgrow the caches, which openmp takes a band of rows at a time."""

import numpy as np
import pytest
from oracle import assert_same

import trine as tr

pytestmark = pytest.mark.skipif(tr.default_device().name == "serial", reason="the arrays are large")
SHAPE = (1500, 1100)


def sweeps(xp, a, b, c):
    for _ in range(5):
        b[1:-1, 1:-1] = (a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2]) % 1021
        a[1:-1, 1:-1] = (b[2:, 1:-1] - b[:-2, 1:-1] + c[1:-1, 1:-1]) % 1021


def boundaries(xp, a, b, c):
    for _ in range(4):
        b[1:-1] = (a[2:] + 2 * a[:-2]) % 1021
        b[0], b[-1] = b[1], b[-2]
        b[:, 0] = b[:, -2]
        a[3:] = (b[:-3] + c[3:]) % 1021
        c[:-40] = a[40:] - b[:-40]


def wrapped(xp, a, b, c):
    for _ in range(3):
        b[:] = xp.roll(a, 1, 0) + xp.roll(a, -2, 1)
        c[:] = b - a
        a[:] = (xp.roll(c, -1, 0) + b) % 1021


def other_walks(xp, a, b, c):
    for _ in range(2):
        b[1:] = a[:-1] + c[1:]
        a[:-1] = b[1:] - c[:-1]
        c[::2] = a[:750] + b[1::2]
        b[:1100] = c[:1100].T - a[400:]
        a[:] = b[::-1] + c[:, ::-1]
        c[a > b] = 3


def sums(xp, a, b, c):
    planes = a.reshape(3, 500, -1), b.reshape(3, 500, -1)
    for _ in range(3):
        for source, target in (planes, planes[::-1]):
            total = source.sum(axis=0)
            for k in range(3):
                target[k, 1:-1] = (total[k : 498 + k] + source[2 - k, 1:-1]) % 1021
        c[1:] = c[1:] + a[:-1].max(axis=1, keepdims=True)


@pytest.mark.parametrize("dtype", [np.float64, np.int32])
@pytest.mark.parametrize("program", [sweeps, boundaries, wrapped, other_walks, sums])
def test_the_passes_act_in_turn(program, dtype):
    """Whole numbers make every element exact, so that one read too early or too late shows."""
    expected = np.random.default_rng(3).integers(0, 1021, (3, *SHAPE)).astype(dtype)
    arrays = [tr.asarray(each) for each in expected]
    program(tr, *arrays)
    program(np, *expected)
    for actual, wanted in zip(arrays, expected, strict=True):
        assert_same(actual, wanted)
