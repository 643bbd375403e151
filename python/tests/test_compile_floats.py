"""`compile`: floats that change from call to call."""

import cmath
import collections
import json
import math
import pickle
import threading
from fractions import Fraction
from math import exp

import numpy as np
import pytest
from replaying import agrees, bits, keeping_logger, one_warning, ramp, replays

import trine as tr

NAMES = {"cmath": cmath, "json": json, "Fraction": Fraction}
TIMES = [0.3, 0.7, 0.1 + 0.2, 1 / 3]


def assigned(x, t):
    x = x.copy()
    x[0], x[1:3], x[x > 0.6] = t, -t, t * 2
    x *= t
    tr.copyto(x[4:], t)
    return x


def each_function(*texts):
    functions = [eval(f"lambda x, t: {text}", globals() | NAMES) for text in texts]
    return pytest.mark.parametrize("function", functions, ids=texts)


@pytest.mark.parametrize("kind", [float, np.float64, np.float32])
@each_function(
    "x * t + 1 / t - (t - x) / t",
    "(x * (t**2 + 2**t + t % 0.25 + t // 0.25), -t, abs(t), round(t, 2), divmod(t, 0.2))",
    "x * math.sin(t) + exp(-t) * math.hypot(t, 2) + cmath.exp(1j * t)",
    "x * np.cos(t) + np.float64(3) * t + np.float32(3) ** t + np.maximum(t, 0.5)",
    "(tr.sin(t), tr.add(t, 1), tr.sqrt(t) * x, x[1] * t, t * x.sum(), np.multiply(x, t))",
    "(tr.where(x > t, t, x), tr.clip(x, t / 2, t), tr.maximum(x, t), x.astype('int32') * t)",
    "(tr.full(3, t), tr.full_like(x, t), tr.asarray(t), tr.asarray(t, 'float32'))",
    "tr.asarray([[t, -t], [0, 1]]) @ x[:2]",
    "assigned(x, t)",
    "(x * 1j * t, (x + 1j) / t, x * (t * 1j).imag, x * (t * 1j).conjugate())",
    "x * t if t > 0 and t < 1 and np.float64(2) > t and isinstance(t, float | np.floating) else x",
    "x * (int(t) + math.floor(t) + min(t, 5) + bool(t) + math.isfinite(t))",
    "x * sum([t, 1e16, t, -1e16]) + sum([t, x, t])",
)
def test_a_float_that_changes_needs_no_new_recording(function, kind):
    with replays(len(TIMES) - 1):
        agrees(function, [(ramp().astype("float32"), kind(t)) for t in TIMES])


@pytest.mark.parametrize("kind", [complex, np.complex64, np.complex128])
def test_complex_numbers(kind):
    with replays(len(TIMES) - 1):
        agrees(lambda x, z: (x * z + abs(z), z * z, z.real), [(ramp(), kind(t + 2j * t)) for t in TIMES])


@each_function(
    "x * float(t)",
    "x + 1 if t > 0.5 else x - 1",
    "x[: int(t * 6)]",
    "(x, f'{t:.3f}', repr(t), '%g' % t, t.hex(), t.as_integer_ratio(), t.is_integer())",
    "x * {0.3: 1}.get(t, 2)",
    "x * (2 if type(t) is float else 3) * t",
    "(x, json.dumps(t))",
    "x * float(Fraction(t) * 3)",
    "x * (np.ones(6, 'float32') * t) + np.where(True, t, np.ones(6, 'float32')) + np.array([t])",
    "x * math.fsum([t, 1]) * complex(t, t)",
    "x**t + tr.linspace(0, t, 6) + tr.arange(0, 6, t)[:6] + tr.quantile(x.astype('float32'), t)",
    "tr.asarray(t * 9, 'int32')",
    "x * (t - 0.5) ** 0.5",
)
def test_a_value_that_is_read_is_never_replayed_for_another(function):
    with replays(2):
        agrees(function, [(ramp(), t) for t in (0.3, 0.7, 0.3, 0.7)])


def test_zeros_infinities_and_nan():
    times = [1.0, 0.0, -0.0, math.inf, math.nan, 1e308]
    with replays(len(times) - 1):
        agrees(lambda x, t: (x * (t * 10), math.copysign(1, t)), [(ramp(1), t) for t in times])


def test_errors_of_arithmetic_are_raised_after_the_earlier_writes():
    @tr.compile
    def function(x, t):
        x += 1
        x *= math.sqrt(1 / t)

    x = tr.zeros(2)
    function(x, 1.0)
    for t, error in [(0.0, ZeroDivisionError), (-1.0, ValueError)]:
        with pytest.raises(error):
            function(x, t)
    assert x.tolist() == [3, 3]


def test_an_error_of_arithmetic_may_be_caught():
    def function(x, t):
        try:
            return x * (1 / t)
        except ZeroDivisionError:
            return x

    agrees(function, [(ramp(), t) for t in (0.0, 2.0, 0.0, 4.0)])


def test_a_float_that_is_kept_out_of_sight():
    logger, kept = keeping_logger()
    function = tr.compile(lambda t: logger.error("", t * 2))
    with one_warning("keeps a float"):
        for t in TIMES:
            function(t)
    assert bits(kept) == bits([(2 * t,) for t in TIMES])


def test_a_stand_in_is_pickled_and_hashed_as_its_number():
    logger, seen = keeping_logger(lambda t: (pickle.loads(pickle.dumps(t)), hash(t), str(t)))
    tr.compile(lambda t: logger.error("", t * 2))(0.3)
    assert bits(seen) == bits([(0.6, hash(0.6), "0.6")])


@pytest.mark.parametrize("count", [1, 300])
def test_no_stand_in_outlives_a_call_that_raises(count):
    def outcome(decorate):
        class State:
            __slots__ = ["__dict__", "slot"]

        state, cell = State(), None

        def function(t):
            nonlocal cell
            state.slot, state.last, State.shared, cell = t, t * 2, t * 3, t * 4
            state.many = [t + n for n in range(count)]
            state.nested = {t: [((t, 1), {t}, collections.deque([t]))]}
            raise ValueError(t)

        with pytest.raises(ValueError) as caught:
            decorate(function)(1.5)
        ((key, [(pair, members, queue)]),) = state.nested.items()
        simple = [state.slot, state.last, state.shared, cell, state.many, caught.value.args]
        return bits([simple, key, pair, list(members), list(queue)])

    assert outcome(tr.compile) == outcome(lambda function: function)


def test_a_list_of_floats_is_converted_as_numpy_does():
    function = tr.compile(lambda t: tr.asarray([t], dtype=np.int8))
    assert function(np.float64(3.5)).tolist() == np.asarray([np.float64(3.5)], np.int8).tolist()
    with pytest.raises(OverflowError):
        function(np.float64(300.5))


@pytest.mark.parametrize("tiny", [1e-160, 1e-200])
def test_an_underflow_is_reported(tiny):
    function = tr.compile(lambda x, t: x * (t * t))
    with np.errstate(under="raise"):
        with replays(2):
            for t in 1.0, 2.0, 0.0:
                function(ramp(), np.float64(t))
        with pytest.raises(FloatingPointError):
            function(ramp(), np.float64(tiny))


def test_the_surroundings_get_their_own_objects_back():
    @tr.compile
    def function(given):
        return sum([math.sin(given["t"]), exp(given["t"])]) // given["n"]

    given = {"t": 0.5, "n": 0}
    with pytest.raises(ZeroDivisionError):
        function(given)
    assert (type(given["t"]), math.__spec__.name, "sum" in globals()) == (float, "math", False)
    assert (math, exp) == (__import__("math"), __import__("math").exp)


def test_a_kernel_may_read_the_same_names():
    settings = {"scale": 1.0}

    @tr.vectorize
    def damped(x):
        return math.cos(x) * exp(-x) * settings["scale"]

    def function(x, t):
        return damped(x * math.cos(t) * exp(t))

    compiled = tr.compile(function)
    for t in TIMES:
        settings["scale"] = t
        for other in t, t / 2:
            assert bits(compiled(ramp(), other)) == bits(function(ramp(), other))


def test_a_float_that_another_thread_reads():
    class Worker(threading.Thread):
        def run(self):
            self.seen = self.given + 1

    def function(x, t):
        worker = Worker()
        worker.given = t
        worker.start()
        worker.join()
        return x * worker.seen

    with one_warning("threading"):
        agrees(function, [(ramp(), t) for t in TIMES])
