"""Loops that never read a result run in bounded memory. TRINE_TEST_STEPS sets the length of the longest."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from oracle import assert_same, each, sample, whole

import trine as tr

MIB = 2**20
BUILD = Path(tr.__file__).parents[2]
STEPS = int(os.environ.get("TRINE_TEST_STEPS", "100000"))


def descend(w, target):
    while True:
        g = w - target
        w -= 0.1 * g
        yield (g * g).sum(), w


def smooth(u, _):
    while True:
        v = u.copy()
        v[1:-1] = (u[2:] + u[:-2]) / 2
        u = v
        yield u.max(), u


def leapfrog(u, v):
    while True:
        v[1:-1] += 0.25 * (u[2:] - 2 * u[1:-1] + u[:-2])
        u[1:-1] += 0.25 * v[1:-1]
        u[0] = u[-1] = 0
        yield u[3], u


def wander(a, b):
    step = 0
    while True:
        step = (step + 7) % (len(a) - 1)
        a[step] += b[step + 1]
        a[: step + 1] *= 0.5
        b[b > a] -= 0.001
        yield a[step], b


def start(loop, xp, size):
    return loop(xp.asarray(sample(size, "float64")), xp.asarray(sample(size, "float64", 1)))


@pytest.mark.parametrize("loop", [descend, smooth])
def test_results_that_are_kept_do_not_keep_their_inputs(loop):
    def run(xp):
        steps, kept = start(loop, xp, 4 * MIB // 8), []
        for _ in range(200):
            result, state = next(steps)
            kept.append(result)
        return [float(result) for result in kept], state

    tr.reset_peak_bytes()
    before = tr.stats()["bytes_in_use"]
    kept, state = run(tr)
    expected_kept, expected_state = run(np)
    assert_same(state, expected_state)
    np.testing.assert_allclose(kept, expected_kept, rtol=1e-12)
    assert tr.stats()["peak_bytes"] - before <= 128 * MIB


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.slow
@each("size", [20, 5000])
@pytest.mark.parametrize("loop", [descend, smooth, leapfrog, wander])
def test_a_long_loop_of_small_statements_runs_in_flat_memory(loop, size):
    def run(xp):
        """The peak of the arrays' bytes, and the resident size, are taken after each tenth of the steps."""
        steps, total, marks = start(loop, xp, size), 0, []
        for _ in range(10):
            tr.reset_peak_bytes()
            for _ in range(STEPS // 10):
                result, state = next(steps)
                total = total + abs(result)
            marks.append((tr.stats()["peak_bytes"], resident_bytes()))
        return float(total), state, np.array(marks)

    total, state, marks = run(tr)
    expected_total, expected_state, _ = run(np)
    assert_same(state, expected_state)
    assert total == pytest.approx(expected_total, rel=1e-10)
    # By the third mark, the queue, the pools and the compiler have reached their sizes.
    array_growth, resident_growth = marks[3:].max(axis=0) - marks[:3].max(axis=0)
    assert array_growth <= 8 * 8 * size + MIB // 16
    assert resident_growth <= 2 * MIB


def test_a_failed_allocation_first_runs_the_work_that_frees_memory():
    """The device of the `cramped` plug-in holds eight of these arrays."""
    done = subprocess.run(
        [sys.executable, "-Bc", "import test_statement_memory as tests; tests.overfill_the_device()"],
        env=os.environ
        | {
            "TRINE_BACKEND": "cramped",
            "TRINE_PLUGIN_PATH": str(BUILD / "tests"),
            "PYTHONPATH": os.pathsep.join(sys.path),
        },
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def overfill_the_device():
    host = whole(MIB // 8, "float64")
    totals = [(tr.asarray(host + n) * 2).sum() for n in range(20)]
    assert [float(total) for total in totals] == [((host + n) * 2).sum() for n in range(20)]

    x = tr.asarray(host)
    for n in range(20):
        x[1:] += tr.asarray(host + n)[:-1]
    with pytest.raises(MemoryError):
        tr.asarray(np.zeros(MIB))
    assert_same(x, host + np.pad(20 * host[:-1] + 190, (1, 0)))
    del x

    for loop in (descend, smooth):
        steps, expected = (start(loop, xp, MIB // 8) for xp in (tr, np))
        kept = [next(steps)[0] for _ in range(20)]
        np.testing.assert_allclose([float(x) for x in kept], [next(expected)[0] for _ in kept], rtol=1e-12)
