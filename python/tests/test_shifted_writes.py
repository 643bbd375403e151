"""Writes that shift values with shared work behind them, as a lattice Boltzmann step does."""

import itertools
import random

import numpy as np
import pytest
from oracle import assert_same, each, sample, whole

import trine as tr

BACKEND = tr.default_device().name
SHIFTS = list(itertools.product([0, 1, -1], repeat=2))
# Writes that are so small are aligned in every case only under TRINE_EAGER=never.
HEIGHT, WIDTH = 171, 211
on_openmp = pytest.mark.skipif(BACKEND != "openmp", reason="other backends store the sums")


def collided(f):
    density = f.sum(axis=0)
    flow = (f[1] - f[2] + f[4] - f[8]) / (density * density + 1)
    return [f[k] + (density * (k + flow * flow) - f[k]) / 8 for k in range(len(f))]


def by_rolls(xp, f, g):
    for k, (values, shift) in enumerate(zip(collided(f), SHIFTS, strict=True)):
        g[k] = xp.roll(values, shift, (0, 1))


def by_slices(xp, f, g):
    _, height, width = f.shape
    for k, (values, (y, x)) in enumerate(zip(collided(f), SHIFTS, strict=True)):
        g[k, 1:-1, 1:-1] = values[1 - y : height - 1 - y, 1 - x : width - 1 - x]


def measure(work):
    """Its launches, and the bytes of its temporaries."""
    tr.synchronize()
    tr.reset_peak_bytes()
    before = tr.stats()
    work()
    tr.synchronize()
    after = tr.stats()
    return after["launches"] - before["launches"], after["peak_bytes"] - before["bytes_in_use"]


@on_openmp
@pytest.mark.parametrize(("step", "height", "count"), [(by_rolls, 100, 16), (by_slices, 1300, 5)])
def test_a_step_is_one_launch_with_no_temporary(step, height, count):
    """The queue fills up in the middle of a step."""
    expected = sample((2, 9, height, WIDTH), "float64") / 100
    states = tr.asarray(expected)

    def steps(xp, states):
        for number in range(count):
            step(xp, states[number % 2], states[1 - number % 2])

    assert measure(lambda: steps(tr, states)) == (count, 0)
    steps(np, expected)
    assert_same(states, expected)


def random_writes(xp, seed, f, g):
    """Some write over each other, or over what they read. Whole numbers keep every sum exact."""
    choose = random.Random(seed).choice
    shared = (f[0] * f[1] + f[2] * f[3] - f[4]) * (xp.roll(f[0], 1, 1) if choose([0, 0, 1]) else f[0])
    values = [shared + k * f[k] for k in range(5)]
    height, width = choose([HEIGHT, HEIGHT - 2]), choose([WIDTH, WIDTH - 3])
    for k in range(choose([2, 3, 5])):
        moved = values[choose([k, k, 0])]
        for axis in choose([(), (0,), (1,), (0, 1), (1, 1)]):
            moved = xp.roll(moved, choose([1, 1, -1, 70]), axis)
        moved = choose([moved] * 8 + [moved[::-1], moved.astype("float32"), f[k], moved * 2])
        y, x = choose([0, HEIGHT - height]), choose([0, WIDTH - width])
        target = choose([g[k]] * 12 + [g[k, ::-1], g[0], f[k]])
        target[:height, WIDTH - width :] = moved[y : y + height, x : x + width]
    return choose([shared, values[0], g[0]])


@each("first_seed", range(0, 20 if BACKEND == "serial" else 200, 20))
def test_writes_act_in_turn(first_seed):
    start = whole((2, 5, HEIGHT, WIDTH), "float64")
    for seed in range(first_seed, first_seed + 20):
        expected, states = start.copy(), tr.asarray(start, copy=True)
        kept = random_writes(tr, seed, *states)
        tr.synchronize()
        assert_same(kept, random_writes(np, seed, *expected), seed, signed_zeros=False)
        assert_same(states, expected, seed, signed_zeros=False)


@each("dtype", ["bool", "int8", "float16", "float32", "float64", "complex64", "complex128"])
@each("shape", [(4, 4096), (16, 70, 90), (70, 9, 90)])
def test_a_sum_of_planes_has_the_bits_of_a_reduction(shape, dtype):
    """The sum of an expression is never unrolled."""
    x = tr.asarray(sample(shape, dtype, special=0.05))
    axis = shape.index(min(shape))
    for planes, keepdims in [(x, False), (tr.flip(x, axis), True)]:
        expected = planes.copy().sum(axis, keepdims=keepdims)
        assert_same(planes.sum(axis, keepdims=keepdims), np.asarray(expected))


def test_a_sum_of_planes_keeps_their_order_in_memory():
    x = whole((80, 5, 70), "int64").T
    total = tr.asarray(x.T).T.sum(axis=1)
    assert_same(total, x.sum(axis=1))
    total.T.ravel()[1] = 100
    assert total[1, 0] == 100


@on_openmp
def test_a_sum_of_planes_is_fused_unless_it_is_needed_twice():
    expected = whole((6, 100, 100), "float64", limit=50)
    x = tr.asarray(expected)

    def once(x):
        x[0] = x.sum(axis=0) * x[1]

    def for_each_plane(x):
        x -= x.sum(axis=0)

    assert measure(lambda: once(x)) == (1, 0)
    launches, temporary = measure(lambda: for_each_plane(x))
    assert launches == 2
    assert temporary < 2 * x[0].nbytes
    once(expected)
    for_each_plane(expected)
    assert_same(x, expected)
