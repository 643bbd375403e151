"""`./dev bench programs`, on a checkout of four small programs. No time is judged."""

import json
import os
import subprocess
import sys
from pathlib import Path

import trine as tr

BENCH = Path(__file__).parents[2] / "bench"
BACKEND = tr.default_device().name.partition(":")[0]

sys.path.append(str(BENCH))
from programs import runs, tables, timing  # noqa: E402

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


def test_only_a_program_that_agrees_with_numpy_gets_a_time(tmp_path):
    write_checkout(tmp_path)
    done = subprocess.run(
        [sys.executable, "-m", "programs", tmp_path, BACKEND, "--peers=", "--seconds=0", "--out", tmp_path],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "2 of 4 programs agree" in done.stdout) == (1, True), done.stderr
    rows = json.loads((tmp_path / "programs.json").read_text())
    assert [(list(row["times"]), row["problems"].get("Trine")) for row in rows] == [
        (["Trine"], None),
        (["Trine"], None),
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
