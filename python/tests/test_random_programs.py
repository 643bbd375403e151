"""A quick run of the random programs. TRINE_TEST_SEEDS=800:5000 tries more of them."""

import os

import pytest
import random_programs
from oracle import each
from random_programs import Disagreement, check, generate, report, shrink

import trine as tr

SEEDS = range(*map(int, os.environ.get("TRINE_TEST_SEEDS", "0:800").split(":")))
BATCH = 50


@each("first", SEEDS[::BATCH])
def test_random_programs_agree(first):
    for seed in range(first, min(first + BATCH, SEEDS.stop)):
        program = generate(seed)
        try:
            check(program)
        except Disagreement as failure:
            pytest.fail(f"seed {seed}\n{report(program, failure)}", pytrace=False)


def first_failure(function):
    """Of a long program that calls this function."""
    return random_programs.first_failure(
        random_programs,
        lambda program: len(program) >= 20 and any(f"xp.{function}(" in step for step in program),
    )


def test_a_wrong_step_is_caught_and_shrunk(monkeypatch):
    roll = tr.roll
    monkeypatch.setattr(tr, "roll", lambda x, shift, axis: roll(x, shift + 1, axis=axis))
    program, failure = first_failure("roll")
    assert failure.comparison == "against NumPy"
    short, _ = shrink(program, failure)
    assert len(short) == 2
    snippet = report(program, failure)
    with pytest.raises(Disagreement, match=r"xp\.roll"):
        exec(snippet, {})
    monkeypatch.undo()
    exec(snippet, {})


def test_a_fault_that_needs_a_pending_operand_is_caught_and_shrunk(monkeypatch):
    flip = tr.flip

    def flip_unless_pending(x, axis):
        launches = tr.stats()["launches"]
        tr.eval(x)
        return flip(x, axis=axis) if tr.stats()["launches"] == launches else x

    monkeypatch.setattr(tr, "flip", flip_unless_pending)
    short, failure = shrink(*first_failure("flip"))
    assert failure.comparison == "fused against unfused"
    assert len(short) <= 5


def test_a_copy_in_place_of_a_view_is_caught(monkeypatch):
    monkeypatch.setattr(tr, "flip", lambda x, axis: x[::-1].copy())
    with pytest.raises(Disagreement, match="against NumPy"):
        check(["v0 = given((5,), 'int32', 0, 'ordinary')", "v1 = xp.flip(v0, axis=0)", "v0[1:] = 0"])


@each("step", ["xp.sin(v0)", "xp.sum(v0, axis=0)", "xp.cumsum(v0, axis=0)", "xp.std(v0, axis=0)"])
def test_an_error_just_past_the_bound_is_caught(step, monkeypatch):
    name = step[len("xp.") : step.index("(")]
    function = getattr(tr, name)
    monkeypatch.setattr(tr, name, lambda *operands, **options: function(*operands, **options) * (1 + 2**-20))
    with pytest.raises(Disagreement, match="against NumPy"):
        check(["v0 = given((100,), 'float32', 0, 'ordinary')", f"v1 = {step}"])
