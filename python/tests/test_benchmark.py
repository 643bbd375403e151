"""The benchmark's jobs, at a small size, and its check of results. No time is judged."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import trine as tr

sys.path.append(str(Path(__file__).parents[2] / "bench"))
from common import clock
from peers import libraries, runs, tables
from peers.jobs import Goal, add_job, main_jobs

BACKEND = tr.default_device().name.partition(":")[0]


def row_of(job, *peers):
    (row,) = runs.compare("jobs", [job], {BACKEND: list(peers)}, seconds=0)
    return row


JOBS = [job for job in main_jobs(divisor=1000) if job.suits(BACKEND)]


@pytest.mark.parametrize("job", JOBS, ids=lambda job: f"{job.name}, {job.size}")
def test_trine_is_right_on_each_job(job):
    row = row_of(job)
    assert row["problems"] == {}
    assert list(row["times"]) == ["Trine"]


@pytest.mark.parametrize(
    ("add", "problem"),
    [
        (lambda a, b: a + b + (np.arange(a.size) == 2**20) * 1e-3, "off by 5.0e-04"),
        (lambda a, b: np.append((a + b)[:-1], np.nan), "off by nan"),
        (lambda a, b: (a + b)[1:], "its shape is (1048576,), not (1048577,)"),
        (lambda a, b: a.absent, "AttributeError"),
    ],
)
def test_a_library_that_is_wrong_gets_no_time(add, problem):
    row = row_of(add_job(2**20 + 1, {}), libraries.Library("other", {"add": add}), libraries.NUMPY)
    assert problem in row["problems"]["other"]
    assert list(row["times"]) == ["Trine", "NumPy"]


def test_growth_compares_each_job_with_ten_times_its_size():
    rows = list(runs.growth(["add", "solve"], divisor=1000, backends=[BACKEND], seconds=0))
    assert [row["elements"] for row in rows] == [32_000, 320_000]
    for row, time in zip(rows, (2, 25), strict=True):
        row["times"]["Trine"]["warm"] = time
    assert tables.growth_table(rows).splitlines()[2:] == ["| add | 32,000 f32 | 320,000 f32 | 12.5x | 10x |"]


@pytest.mark.parametrize("slows_at", [0.15, 0.5, 0.9, 1, 1.1, 1.6])
def test_a_machine_that_slows_down_does_not_pass_for_growth(slows_at, monkeypatch):
    now = 0.0

    def work(milliseconds):
        nonlocal now
        now += milliseconds / 1000 * (1 if now < slows_at else 2)

    monkeypatch.setattr(clock, "time", SimpleNamespace(perf_counter=lambda: now))
    small, large = clock.in_turns([lambda: work(1), lambda: work(10)], seconds=1)
    assert now > 1.8
    assert large / small == pytest.approx(10)


def test_the_table_shows_losses():
    times = {"Trine": 2, "slow": 5, "quick": 1}
    row = {
        "job": "add",
        "size": "1 f32",
        "goal": Goal("slow", 3)._asdict(),
        "times": {name: {"warm": time, "first": 1000 * time} for name, time in times.items()},
        "problems": {"broken": "no"},
    }
    expected = (
        "| add | 1 f32 | 2 (2,000) | 5 (5,000) | 1 (1,000) | failed | 0.5 | slow: 2.5 of 3, **short** |"
    )
    assert tables.table([row]).splitlines()[-1] == expected


@pytest.mark.parametrize("name", ["jobs", "kernels", "programs", "statements", "sweep"])
def test_each_benchmark_starts(name):
    if name == "kernels":
        pytest.importorskip("numba")
    command = [sys.executable, Path(__file__).parents[2] / "bench", name, "--help"]
    assert f"./dev bench {name}" in subprocess.run(command, check=True, capture_output=True, text=True).stdout
