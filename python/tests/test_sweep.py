"""The sweep covers every function, and its cases give NumPy's results. No time is judged."""

import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.append(str(Path(__file__).parents[2] / "bench"))
from sweep.catalogue import Case, all_cases, untimed_functions
from sweep.checks import checked_row, disagreement
from sweep.inputs import inputs_of
from sweep.timing import NUMPY, TRINE, Trial

CASES = all_cases()
INPUTS = inputs_of(900, seed=1)


def test_every_function_has_a_case():
    assert untimed_functions(CASES) == []


def test_a_function_without_a_case_is_found():
    others = [case for case in CASES if "kron" not in case.ours and "wald" not in case.ours]
    assert untimed_functions(others) == ["kron", "random.Generator.wald"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.ours)
def test_trine_is_right(case):
    ours, theirs = Trial(TRINE, case.ours, INPUTS), Trial(NUMPY, case.theirs, INPUTS)
    assert disagreement(ours.results(), theirs.results(), case.has_fixed_values) is None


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
    assert np.allclose([row.peak_bytes, row.numpy_peak_bytes], inputs("x").nbytes, rtol=0.1)
