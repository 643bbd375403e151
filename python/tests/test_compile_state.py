"""`compile`: caches, counters and logs, and what an error leaves of them."""

import collections
import contextlib
import functools
import math
import queue
import threading
from types import SimpleNamespace

import pytest
from replaying import bits, keeping_logger, one_warning, ramp, replays

import trine as tr

CACHES = pytest.mark.parametrize("cache", [functools.cache, functools.lru_cache(4)], ids=["all", "bounded"])


def compare(program, expectation):
    """The program takes a decorator, and yields what must not depend on it."""
    expected = [bits(each) for each in program(lambda function: function)]
    with expectation:
        assert [bits(each) for each in program(tr.compile)] == expected


@CACHES
def test_a_cached_object_may_change(cache):
    def program(decorate):
        settings = cache(lambda: SimpleNamespace(table={"size": 1}))
        function = decorate(lambda x: x * settings().table["size"])
        for size in 1, 1, 2, 2, 3, 3:
            yield function(ramp())
            settings().table["size"] = size

    compare(program, replays(2))


@CACHES
def test_a_cached_array_may_be_an_argument_too(cache):
    def program(decorate):
        grid = cache(lambda size: ramp(1, size))
        function, u = decorate(lambda u: u - grid(6)), grid(6)
        for _ in range(5):
            yield (u := function(u))

    compare(program, replays(3))


@CACHES
def test_a_cached_array_is_written_returned_and_dropped(cache):
    def program(decorate):
        total = cache(lambda size: tr.zeros(size))

        @decorate
        def function(x):
            kept = total(x.size)
            kept += x
            return kept

        for size in 3, 4, 3:
            for _ in range(4):
                result = function(ramp(1, size))
                yield result, result is total(size)
            if size == 4:
                total.cache_clear()

    compare(program, replays(7))


@CACHES
def test_a_cache_gets_numbers_and_no_stand_ins(cache):
    def program(decorate):
        weight = cache(lambda t: math.exp(t) * 2)
        function = decorate(lambda x, t, dt: x * weight(t) * dt)
        for dt, t in enumerate([1.0, 2.0] * 4):
            yield function(ramp(), t, dt / 4), weight(t)

    compare(program, replays(4))


def test_counters_and_logs_are_replayed():
    def program(decorate):
        calls, counts, tallies, energies, notes = 0, collections.Counter(step=5), [0, 0], [], []
        note = notes.append

        class Model:
            def __init__(self):
                self.u, self.steps, self.frames = ramp(), 0, []

            @decorate
            def step(self, t):
                nonlocal calls
                calls -= 2
                counts["step"] += 1
                tallies[1] += 1
                tallies[-1] += 1
                for _ in range(3):
                    self.steps += 1
                self.u = self.u * t
                self.frames.append(self.u)
                energy = self.u.sum()
                energies.extend([energy, (t, {"half": t / 2})])
                note("step")
                return energy

        for model in Model(), Model():
            for turn in range(4):
                yield model.step(turn + 0.5) is energies[-2], model.frames[-1] is model.u
                yield vars(model), calls, dict(counts), tallies, energies, notes
                model.steps *= 2
            notes.clear()

    compare(program, replays(7))


def test_a_counter_that_starts_from_its_class_or_from_nothing():
    def program(decorate):
        class Model:
            steps = 10

        model, counts = Model(), collections.defaultdict(int)

        @decorate
        def function():
            model.steps += 1
            counts["calls"] += 1

        for _ in range(5):
            function()
            yield model.steps, Model.steps, dict(counts)

    compare(program, replays(3))


@pytest.mark.parametrize(
    ("make", "add", "read"),
    [
        (lambda: collections.deque(maxlen=2), lambda state, y: state.kept.append(y), list),
        (queue.Queue, lambda state, y: state.kept.put(y), lambda kept: list(kept.queue)),
        (set, lambda state, y: state.kept.add(y.size), sorted),
    ],
)
def test_other_containers_lose_nothing(make, add, read):
    def program(decorate):
        @decorate
        def function(state, x):
            add(state, y := x + 1)
            return y

        for turn in range(4):
            state = SimpleNamespace(kept=make())
            yield function(state, ramp(turn)), read(state.kept)

    compare(program, one_warning("runs as usual"))


@pytest.mark.parametrize("kind", ["log", "counter"])
def test_what_another_thread_adds_is_not_replayed(kind):
    state, turn, done = SimpleNamespace(log=[], calls=0), threading.Lock(), threading.Lock()

    def add():
        if kind == "log":
            state.log.append(1)
        else:
            state.calls += 1

    def other():
        turn.acquire()
        add()
        done.release()

    def meet(_):
        if thread.is_alive():
            turn.release()
            done.acquire()
            thread.join()

    turn.acquire()
    done.acquire()
    logger, _ = keeping_logger(meet)
    thread = threading.Thread(target=other)
    thread.start()
    function = tr.compile(lambda: (add(), logger.error("", 0)))
    with replays(3):
        for _ in range(5):
            function()
    assert len(state.log) + state.calls == 6


def test_a_log_is_replayed_beside_an_idle_thread():
    log, stop = [], threading.Event()
    function = tr.compile(lambda x: log.append(x + 1))
    thread = threading.Thread(target=stop.wait)
    thread.start()
    try:
        with replays(3):
            for n in range(4):
                function(ramp(n))
    finally:
        stop.set()
        thread.join()
    assert bits(log) == bits([ramp(n) + 1 for n in range(4)])


@pytest.mark.parametrize("size", [6, 50_000])
@pytest.mark.parametrize("in_place", [False, True])
def test_an_error_leaves_what_the_plain_function_does(in_place, size):
    def program(decorate):
        state, generator = (
            SimpleNamespace(u=ramp(size=size), t=0.0, steps=0, log=[]),
            tr.random.default_rng(1),
        )

        @decorate
        def function(matrix):
            if in_place:
                state.u += generator.normal(size=size)
            else:
                state.u = state.u + generator.normal(size=size)
            state.t += 0.5
            state.steps += 1
            inverse = tr.linalg.inv(matrix)
            state.log.append(inverse + generator.normal(size=2))

        for scale in 1.0, 2.0, 3.0, 0.0, 4.0:
            with pytest.raises(tr.linalg.LinAlgError) if scale == 0 else contextlib.nullcontext():
                function(tr.eye(2) * scale)
            yield vars(state), generator.counter

    compare(program, replays(3))


def test_a_bad_index_leaves_what_the_plain_function_does():
    def program(decorate):
        state = SimpleNamespace(u=ramp(size=50_000), v=ramp(size=2), t=0.0)

        @decorate
        def function(index):
            state.u += 1
            state.t += 0.5
            state.v += state.u[index]

        for last in 1, 2, 3, 50_000, 4:
            with pytest.raises(IndexError) if last == 50_000 else contextlib.nullcontext():
                function(tr.asarray([0, last]))
                tr.synchronize()
            yield vars(state)

    compare(program, replays(3))
