"""A quick run of the random whole programs. TRINE_TEST_SEEDS=1000:20000 tries more of them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import random_programs
from oracle import each
from random_programs import Disagreement, whole
from random_programs.whole import check, checking, report

import trine as tr


@pytest.mark.parametrize(("eager", "seeds"), [("auto", "0:800"), ("never", "800:1600")])
def test_whole_programs_agree(eager, seeds):
    """With `never`, even the smallest arrays go through the queue. The variable is read only once."""
    done = subprocess.run(
        [sys.executable, "-Bm", "random_programs", "--whole", os.environ.get("TRINE_TEST_SEEDS", seeds)],
        cwd=Path(__file__).parent,
        env=os.environ | {"TRINE_EAGER": eager, "PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        pytest.fail(done.stdout + done.stderr, pytrace=False)


def first_failure(call):
    """Of a long program that makes this call."""
    return random_programs.first_failure(whole, lambda program: call in program and program.count("\n") > 20)


def test_a_wrong_operation_is_caught_and_reported_as_a_short_program(monkeypatch):
    roll = tr.roll
    monkeypatch.setattr(tr, "roll", lambda x, *_, **__: roll(x, 0))
    program, failure = first_failure("xp.roll(")
    assert failure.comparison == "against NumPy"
    snippet = report(program, failure)
    assert program.splitlines()[0] in snippet
    assert snippet.count("\n") < program.count("\n")
    with pytest.raises(Disagreement, match="against NumPy"):
        exec(snippet, {})
    monkeypatch.undo()
    exec(snippet, {})


def test_a_copy_that_is_wrongly_left_out_is_caught(monkeypatch):
    as_written = checking.as_written

    def without_copies(code):
        with monkeypatch.context() as patch:
            patch.setattr(tr.Array, "copy", lambda x: x[...] if x.ndim else x)
            return as_written(code)

    monkeypatch.setattr(checking, "as_written", without_copies)
    assert first_failure(".copy()")[1].comparison == "as written against one at a time"


@each("name", ["sin", "sum", "cumsum"])
def test_an_error_just_past_the_bound_is_caught(name, monkeypatch):
    program = f"read(xp.{name}(given((100,), 'float32', 1)))"
    check(program)
    function = getattr(tr, name)
    monkeypatch.setattr(tr, name, lambda x: function(x) * (1 + 2**-19))
    with pytest.raises(Disagreement, match="against NumPy"):
        check(program)
