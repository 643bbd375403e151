"""Runs a program step by step beside NumPy and the serial backend, and then lazily.

After each step, the references take over the tested backend's result. Every step is thus judged on the same
inputs, against the bound of its own operation, and no error is carried into the next.
"""

from contextlib import contextmanager

import numpy as np
import pytest
from oracle import assert_same, assert_within, fetch, quietly

import trine as tr

from .reference import Estimate
from .steps import defined, may_write, mentioned, numpy_run, trine_run


class Disagreement(Exception):
    def __init__(self, comparison, detail):
        super().__init__(f"{comparison}: {detail}")
        self.comparison = comparison


def first_failure(kind, is_wanted):
    """The first wanted program of this module's that fails its check, and the failure."""
    for program in filter(is_wanted, map(kind.generate, range(2000))):
        try:
            kind.check(program)
        except Disagreement as failure:
            return program, failure
    return pytest.fail("the planted fault was not caught")


@contextmanager
def _comparing(comparison, step):
    try:
        yield
    except (AssertionError, pytest.fail.Exception) as difference:
        raise Disagreement(comparison, f"`{step}`, {difference}") from None
    except Disagreement:
        raise
    except Exception as error:
        raise Disagreement(f"{comparison} ({type(error).__name__})", f"`{step}`, {error}") from error


def _assert_expected(got, want, name):
    note = f"{name} ({got.dtype}{list(got.shape)})"
    if not isinstance(want, Estimate):
        assert_same(got, want, note)
        return
    exact = np.asarray(want.exact)
    exact = np.where(want.judged, exact, fetch(got, exact.shape, want.dtype, note))
    assert_within(got, exact, want.bound, want.dtype, note)


def _copy_in_memory_order(x):
    """Whether a later reshape is a view depends on the order of the axes in memory."""
    order = sorted(range(x.ndim), key=lambda axis: -abs(x.strides[axis]))
    return np.asarray(x).transpose(order).copy().transpose(np.argsort(order))


def _perform_at_once(run, step):
    run.perform(step)
    tr.eval(*run.arrays.values())


def _check_result(step, tested, serial, numpy):
    name = defined(step)
    got, want = tested.arrays[name], numpy.arrays[name]
    with _comparing("against NumPy", step):
        _assert_expected(got, want, name)
    if serial:
        with _comparing("against serial", step):
            if isinstance(want, Estimate) and not want.same_on_every_backend:
                _assert_expected(serial.arrays[name], want, name)
                serial.arrays[name][...] = np.array(got)
            else:
                assert_same(got, np.asarray(serial.arrays[name]), name)
    # A view has to stay one, so that later writes show through it.
    operands = [numpy.arrays[operand] for operand in mentioned(step) - {name}]
    if not (isinstance(want, np.ndarray) and any(np.may_share_memory(want, x) for x in operands)):
        numpy.arrays[name] = _copy_in_memory_order(got)


def _check_every_array(step, tested, serial, numpy):
    for name, got in tested.arrays.items():
        with _comparing("against NumPy", step):
            assert_same(got, numpy.arrays[name], name)
        if serial:
            with _comparing("against serial", step):
                assert_same(got, np.asarray(serial.arrays[name]), name)


def _run_step_by_step(program):
    tested, numpy = trine_run(), numpy_run()
    serial = None if tr.default_device() == tr.Device("serial") else trine_run()
    for step in program:
        numpy.perform(step)
        with _comparing("unfused", step):
            _perform_at_once(tested, step)
        if serial:
            with _comparing("against serial", step), tr.use_device("serial"):
                _perform_at_once(serial, step)
        if defined(step):
            _check_result(step, tested, serial, numpy)
        elif may_write(step):
            _check_every_array(step, tested, serial, numpy)
    _check_every_array("the end", tested, serial, numpy)
    return tested


def check(program):
    """Raises the first `Disagreement`, or gives what the program read and the arrays that it left."""
    with quietly():
        unfused, fused = _run_step_by_step(program), trine_run()
        for step in program:
            with _comparing("fused against unfused", step):
                fused.perform(step)
                if step.startswith("read("):
                    place = len(fused.readings) - 1
                    assert_same(tr.asarray(fused.readings[place]), unfused.readings[place], "the values")
        # The newest first, since reading the others would store what it could have fused.
        for name in reversed(fused.arrays):
            with _comparing("fused against unfused", "the end"):
                assert_same(fused.arrays[name], np.asarray(unfused.arrays[name]), name)
    return unfused.readings + [np.array(x) for x in unfused.arrays.values()]
