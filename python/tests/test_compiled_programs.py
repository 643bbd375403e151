"""Random programs as compiled functions. TRINE_TEST_SEEDS=300:5000 tries more of them."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from oracle import each
from random_programs import Disagreement, first_failure
from random_programs.whole import compiled

import trine as tr

SEEDS = range(*map(int, os.environ.get("TRINE_TEST_SEEDS", "0:300").split(":")))
BATCH = 50


@each("first", SEEDS[::BATCH])
def test_compiled_programs_have_the_bits_of_plain_ones(first):
    for seed in range(first, min(first + BATCH, SEEDS.stop)):
        program = compiled.generate(seed)
        try:
            compiled.check(program)
        except Disagreement as failure:
            pytest.fail(compiled.report(program, failure), pytrace=False)


@each("name", list(compiled.compilers()))
def test_most_programs_are_replayed(name):
    replayed = 0
    for seed in range(40):
        function, recipes = compiled.as_function(compiled.generate(seed))
        function = compiled.compilers()[name](function)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compiled.outcome_of(function, recipes, "dense", 0)
            before = tr.stats()["replays"]
            compiled.outcome_of(function, recipes, "dense", 1)
        replayed += tr.stats()["replays"] > before
    assert replayed >= 25


@pytest.mark.filterwarnings("ignore")
@each("name", list(compiled.compilers()))
def test_threads_share_a_compiled_function(name):
    calls = list(enumerate(["dense", "row"] * 6))
    with ThreadPoolExecutor(4) as threads:
        for seed in SEEDS[:40]:
            function, recipes = compiled.as_function(compiled.generate(seed))
            shared = compiled.compilers()[name](function)
            outcomes = [
                threads.submit(compiled.outcome_of, shared, recipes, layout, call) for call, layout in calls
            ]
            for (call, layout), outcome in zip(calls, outcomes, strict=True):
                expected = compiled.outcome_of(function, recipes, layout, call)
                compiled.require_same(f"seed {seed}", outcome.result(), expected)


def test_a_stale_float_is_caught(monkeypatch):
    monkeypatch.setattr(tr, "compile", lambda function: lambda _, *arrays: function(0.375, *arrays))
    _, failure = first_failure(compiled, lambda program: "(t * " in program)
    assert failure.comparison.startswith("compile, call 1")
