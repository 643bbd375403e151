"""TRINE_VALIDATE, in new processes: on the backend under test, and on one that is wrong on purpose."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from oracle import each

import trine as tr

BUILD = Path(tr.__file__).parents[2]
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
IS_SERIAL = tr.default_device().name == "serial"
once = pytest.mark.skipif(not IS_SERIAL, reason="it does not use the backend under test")


def run(*command, **variables):
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def wrong(fault):
    return {"TRINE_BACKEND": "wrong", "TRINE_PLUGIN_PATH": str(BUILD / "tests"), "TRINE_TEST_FAULT": fault}


def python(program, *arguments, **variables):
    return run(sys.executable, "-c", f"import sys, trine as tr\n{program}", *arguments, **variables)


@once
@pytest.mark.parametrize(
    ("fault", "expression", "complaint"),
    [
        (
            "element",
            "x * 2 + 1",
            "add, fused with multiply: element 777 is 1555.0000000000002 on wrong and 1555 on serial",
        ),
        ("tail", "x * 2", r"multiply: element 992 is \S+ on wrong and 1984 on serial"),
        (
            "tail",
            "x.sum()",
            r"sum: element 0 is 491536 on wrong and 500500 on serial, and may differ by \S+e-07",
        ),
        ("tail", "x.var()", "var: element 0 is"),
        ("tail", "(1 + x / 1e6).prod()", "prod, fused with .*: element 0 is"),
        ("overrun", "x * 2", "multiply: wrong wrote past the end of an array"),
        (
            "rows",
            "(rows := x.reshape(7, 143)) - rows.max(1, keepdims=True)",
            r"subtract, fused with max: element 0 is \S+ from launch_rows and -142 from launch, on wrong",
        ),
        (
            "math",
            "(tr.sin(x) * x).sum()",
            r"sum, fused with .*: sin at point 1 is 1.557\d+ on wrong and 0.841\d+ on serial",
        ),
    ],
)
def test_a_wrong_launch_is_caught(fault, expression, complaint):
    program = f"x = tr.asarray(list(map(float, range(1001))))\ntr.eval({expression})"
    status, output = python(program, **wrong(fault), TRINE_VALIDATE="serial")
    assert status == 1
    assert re.search(f"ValidationError: TRINE_VALIDATE: {complaint}", output), output
    assert "1 disagree" in output


@once
def test_a_wrong_write_is_caught_though_its_stream_has_ended():
    program = """
x, y = tr.asarray([1.0] * 2000), tr.asarray([0.0] * 2000)
with tr.Stream():
    y[:] = tr.sin(x)
tr.synchronize()
"""
    status, output = python(program, **wrong("math"), TRINE_VALIDATE="serial")
    assert status == 1
    assert re.search("ValidationError: TRINE_VALIDATE: .*sin", output), output


@once
def test_every_wrong_routine_is_caught():
    calls = ["tr.sort(a)", "tr.cumsum(a)", "a @ a", "tr.fft.fft(a)", "tr.linalg.solve(a, a[0])"]
    calls += [f"tr.linalg.{name}(a)" for name in ["cholesky", "qr", "eigh", "eig", "svd"]]
    calls += ["tr.signal.lfilter([1], [1, 0.5], a)", "tr.spatial.pdist(a)", "tr.image.resize(a, scale=2)"]
    program = """a = tr.random.default_rng(0).random((9, 9)) + 9 * tr.eye(9)
for call in sys.argv[1:]:
    try:
        eval(call)
        print("passed", call)
    except tr.ValidationError:
        print("caught", call)"""
    for fault, verdict in [("routine", "caught"), ("", "passed")]:
        _, output = python(program, *calls, **wrong(fault), TRINE_VALIDATE="serial")
        assert output.splitlines()[:-1] == [f"{verdict} {call}" for call in calls]


@once
@each("name", ["inv", "cholesky", "qr", "eigh", "svd"])
def test_one_wrong_element_of_a_large_float32_factorisation_is_caught(name):
    program = f"""a = tr.random.default_rng(0).random((300, 300), dtype=tr.float32)
tr.linalg.{name}(a + 300 * tr.eye(300, dtype=tr.float32))"""
    for fault, failed in [("routine", True), ("", False)]:
        status, output = python(program, **wrong(fault), TRINE_VALIDATE="serial")
        assert (status != 0, "ValidationError" in output) == (failed, failed), output


@pytest.mark.skipif(IS_SERIAL, reason="it is the reference")
def test_awkward_factorisations_raise_no_alarm():
    program = """import numpy as np
for n in 6, 32, 150:
    places, noise = np.arange(n), np.random.default_rng(n).standard_normal((n, n))
    hilbert, flat = 1 / (1 + places + places[:, None]), np.full((n, n), 0.1)
    for a in noise, noise * 10.0 ** (places % 7), hilbert + 1e-3 * np.eye(n), flat + np.eye(n), np.eye(n):
        for dtype in "f4", "c16":
            for x in tr.asarray(a, dtype), tr.asarray([a, a.T], dtype):
                for name in "inv", "qr", "eigh", "eig", "svd":
                    getattr(tr.linalg, name)(x)
                tr.linalg.cholesky(x + x.mT + 3 * n * np.abs(a).max() * tr.eye(n, dtype=dtype))"""
    status, output = python(program, TRINE_VALIDATE="serial")
    assert (status, ", 0 disagree" in output) == (0, True), output


SETTLE = """import trine as tr
@tr.vectorize
def settle(x, turns):
    for _ in range(turns):
        x = tr.sin(x)
    return x
"""


@once
def test_a_result_that_cannot_be_judged_does_not_hide_its_sibling(tmp_path):
    (tmp_path / "loop.py").write_text(SETTLE + "x = tr.asarray([1.0] * 1001)\ntr.eval(x * 2, settle(x, 3))")
    _, output = run(sys.executable, tmp_path / "loop.py", **wrong("element"), TRINE_VALIDATE="serial")
    assert "ValidationError: TRINE_VALIDATE: multiply: element 777" in output


@once
def test_math_in_a_loop_takes_a_tolerance(tmp_path):
    (tmp_path / "loop.py").write_text(SETTLE + "tr.eval(settle(tr.asarray([0.01]), 3))")

    def outcome(tolerance):
        variables = wrong("math") | {"TRINE_VALIDATE": "serial", "TRINE_VALIDATE_TOLERANCE": tolerance}
        return run(sys.executable, tmp_path / "loop.py", **variables)[1]

    # Each turn of tan for sin is off by x**2 / 2, relatively.
    assert "0 launches agree with serial, 0 disagree, and 1 could not be judged" in outcome("")
    assert "1 launches agree" in outcome("2e-4")
    assert "ValidationError: TRINE_VALIDATE: settle: element 0" in outcome("1e-4")
    assert "TRINE_VALIDATE_TOLERANCE: 'loose' is not a number" in outcome("loose")


@once
@each("fault", ["element", "tail", "overrun", "math", "routine", "rows"])
def test_trine_check_fails_a_wrong_backend(fault):
    status, output = run(BUILD / "tools/trine", "check", "wrong", **wrong(fault))
    assert status == 1
    assert "FAILED: TRINE_VALIDATE: " in output
    assert "\nwrong FAILED\n" in output


@pytest.mark.skipif(tr.default_device().name != "openmp", reason="only openmp uses the machine's compiler")
def test_trine_check_fails_a_compiler_that_takes_liberties(tmp_path):
    compiler = tmp_path / "careless-cc"
    compiler.write_text('#!/bin/sh\nexec cc "$@" -ffinite-math-only -freciprocal-math\n')
    compiler.chmod(0o755)
    variables = {"TRINE_CC": str(compiler), "TRINE_CACHE_DIR": str(tmp_path / "cache")}
    status, output = run(BUILD / "tools/trine", "check", "openmp", **variables)
    assert status == 1
    assert re.search(r"compiled code .* FAILED", output), output


def test_trine_check_passes():
    name = tr.default_device().name
    status, output = run(BUILD / "tools/trine", "check", name)
    assert (status, f"\n{name} passed\n" in output) == (0, True), output


@pytest.mark.skipif(IS_SERIAL, reason="it is the reference")
@each(
    "example",
    [
        "jobs/bandpass.py",
        "jobs/currency.py",
        "jobs/distances.py 500",
        "jobs/solve.py",
        "jobs/halve.py in out",
        *(
            "sine_sum",
            "escape_time",
            "motion frame.npy frame.npy",
            "beamform data.npy index.npy coef.npy out.npy",
        ),
        *("jobs/bandpass", "jobs/currency", "jobs/distances 500", "jobs/solve", "jobs/halve in out"),
        *(f"kernels/{name}.py" for name in ["histogram", "mandelbrot", "nbody", "projection", "stencil"]),
    ],
)
def test_the_examples_raise_no_alarm(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    np.save("frame", frame := rng.integers(256, size=(45, 61, 3), dtype=np.uint8))
    np.save("data", rng.random(2000, np.float32).view(np.complex64))
    np.save("index", rng.integers(1000, size=(31, 1000)))
    np.save("coef", rng.random((31, 1000), np.float32))
    os.mkdir("in")
    tr.image.write("in/frame.png", frame)
    path, *arguments = example.split()
    program = [sys.executable, EXAMPLES / path] if path.endswith(".py") else [BUILD / "examples" / path]
    status, output = run(*program, *arguments, TRINE_VALIDATE="serial")
    assert status == 0, output
    assert re.search(r"TRINE_VALIDATE: [1-9]\d* launches agree with serial, 0 disagree", output), output


@pytest.mark.skipif(IS_SERIAL, reason="it is the reference")
def test_awkward_but_correct_programs_raise_no_alarm():
    program = """import numpy as np, threading
rows = tr.zeros((2, 50_000))
def count(row):
    for _ in range(10):
        rows[row] += 1
threads = [threading.Thread(target=count, args=[row]) for row in range(2)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
assert rows.min() == 10

decaying, spring = tr.ones(8, tr.float32), tr.asarray(4 * np.eye(8) - np.eye(8, k=1) - np.eye(8, k=-1), "f4")
for _ in range(200):
    decaying = tr.linalg.solve(spring, decaying)

for dtype in "f2", "f4", "c16", "i2":
    table = tr.asarray(np.arange(6000).reshape(40, 150) % 7, dtype)
    tr.eval((table - table.mean(1, keepdims=True)) / (table * 0).sum(1, keepdims=True))

huge = tr.asarray(np.tile([1e308, -1e308], 50))
tr.eval(huge.sum(), huge.var(), (huge * 1j).mean(), tr.asarray([1e-160, 7e-164, 1e300] * 2).prod())
tr.eval(*tr.nonzero(tr.arange(200_000) % 3))"""
    status, output = python(program, TRINE_VALIDATE="serial")
    assert (status, ", 0 disagree" in output) == (0, True), output


RACES = """
def shift(i, x):
    later = x[(i + 1) % 4, 2]
    x[i, 2] = later
def collide(i, x):
    x[3, 1] = i + 0.5
def peek(i, x):
    x[0, 1] += 1
    return x[0, 1]
def scan(i, x):
    tile = tr.local((2, 5))
    for t in tr.lanes(4):
        tile[1, t + 1] = tile[1, t] + 1
def overwrite(i, x):
    for a, b in tr.lanes(3, 2):
        x[i, a] = b + 0.5
def harmless(i, x):
    tile = tr.local(3, tr.int64)
    x[0, 0], x[1, 0] = 1, float("nan")
    for turn in range(2):
        for t in tr.lanes(3):
            tile[t] += t + turn
        for t in tr.lanes(2):
            x[i, t + 1] = x[i, t + 1] * 2 + tile[2 - t]
        for t in tr.lanes(9):
            tile[t % 2] += 1
        for t in tr.lanes(9):
            tile[t % 2] ^= t
        tile[2] = x[i, 1]
def zeros(i, x):
    x[3, 1] = (i - 0.5) * 0.0
for function in (shift, collide, peek, scan, overwrite, harmless, zeros):
    try:
        tr.kernel(function)(4, tr.arange(12.0).reshape(3, 4).T[::-1])
    except tr.ValidationError as error:
        print(str(error).replace(__file__, "line"))
"""


def test_races_are_reported_with_their_lines_and_index(tmp_path):
    (tmp_path / "races.py").write_text("import trine as tr" + RACES)
    status, output = run(sys.executable, tmp_path / "races.py", TRINE_VALIDATE="serial")
    assert status == 0, output
    assert re.findall(r"TRINE_VALIDATE: (\w+): two (.*): one (.*), and another (.*)", output) == [
        ("shift", "points race on element (1, 2) of x", "reads it (line:3)", "writes it (line:4)"),
        ("collide", "points race on element (3, 1) of x", "writes it (line:6)", "writes it (line:6)"),
        ("peek", "points race on element (0, 1) of x", "reads it (line:9)", "updates it (line:8)"),
        (
            "scan",
            "lanes race on element (1, 1) of a shared local array",
            "writes it (line:13)",
            "reads it (line:13)",
        ),
        ("overwrite", "lanes race on element (0, 0) of x", "writes it (line:16)", "writes it (line:16)"),
        ("zeros", "points race on element (3, 1) of x", "writes it (line:31)", "writes it (line:31)"),
    ]
    assert "harmless" not in output


@once
def test_a_difference_with_no_bound_is_not_called_agreement():
    program = "tr.cumsum(tr.asarray([1e308, -1e308]))"
    _, output = python(program, **wrong("routine"), TRINE_VALIDATE="serial")
    assert "0 launches agree with serial, 0 disagree, and 1 could not be judged" in output


@once
@each("setting", ["0", "off"])
def test_it_can_be_switched_off(setting):
    assert python("print((tr.ones(3) + 1).tolist())", TRINE_VALIDATE=setting) == (0, "[2.0, 2.0, 2.0]\n")


def test_a_reference_that_cannot_run_is_an_error():
    status, output = python("print(tr.ones(3) + 1)", TRINE_VALIDATE="1")
    assert status == 1
    assert "BackendError: TRINE_VALIDATE: cannot use '1'" in output
