"""The sweep covers every function, and its cases give NumPy's results. No time is judged."""

import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.append(str(Path(__file__).parents[2] / "bench"))
from sweep import from_cpp, tables
from sweep.catalogue import Case, all_cases, untimed_functions
from sweep.checks import Row, checked_row, disagreement
from sweep.inputs import inputs_of
from sweep.timing import NUMPY, TRINE, Trial

CASES = all_cases()
INPUTS = inputs_of(900, seed=1)


def test_every_function_has_a_case():
    assert untimed_functions(CASES) == []


def test_a_function_without_a_case_is_found():
    others = [case for case in CASES if "np.kron" not in case.ours and "wald" not in case.ours]
    assert untimed_functions(others) == ["kron", "random.Generator.wald"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.ours)
def test_trine_is_right(case):
    ours, theirs = Trial(TRINE, case.ours, INPUTS), Trial(NUMPY, case.theirs, INPUTS)
    assert disagreement(ours.results(), theirs.results(), case.has_fixed_values) is None


def test_cpp_gives_the_same_results(tmp_path):
    library = from_cpp.build(tmp_path, "-O0")
    problems = {
        case.ours: disagreement(
            from_cpp.CppTrial(library, case, INPUTS).results(),
            Trial(NUMPY, case.theirs, INPUTS).results(),
            case.has_fixed_values,
        )
        for case in from_cpp.cpp_cases()
    }
    assert len(problems) > 0.9 * len(CASES)
    assert {statement: problem for statement, problem in problems.items() if problem} == {}


@pytest.mark.parametrize(
    ("ours", "theirs", "problem"),
    [
        ("x + 1e-6", "x", "not NumPy's"),
        ("i + 1", "i", "not NumPy's"),
        ("out[3] = 0", "out[4] = 0", "not NumPy's"),
        ("x[1:]", "x", "it gives"),
        ("f32", "x", "it gives"),
        ("np.absent(x)", "x", "AttributeError"),
    ],
)
def test_a_wrong_result_gets_no_time(ours, theirs, problem):
    row = checked_row(Case(ours, theirs), 900, seed=1)
    assert problem in row.problem
    assert not row.has_peer


def test_a_row_has_the_memory_of_both_libraries():
    inputs = inputs_of(100_000, seed=1)
    row = checked_row(Case("x + y", "x + y"), 100_000, seed=1)
    assert np.allclose([row.peak_bytes, row.numpy_peak_bytes], 3 * inputs("x").nbytes, rtol=0.1)


def test_only_what_outgrows_its_inputs_and_the_peer_is_listed():
    small = [Row(name, "", 1000, None, True, 8, 8, 1.0, 1.0) for name in "abcd"]
    later = {"a": (80, 80, 11, 9), "b": (80, 80, 100, 10), "c": (80, 80, 100, 90), "d": (800, 80, 10, 10)}
    large = [Row(name, "", 10_000, None, True, *figures) for name, figures in later.items()]
    assert [line[3] for line in tables.growth(small, large).splitlines()[2:]] == ["b", "d"]
