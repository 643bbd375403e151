"""`compile`: its arguments and results, and what it does when it cannot replay."""

import copy
import dataclasses
import functools
import gc
import inspect
import math
import os
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest
from replaying import agrees, bits, one_warning, ramp, replays

import trine as tr


class Pair(NamedTuple):
    u: object
    v: object


@dataclasses.dataclass(frozen=True)
class State:
    u: object
    t: float
    name: str = "wave"


def wave(u, v, dt):
    v[1:-1] += dt * (u[2:] - 2 * u[1:-1] + u[:-2])
    u += dt * v
    u[0] = u[-1] = 0
    return (v * v).sum()


@tr.compile
def doubled(x, by=2):
    """Twice as much."""
    return x * by


def test_a_time_step_is_recorded_once_and_its_results_stay_valid():
    def run(step):
        u, v = tr.sin(tr.linspace(0, tr.pi, 1000)), tr.zeros(1000)
        return [step(u, v, 0.1 / (1 + n)) for n in range(30)], u, v

    with replays(29):
        found = run(tr.compile(wave))
    assert bits(found) == bits(run(wave))
    u, v = np.sin(np.linspace(0, np.pi, 1000)), np.zeros(1000)
    assert [float(each) for each in found[0]] == pytest.approx([wave(u, v, 0.1 / (1 + n)) for n in range(30)])


def test_a_replay_runs_no_python():
    step, u, v, events = tr.compile(wave), ramp(), ramp(1), []
    step(u, v, 0.1)
    sys.setprofile(lambda frame, event, _: events.append(frame.f_code.co_name) if event == "call" else None)
    try:
        step(u, v, 0.2)
    finally:
        sys.setprofile(None)
    assert events == []


def test_each_class_of_arrays_has_its_own_recording():
    x, square = ramp(), ramp(size=9).reshape(3, 3)
    kinds = [(x, ramp(1)), (x, x), (x, x[::-1]), (x.astype("float32"), x), (square, square.T), (x[1], x[2])]
    with replays(len(kinds)):
        agrees(lambda a, b: a * 3 - b, kinds * 2)


def test_writes_see_the_aliasing_of_each_call():
    def shift(a, b):
        a += 1
        b *= a

    compiled = tr.compile(shift)
    for first, second in [(0, 3), (0, 0), (0, 1), (0, 3), (0, 1)]:
        ours, theirs = ramp(), np.asarray(ramp()).copy()
        compiled(ours[first : first + 3], ours[second : second + 3])
        shift(theirs[first : first + 3], theirs[second : second + 3])
        assert ours.tolist() == theirs.tolist()


def test_shared_arrays_that_overlap():
    def function(a, b):
        before = a * 2
        b += 1
        return before + a

    compiled = tr.compile(function)
    with replays(2), tr.use_device("serial"):
        for start in range(3):
            ours, theirs = np.arange(start, start + 8.0), np.arange(start, start + 8.0)
            found = compiled(tr.asarray(ours, copy=False), tr.asarray(ours[::-1], copy=False))
            assert (found.tolist(), ours.tolist()) == (
                function(theirs, theirs[::-1]).tolist(),
                theirs.tolist(),
            )


def test_plain_values_count_by_value_and_type():
    values = [
        1,
        True,
        -1,
        -2,
        2**61,
        2**70,
        2**71,
        "1",
        "\u0131",
        b"1",
        None,
        np.int8(1),
        np.int64(1),
        (1,),
        [1],
    ]
    values += [slice(1, 2), slice(1, 3), range(3), np.dtype("f4"), np.float32, np.float16(1), {1}, {"a": 1}]
    for value in values:
        with replays(1):
            agrees(lambda x, given: (x + len(repr(given)), repr(given)), [(ramp(), value)] * 2)
    agrees(lambda x, given: (x + len(repr(given)), repr(given)), [(ramp(), each) for each in values[:14] * 2])


def test_keywords_and_defaults():
    x = ramp()
    with replays(4):
        for _ in range(2):
            found = doubled(x), doubled(x, 3), doubled(x, by=4), doubled(by=5, x=x)
            assert bits(found) == bits((x * 2, x * 3, x * 4, x * 5))
    with pytest.raises(TypeError, match="unexpected keyword"):
        doubled(x, other=1)


def test_nested_arguments_and_results():
    def function(pair, table, *rest, **named):
        total = pair.u + table["a"][0] * table["a"][1] + rest[0] * named["k"]
        return {"pair": Pair(total, [total.sum(), total[1]]), "rest": (None, "text", 3, 1.5, named["k"] * 2)}

    compiled = tr.compile(function)
    with replays(3):
        for n in range(4):
            given = Pair(ramp(n), None), {"a": [ramp(2 * n), n / 3]}, ramp(1)
            assert bits(compiled(*given, k=n / 5)) == bits(function(*given, k=n / 5))
            assert type(given[1]["a"][1]) is float


def test_results_keep_their_identities():
    @tr.compile
    def function(a, b, items):
        made = a + b
        return b, items, made, made, a[1:]

    x = ramp()
    for a, b in [(x, x), (x, x), (x, x[...]), (x, x[...])]:
        items = [1]
        results = function(a, b, items)
        assert (results[0] is b, results[1] is items, results[2] is results[3]) == (True, True, True)
        results[4][0] += 1
        assert x[1] == results[4][0]


def test_a_dataclass_goes_in_and_comes_out():
    def advance(state, dt):
        return dataclasses.replace(state, u=state.u * state.t, t=state.t + dt)

    compiled, ours, theirs = tr.compile(advance), State(ramp(), 0.5), State(ramp(), 0.5)
    with replays(4):
        for _ in range(5):
            ours, theirs = compiled(ours, 0.25), advance(theirs, 0.25)
    assert (type(ours), bits(vars(ours))) == (State, bits(vars(theirs)))
    assert compiled(State(ramp(), 0.5, "other"), 0.25).name == "other"


def test_the_values_of_scalars_and_elements_are_not_kept():
    def function(x, scale):
        return x * scale + x[0], scale * 2

    compiled = tr.compile(function)
    with replays(3):
        for n in range(4):
            x = ramp(n)
            scale = x[1] + x[2] + float(x[3]) + float(x[4])
            float(scale)
            assert bits(compiled(x, scale)) == bits(function(x, scale))


def test_numpy_arrays_are_compared():
    host = np.arange(6.0)
    function = tr.compile(lambda x, weights: x * weights + host)
    weights = np.ones(6)
    with replays(3):
        for changed in host, weights, np.empty(1):
            for _ in range(2):
                assert function(ramp(), weights).tolist() == (np.asarray(ramp()) * weights + host).tolist()
            changed[0] += 1
    with one_warning("NumPy array that is large"):
        agrees(lambda x, table: x * table[0], [(ramp(), np.full(200_000, n)) for n in range(3)])


def test_kernels_routines_loops_and_other_compiled_functions():
    @tr.kernel
    def add_to(i, x, amount):
        x[i] += amount * i

    def function(x, amount):
        x = x.copy()
        for _ in range(3):
            add_to(x.shape, x, amount)
            x = doubled(tr.sort(x)[::-1]) @ tr.eye(6)
        return tr.fft.rfft(tr.cumsum(x))

    compiled, calls = tr.compile(function), [(ramp(n), n / 3) for n in range(4)]
    expected = [bits(function(*each)) for each in calls]
    with replays(3):
        assert [bits(compiled(*each)) for each in calls] == expected


def test_generators_advance():
    captured = tr.random.default_rng(1)
    draw = tr.compile(lambda rng: rng.normal(size=5) + captured.random(5))
    passed, first, second = (tr.random.default_rng(seed) for seed in (2, 2, 1))
    with replays(3):
        for _ in range(4):
            assert bits(draw(passed)) == bits(first.normal(size=5) + second.random(5))
    assert (passed.counter, captured.counter) == (first.counter, second.counter)
    for seed in range(3):
        assert bits(draw(tr.random.default_rng(seed))) == bits(
            tr.random.default_rng(seed).normal(size=5) + second.random(5)
        )


def test_the_default_device_counts():
    ones = tr.compile(lambda: tr.ones(3))
    for _ in range(2):
        assert ones().device == tr.default_device()
        with tr.use_device("serial"):
            assert ones().device == "serial"


def test_an_index_error_is_raised_in_a_replay():
    pick = tr.compile(lambda x, places: x[places])
    for _ in range(2):
        assert pick(ramp(), tr.asarray([1, 0])).tolist() == [1 / 7, 0]
    with pytest.raises(IndexError):
        pick(ramp(), tr.asarray([1, 6])).tolist()
    assert pick(ramp(), tr.asarray([0, 2])).tolist() == [0, 2 / 7]


def test_a_function_that_catches_errors_gets_them():
    def inverse(matrix):
        try:
            return tr.linalg.inv(matrix)
        except tr.LinAlgError:
            return matrix

    with one_warning("catch"):
        agrees(inverse, [(tr.eye(2) * scale,) for scale in (2, 4, 0)])


def test_an_error_leaves_no_recording():
    function = tr.compile(lambda x, n: x / (1 // n))
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            function(ramp(), 0)


def test_a_read_warns_once_with_its_line():
    def clipped(x, limit):
        if x.max() > limit:
            return x * 0
        return x + 1

    line = inspect.getsourcelines(clipped)[1] + 1
    with one_warning(f"{__file__}:{line}") as caught:
        agrees(clipped, [(ramp(n, size), 1.0) for n in (0, 9, 0) for size in (3, 4)])
    assert (caught[0].filename, caught[0].lineno) == (__file__, line)


def test_a_step_is_replayed_inside_a_function_that_runs_as_usual():
    def solve(step, u, given):
        while u.max() > given["limit"]:
            step(u, given)
        return u

    def step(u, given):
        u *= math.exp(given["rate"])

    given, before = {"limit": 0.1, "rate": -0.5}, tr.stats()["replays"]
    with one_warning("reads an array's values"):
        found = tr.compile(solve)(tr.compile(step), tr.ones(3), given)
    assert (bits(found), tr.stats()["replays"] - before) == (bits(solve(step, tr.ones(3), given)), 4)
    assert bits(given) == bits({"limit": 0.1, "rate": -0.5})


def test_the_positions_of_a_mask_are_read_unless_they_never_change():
    with one_warning("reads an array's values"):
        agrees(lambda x: x[x > 0.5], [(ramp(n),) for n in range(4)])
    with replays(3):
        agrees(lambda x: x[tr.arange(6) % 3 > 0], [(ramp(n),) for n in range(4)])


def test_a_change_to_an_argument_is_never_skipped():
    def reshape(x, _):
        x.shape = 2, 3

    def extend(_, items):
        items.append(len(items))

    for function in reshape, extend:
        compiled = tr.compile(function)
        with one_warning("runs as usual"):
            for _ in range(3):
                ours, theirs = (ramp(), [0]), (ramp(), [0])
                compiled(*ours)
                function(*theirs)
                assert bits(ours) == bits(theirs)


def test_a_result_that_cannot_be_made_again():
    with one_warning("returns or stores a ndarray"):
        results = [tr.compile(lambda: np.zeros(2))] * 2
        assert results[0]() is not results[1]()


def test_it_looks_like_its_function():
    assert (doubled.__name__, doubled.__doc__, doubled.__module__) == ("doubled", "Twice as much.", __name__)
    assert str(inspect.signature(doubled)) == "(x, by=2)"
    assert pickle.loads(pickle.dumps(doubled)) is copy.deepcopy(doubled) is tr.compile(doubled) is doubled
    assert doubled.py_func(2) == 4


def test_other_callables():
    class Scaler:
        def __call__(self, x):
            return x * 3

        @tr.compile
        @staticmethod
        def triple(x):
            return x * 3

    for function in Scaler(), Scaler().__call__, functools.partial(doubled, by=3), Scaler().triple:
        compiled = tr.compile(function)
        with replays(1):
            assert [bits(compiled(ramp(n))) for n in (0, 1)] == [bits(ramp(n) * 3) for n in (0, 1)]


def test_what_cannot_be_compiled():
    def generate():
        yield 1

    async def wait():
        pass

    for function in generate, wait, 3:
        with pytest.raises(TypeError, match="compile: "):
            tr.compile(function)


def test_recordings_are_counted_and_dropped():
    tr.clear_caches()
    function = tr.compile(lambda x: x + 1)
    function(ramp())
    assert (tr.stats()["recordings"], tr.stats()["recording_bytes"] > 0) == (1, True)
    tr.clear_caches()
    assert (tr.stats()["recordings"], tr.stats()["recording_bytes"]) == (0, 0)
    with replays(1):
        assert [bits(function(ramp())) for _ in range(2)] == [bits(ramp() + 1)] * 2
    del function
    assert tr.stats()["recordings"] == 0


def test_a_function_that_refers_to_itself_is_collected():
    def make():
        class Model:
            @tr.compile
            def power(self, x, n):
                return x * self.power(x, n - 1) if n else Model

        Model().power(ramp(), 0)
        return weakref.ref(Model)

    reference = make()
    gc.collect()
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("is_shared", [False, True])
def test_threads(is_shared):
    settings = {"dt": 0.125}

    def function(u, v, given, t):
        return wave(u, v, given["dt"] * t)

    def run(step, seed):
        u, v = ramp(seed, 50), tr.zeros(50)
        return bits([step(u, v, settings if is_shared else {"dt": seed / 9}, n / 40) for n in range(40)])

    expected = [run(function, seed) for seed in range(4)]
    before, interval = tr.stats()["replays"], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(functools.partial(run, tr.compile(function)), range(4))) == expected
    finally:
        sys.setswitchinterval(interval)
    assert (tr.stats()["replays"] > before, type(settings["dt"])) == (True, float)


VALIDATED = """
import trine as tr

class Model:
    u, t = tr.ones(4), 0.0

    @tr.compile
    def step(self, dt):
        self.u, self.t = self.u * dt, self.t + dt
        return self.u.sum(), dt * 2, 1.5

model = Model()
print([float(model.step(dt)[0]) for dt in (2.0, 3.0, 4.0, 5.0)], model.t)

# Libraries are taken never to change, so only a validation sees this.
import math
scale = tr.compile(lambda x: x * math.pi)
scale(model.u)
math.pi = 3.0
try:
    scale(model.u)
except tr.ValidationError:
    print("caught")
"""


def test_validation_checks_each_replay():
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", VALIDATED],
        env=os.environ | {"TRINE_VALIDATE": "serial"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.splitlines() == ["[8.0, 24.0, 96.0, 480.0] 14.0", "caught"], done.stderr
