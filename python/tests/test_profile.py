"""TRINE_PROFILE, and the ways to make a call quick: warm_up and pinned arrays."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

import trine as tr

PROGRAM = """
import numpy as np, trine as tr
x = tr.array(np.ones(1000, np.float32))
for _ in range(3):
    total = tr.sum(tr.sin(x) * x).item()
print(round(total), tr.sort(x)[0])
"""


def run(source, **variables):
    return subprocess.run(
        [sys.executable, "-c", source],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )


def test_a_profile_has_a_line_for_each_kernel_and_a_trace_an_event_for_each_call(tmp_path):
    compiles = tr.default_device().name != "serial"
    done = run(
        PROGRAM, TRINE_PROFILE=f"{tmp_path}/Trace-%p.json", TRINE_JIT="always", TRINE_CACHE_DIR=str(tmp_path)
    )
    assert done.stdout == "841 1.0\n"
    assert f"profile of {tr.default_device().name}, whose copy rate is" in done.stderr
    calls, compiling, copying, running = re.search(
        r"(\d+) +(\S+) +(\S+) +(\S+) +\S+ +\S+  sum, fused with sin, multiply\n", done.stderr
    ).groups()
    assert (calls, compiling != "-", copying) == ("3", compiles, "-")

    (path,) = tmp_path.glob("Trace-[0-9]*.json")
    events = json.loads(path.read_text())["traceEvents"]
    sums = [event for event in events if event["name"] == "sum, fused with sin, multiply"]
    assert [event["args"]["bytes"] for event in sums] == [4004] * 3
    assert sum(event["dur"] for event in sums) / 1000 == pytest.approx(float(running), abs=0.001)
    assert {event["cat"] for event in events} == {"copy", "run"} | ({"compile"} if compiles else set())
    assert any(event["name"] == "sort" for event in events)


def test_the_profile_variable_is_checked():
    assert run(PROGRAM, TRINE_PROFILE="0").stderr == ""
    assert "TRINE_PROFILE: 'sometimes' is not 1, 0, or" in run(PROGRAM, TRINE_PROFILE="sometimes").stderr
    done = run(PROGRAM, TRINE_PROFILE="/nowhere/trace.json")
    assert (done.returncode, done.stdout) == (0, "841 1.0\n")
    assert "no trace was written" in done.stderr


def test_warm_up_leaves_nothing_to_compile(tmp_path):
    source = """
import trine as tr
def job(x, scale):
    return tr.sum(((x * scale + 1) * x + 2) * x / (x * x + 3) - x * 4 + tr.sqrt(x))
x = tr.asarray([1.0] * 64)
print(tr.warm_up(job, x, scale=1), tr.stats()["compiles"])
for _ in range(1100):
    tr.eval(job(x, 2))
tr.finish_compiling()
print(tr.stats()["compiles"])
"""
    compiles = int(tr.default_device().name != "serial")
    done = run(source, TRINE_JIT="auto", TRINE_CACHE_DIR=str(tmp_path))
    assert (done.stdout, done.stderr) == (f"-128.0 {compiles}\n{compiles}\n", "")


def test_warm_up_passes_errors_on():
    with pytest.raises(ZeroDivisionError):
        tr.warm_up(lambda: 1 / 0)


def test_a_pinned_array_is_a_source_and_a_destination():
    expected = np.arange(3_000_001, dtype=np.float32)
    pinned = tr.empty_pinned(expected.shape, "float32")
    pinned[:] = expected
    (tr.array(pinned) + 1).copy_to_host(pinned)
    np.testing.assert_array_equal(pinned, expected + 1)
    assert tr.empty_pinned((0, 2)).shape == (0, 2)


def test_copy_to_host_refuses_what_it_would_misfill():
    x = tr.reshape(tr.arange(6.0), (2, 3))
    out = np.zeros((3, 2))
    x.T.copy_to_host(out)
    assert out.tolist() == [[0, 3], [1, 4], [2, 5]]
    with pytest.raises(tr.ShapeError, match=r"\(2, 3\)"):
        x.copy_to_host(out)
    with pytest.raises(ValueError, match="row-major"):
        x.copy_to_host(out.T)
    with pytest.raises(TypeError, match="float64, not float32"):
        x.copy_to_host(np.zeros((2, 3), np.float32))
