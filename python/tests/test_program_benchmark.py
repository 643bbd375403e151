"""`./dev bench programs`, on a checkout of four small programs, and `./dev bench statements`.

No time is judged.
"""

import json
import os
import re
import runpy
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import trine as tr

BENCH = Path(__file__).parents[2] / "bench"
BACKEND = tr.default_device().name.partition(":")[0]

sys.path.append(str(BENCH))
import statements  # noqa: E402
from common.limits import TooSlowError  # noqa: E402
from programs import cases, forms, runs, suite, tables, timing  # noqa: E402

BODIES = {
    "chaotic": "x[:] = np.sin(x * 1e20) + (np.__name__ == 'trine'); return n",
    "right": "x[1:] += x[:-1]; return x.sum(), n",
    "wrong_result": "return x + (np.__name__ == 'trine')",
    "wrong_write": "x[0] = np.__name__ == 'trine'",
}


def write_checkout(root):
    (root / "bench_info").mkdir()
    folder = root / "npbench/benchmarks/all"
    folder.mkdir(parents=True)
    for name, body in BODIES.items():
        (folder / f"{name}.py").write_text("import numpy as np\ndef start(n): return np.random.rand(n)\n")
        (folder / f"{name}_numpy.py").write_text(f"import numpy as np\ndef run(n, x): {body}\n")
        info = {"relative_path": "all", "module_name": name, "func_name": "run", "input_args": ["n", "x"]}
        info["parameters"] = {"M": {"n": 5}}
        info["init"] = {"func_name": "start", "input_args": ["n"], "output_args": ["x"]}
        (root / f"bench_info/{name}.json").write_text(json.dumps({"benchmark": info}))


def benchmark(checkout, *arguments):
    return subprocess.run(
        [
            sys.executable,
            BENCH,
            "programs",
            checkout,
            BACKEND,
            "--peers=",
            "--seconds=0",
            "--out",
            checkout,
            *arguments,
        ],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )


def test_only_a_program_that_agrees_with_numpy_gets_a_time(tmp_path):
    write_checkout(tmp_path)
    done = benchmark(tmp_path)
    assert (done.returncode, "2 of 4 programs agree" in done.stdout) == (1, True), done.stderr
    assert "Trine, compiled: 2 of 4 programs agree with NumPy, and 2 are replayed." in done.stdout
    rows = json.loads((tmp_path / "programs.json").read_text())
    assert [(list(row["times"]), row["problems"].get("Trine")) for row in rows] == [
        (["Trine", "Trine, compiled"], None),
        (["Trine", "Trine, compiled"], None),
        ([], "WrongResultError: result 0 is not NumPy's"),
        ([], "WrongResultError: x is not NumPy's"),
    ]


def test_the_summary_shows_losses_and_leaves_out_a_peers_slowest():
    rows = [
        runs.Row(name, "openmp", {"Trine": timing.Timing(30, 10), "NumPy": timing.Timing(0, theirs)}, {})
        for name, theirs in {"won": 80, "lost": 5, "slow": 5001}.items()
    ]
    lines = tables.summary(rows).splitlines()
    assert "a first call takes 3 times" in lines[0]
    assert lines[-1] == "| NumPy | 2 | 2 | 1 | 0.5 (lost) |"


def test_early_calls_of_the_compiled_form_are_set_against_the_unchanged_one():
    times = {"Trine": timing.Timing(30, 10), "Trine, compiled": timing.Timing(20, 2, 40, True)}
    rows = [runs.Row("won", "openmp", times | {"NumPy": timing.Timing(0, 80)}, {})]
    compiled = tables.summary(rows).partition("Trine, compiled:")[2]
    assert re.findall(r"a (\w+) call takes (\d+)", compiled) == [("first", "2"), ("second", "4")]
    assert compiled.splitlines()[-2:] == [
        "| Trine | 1 | 5 | 0 | 5 (won) |",
        "| NumPy | 1 | 40 | 0 | 40 (won) |",
    ]


def test_a_case_with_large_arrays_comes_back_whole(tmp_path):
    case = [np.arange(9000.0), np.arange(3), np.arange(9000).reshape(90, 100).T]
    cases.write(tmp_path / "a-M.pickle", case)
    assert [x.tolist() for x in cases.read(tmp_path / "a-M.pickle")] == [x.tolist() for x in case]
    cases.remove(tmp_path / "a-M.pickle")
    assert list(tmp_path.iterdir()) == []


def test_one_wrong_element_of_a_large_result_is_seen():
    program, right = suite.Program("any", Path(), {}), np.ones((300, 400))
    wrong = right.copy(order="F")
    assert program.agrees(wrong, right)
    wrong[-1, -1] = 2
    assert not program.agrees(wrong, right)


def test_a_peer_that_is_known_to_be_slow_is_not_run(tmp_path):
    write_checkout(tmp_path)
    assert benchmark(tmp_path, "right", "--too-slow=NumPy:wrong").returncode == 2
    settings = runs.Settings("M", 0, 1, tmp_path, False, frozenset([("NumPy", "right")]))
    assert (
        runs._Workers().measure(suite.Program("right", tmp_path, {}), "NumPy", BACKEND, settings)
        == runs.TOO_SLOW
    )


def test_a_later_run_reuses_the_cases_and_the_peers_times(tmp_path):
    write_checkout(tmp_path)
    assert benchmark(tmp_path, "right", "--cases", tmp_path / "cases").returncode == 0
    (tmp_path / "npbench/benchmarks/all/right.py").unlink()
    times = {"Trine": [1e9, 1e9], "NumPy": [7, 5]}
    (tmp_path / "old.json").write_text(json.dumps([{"program": "right", "backend": BACKEND, "times": times}]))
    done = benchmark(tmp_path, "right", "--cases", tmp_path / "cases", "--earlier", tmp_path / "old.json")
    assert "| NumPy, earlier | 1 |" in done.stdout, done.stderr
    [row] = json.loads((tmp_path / "programs.json").read_text())
    assert (list(row["times"]), row["times"]["NumPy, earlier"][:2]) == (
        [*forms.OURS, "NumPy, earlier"],
        [7, 5],
    )


def test_no_work_is_left_when_the_clock_stops(monkeypatch):
    def program(x, y):
        x[1:] += y[:-1]
        y *= 2
        return x * y, (x + y).sum()

    monkeypatch.setenv("TRINE_BACKEND", BACKEND)
    outcome, _ = timing._call(
        program, forms.start("Trine", BACKEND), {"x": np.ones(9999), "y": np.ones(9999)}
    )
    launches = tr.stats()["launches"]
    values = [np.asarray(x).max() for x in [*outcome.returned, *outcome.arrays.values()]]
    assert (values, tr.stats()["launches"]) == ([4, 4 * 9999 - 1, 2, 2], launches)


def test_a_call_is_stopped_at_its_limit():
    with pytest.raises(TooSlowError):
        timing._call(lambda: time.sleep(100), forms.Form(), {}, limit=0.01)


def test_the_statement_benchmark_has_a_row_for_each_statement(monkeypatch, capsys):
    monkeypatch.setattr(statements, "STREAM", 20)
    assert runpy.run_path(str(BENCH / "__main__.py"))["main"](["statements", BACKEND, "--seconds=0"]) == 0
    assert re.findall(r"^\| `(.*)` \|", capsys.readouterr().out, re.MULTILINE) == statements.STATEMENTS
