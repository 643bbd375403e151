"""What the queue of statements does with failures, held results and awkward chains."""

import os

import numpy as np
import pytest
from oracle import assert_same, each, whole

import trine as tr


def peak_of(action):
    tr.synchronize()
    tr.reset_peak_bytes()
    before = tr.stats()["bytes_in_use"]
    action()
    return tr.stats()["peak_bytes"] - before


def test_a_write_that_no_memory_could_hold_raises_at_its_call():
    a, y = tr.asarray(np.ones(10**6)), tr.asarray(np.zeros(2000))
    with pytest.raises(MemoryError):
        y[:] = (a[:, None] * a).reshape(-1)[::999_983][:2000]
    tr.synchronize()
    assert_same(y, np.zeros(2000))


def test_a_write_that_fails_later_is_reported_once_and_dropped():
    """It would have to store the outer product first."""
    a, other = tr.asarray(np.ones(10**6)), tr.asarray(np.zeros(5000))
    outer = a[:, None] * a
    other[1:] += 1
    a[1:] = 2
    other[1:] += 1
    with pytest.raises(MemoryError):
        tr.synchronize()
    tr.synchronize()
    assert float(a.sum()) == 10**6
    assert outer[3, 4] == 1
    for _ in range(300):
        other[1:] += 1
    assert_same(other, np.pad(np.full(4999, 302.0), (1, 0)))


def test_a_held_mask_of_a_broadcast_is_not_stored():
    host = np.linspace(0, 1, 4000)
    x, counts = tr.asarray(host), tr.asarray(np.zeros(4000, int))

    def count():
        near = abs(x[:, None] - x) < 0.1
        counts[:] = near.sum(axis=1)
        tr.eval(counts)

    assert peak_of(count) < 2**20
    assert_same(counts, (abs(host[:, None] - host) < 0.1).sum(axis=1))


def test_a_held_result_that_cannot_be_stored_does_not_stop_the_queue():
    a = tr.asarray(np.ones(10**6))
    huge = a[:, None] * a
    for _ in range(300):
        huge = huge + 1
    first = u = tr.asarray(np.zeros(2000))
    before = tr.stats()["launches"]
    for _ in range(5000):
        u = u + 1
    assert tr.stats()["launches"] > before
    assert_same(u - first, np.full(2000, 5000.0))


@each("steps", [3, 40, 500])
def test_a_chain_of_rolls(steps):
    host = whole((64, 64), "float64")
    a = tr.asarray(host)
    for _ in range(steps):
        a = tr.roll(a, (1, 2), (0, 1))
    assert_same(a, np.roll(host, (steps, 2 * steps), (0, 1)))


def test_a_partial_write_to_a_pending_array_is_kept_when_a_later_one_is_not_needed():
    def run(xp):
        x = xp.asarray(whole((80, 80), "float64")) * 2
        x[78] = x[:, 78]
        edge = x[:, 0] * xp.ones((80, 80))
        x[67] += 1
        reader = edge + 1
        return np.asarray(edge), np.asarray(x), np.asarray(reader)

    for got, want in zip(run(tr), run(np), strict=True):
        np.testing.assert_array_equal(got, want)


def test_a_whole_copy_of_a_dying_array_is_a_change_of_buffer():
    host = whole(50_000, "float64")
    x = tr.asarray(host)
    before = tr.stats()["launches"]
    x[:] = x[::-1] + 1
    tr.eval(x)
    assert tr.stats()["launches"] == before + 1
    assert_same(x, host[::-1] + 1)


def test_a_write_that_nobody_can_see_is_dropped():
    x = tr.asarray(np.ones(50_000))
    before = tr.stats()
    x[1:] += x[1:] * 2
    del x
    tr.synchronize()
    after = tr.stats()
    assert (after["launches"], after["bytes_in_use"]) == (
        before["launches"],
        before["bytes_in_use"] - 400_000,
    )


@pytest.mark.skipif(not tr.default_device().uses_host_memory, reason="a GPU's elements are launches")
@pytest.mark.skipif(os.environ.get("TRINE_EAGER") == "never", reason="every write is queued")
def test_filling_a_fresh_array_by_elements_soon_launches_nothing():
    x = tr.zeros(20_000)
    before = tr.stats()["launches"]
    for i in range(20_000):
        x[i] = i
    assert tr.stats()["launches"] - before < 20
    assert_same(x, np.arange(20_000.0))
