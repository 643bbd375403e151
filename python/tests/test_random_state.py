"""`RandomState`, and the functions of the module, which share one."""

import copy
import pickle

import numpy as np
import pytest
from oracle import each
from replaying import bits, one_warning, replays

import trine as tr
from trine.random import RandomState, default_rng, randn


@each("make", [RandomState, lambda seed: tr.random.seed(seed) or tr.random])
def test_the_stream_is_that_of_a_generator(make):
    old, new = make(5), default_rng(5)
    assert bits(old.rand(2, 3)) == bits(new.random((2, 3)))
    assert bits(old.rand()) == bits(new.random())
    assert bits(old.randn(4)) == bits(new.standard_normal(4))
    assert bits(old.random_sample(4)) == bits(new.random(4))
    assert bits(old.randint(1e3, size=4)) == bits(new.integers(1000, size=4))
    assert bits(old.randint(2, [5, 9])) == bits(new.integers(2, [5, 9]))
    assert bits(old.choice(9, 3, False)) == bits(new.choice(9, 3, False))
    assert bits(old.poisson(3, 4)) == bits(new.poisson(3, 4))
    for items in list(range(9)), np.arange(9), tr.arange(9):
        old.shuffle(items)
        assert [int(item) for item in items] == new.permutation(9).tolist()


def test_a_copy_goes_on_alone():
    state = RandomState(1)
    state.rand(3)
    copies = [copy.deepcopy(state), pickle.loads(pickle.dumps(state))]
    expected = state.rand(3).tolist()
    assert [each.rand(3).tolist() for each in copies] == [expected] * 2


def test_without_a_seed_the_streams_differ():
    tr.random.seed()
    first = tr.random.rand(4).tolist()
    tr.random.seed()
    assert first != tr.random.rand(4).tolist()


def through_the_module(x, rate):
    return x + tr.random.rand(3) + tr.random.poisson(rate, 3) + tr.random.gamma(x + rate)


def through_a_name(x, rate):
    return x + rate * randn(3)


def history(function):
    results = []
    for seed in 1, 2:
        tr.random.seed(seed)
        for rate in 0.5, 20.0, 3.0:
            results += [function(tr.ones(3), rate), tr.random.rand(2)]
    return bits(results)


@pytest.mark.parametrize("function", [through_the_module, through_a_name])
def test_a_compiled_function_replays_its_draws(function):
    expected = history(function)
    with replays(5):
        assert history(tr.compile(function)) == expected


def test_a_replay_checks_its_parameters():
    compiled = tr.compile(through_the_module)
    history(compiled)
    with pytest.raises(ValueError, match="lam"):
        compiled(tr.ones(3), -0.5)


def test_a_compiled_function_that_seeds_runs_as_usual():
    def reseeding(x, rate):
        before = tr.random.rand(3)
        tr.random.seed(9)
        return x + before * rate + tr.random.rand(3)

    expected = history(reseeding)
    with one_warning("state of a random generator"):
        assert history(tr.compile(reseeding)) == expected


def test_a_compiled_function_gets_fresh_entropy():
    compiled = tr.compile(lambda: default_rng(tr.random.SeedSequence()).random(2))
    with one_warning("SeedSequence"):
        assert len({compiled().tobytes() for _ in range(4)}) == 4


def test_a_kernel_refuses_the_shared_generator():
    @tr.kernel
    def noisy(i):
        return i + tr.random.rand()

    with pytest.raises(Exception, match="Generator"):
        noisy(3)
