"""`compile`: what a function reads and changes outside itself."""

import argparse
import collections
import contextlib
import dataclasses
import enum
import functools
import itertools
import linecache
import logging
import math
import random
import statistics
import sys
import time
import types
import weakref

import numpy as np
import pytest
import scipy.sparse
from replaying import bits, keeping_logger, one_warning, ramp, replays

import trine as tr

SOURCE = """
class Base:
    shared = 1
    def inherited(self): return self.own

class Settings(Base):
    def __init__(self): self.own, self.table = 1, {"a": [1, 2]}
    @property
    def computed(self): return self.own * 2
    def inherited(self): return super().inherited()
    def __getitem__(self, key): return self.table[key]
    def __len__(self): return self.own

class Slotted:
    __slots__ = ["own"]

class Dynamic:
    def __getattr__(self, name): return number

class Mode(enum.Enum):
    FAST, SLOW = 1, 2

@dataclasses.dataclass
class Record:
    own: int = 1

def helper(by=1, *, named=1): return by * named * number
def other(by=1, *, named=1): return 7
def enclose(value): return lambda: value

@contextlib.contextmanager
def managed(): yield number

@tr.vectorize
def scaled(x): return x * number

@functools.singledispatch
def dispatched(value): return 0
dispatched.register(int, lambda value: number)

class Dispatcher:
    @functools.singledispatchmethod
    def method(self, value): return 0
    method.register(int, lambda self, value: number)

class Named:
    own = 1
    def __str__(self): return "n" * self.own

dispatcher, named, template, universal = Dispatcher(), Named(), "%s", np.frompyfunc(lambda v: number, 1, 1)
other_space, fill = types.SimpleNamespace(own=1), "{0.own}".format
number, real, array, items, mode = 1, 1.5, tr.ones(6), [1, 2], Mode.FAST
settings, slotted, dynamic, record, other_record = Settings(), Slotted(), Dynamic(), Record(), Record()
slotted.own = 1
module = types.ModuleType("of_the_user")
module.own = 1
options = argparse.Namespace(own=1, unread=iter([]))
space, closure = types.SimpleNamespace(own=1), enclose(1)
queue, inner = collections.deque([1]), tr.compile(helper)
bound, partial, lookup = settings.inherited, functools.partial(helper, 2), settings.table.get
"""


def module_with(code):
    known = {module.__name__: module for module in (collections, contextlib, dataclasses, enum, functools)}
    known |= {"argparse": argparse, "np": np, "types": types, "tr": tr, "__name__": __name__}
    # A kernel needs its source.
    linecache.cache["<user>"] = len(SOURCE), None, (SOURCE + code).splitlines(keepends=True), "<user>"
    exec(compile(SOURCE + code, "<user>", "exec"), known)
    return known


@pytest.mark.parametrize(
    ("read", "change"),
    [
        ("number", "number = 2"),
        ("number", "number = 1.5"),
        ("real", "real = -1.5"),
        ("array", "array = tr.full(6, 3.0)"),
        ("array", "array[2] = 5"),
        ("array", "array = 2"),
        ("items[-1]", "items.append(3)"),
        ("max(items)", "items[0] = 9"),
        ("len(items)", "len = lambda _: 9"),
        ("sum(each * number for each in items)", "number = 2"),
        ("settings.own", "settings.own = 2"),
        ("settings.own", "settings = Settings(); settings.own = 2"),
        ("settings.shared", "Base.shared = 2"),
        ("settings.shared", "settings.shared = 2"),
        ("Settings.shared", "Settings.shared = 2"),
        ("settings.computed", "settings.own = 2"),
        ("settings.inherited()", "settings.own = 2"),
        ("settings.inherited()", "Base.inherited = lambda self: 2"),
        ("settings['a'][1]", "settings.table['a'][1] = 5"),
        ("len(settings)", "settings.own = 2"),
        ("Settings().computed", "Settings.__init__ = lambda self: setattr(self, 'own', 4)"),
        ("(settings if number else space).own", "settings.own = 2"),
        ("[each.own for each in (space, slotted)][1]", "slotted.own = 2"),
        ("getattr(settings, 'extra', 1)", "settings.extra = 2"),
        ("getattr(settings, 'o' + str(mode)[:0] + 'wn')", "settings.own = 2"),
        ("vars(space)['own']", "space.own = 2"),
        ("dataclasses.astuple(record)[0]", "record.own = 2"),
        ("(record == other_record)", "record.own = 2"),
        ("dynamic.anything", "number = 2"),
        ("options.own", "options.own = 2"),
        ("module.own", "module.own = 2"),
        ("mode.value", "mode = Mode.SLOW"),
        ("queue[0]", "queue.appendleft(2)"),
        ("helper()", "number = 2"),
        ("helper()", "helper = other"),
        ("helper()", "helper.__code__ = other.__code__"),
        ("helper()", "helper.__defaults__ = (2,)"),
        ("helper()", "helper.__kwdefaults__['named'] = 2"),
        ("closure()", "closure.__closure__[0].cell_contents = 2"),
        ("closure()", "closure = enclose(2)"),
        ("inner()", "number = 2"),
        ("scaled(x)", "number = 2"),
        ("managed().__enter__()", "number = 2"),
        ("bound()", "settings.own = 2"),
        ("partial()", "number = 2"),
        ("dispatched(1)", "number = 2"),
        ("dispatched(True)", "dispatched.register(bool, lambda value: 5)"),
        ("dispatcher.method(1)", "number = 2"),
        ("universal(1)", "number = 2"),
        ("len('%s' % named)", "named.own = 2"),
        ("len(template % named)", "named.own = 2"),
        ("len('{.own}'.format(space))", "space.own = 22"),
        ("len(fill(settings))", "settings.own = 22"),
        ("len(f'{space}')", "space.own = 22"),
        ("(space == other_space)", "space.own = 2"),
        ("(space in [other_space])", "space.own = 2"),
        ("(space == types.SimpleNamespace(own=1))", "space.own = 2"),
        ("lookup('a')[0]", "settings.table['a'] = [2]"),
    ],
)
def test_a_change_is_noticed(read, change):
    known = module_with(f"def function(x): return x * {read}")
    function, x = known["function"], ramp(1)
    compiled, seen = tr.compile(function), []
    for code in "", change:
        exec(code, known)
        seen.append(bits(function(x)))
        assert bits(compiled(x)) == seen[-1]
        with replays(1):
            assert bits(compiled(x)) == seen[-1]
    assert seen[0] != seen[1]


def test_what_is_not_read_may_change():
    known = module_with("def function(x): return x * settings.table['a'][0] * array")
    compiled = tr.compile(known["function"])
    compiled(ramp())
    exec("settings.own = number = 5; settings.table['b'] = 1; array = tr.full(6, 2.0)", known)
    with replays(1):
        assert bits(compiled(ramp())) == bits(ramp() * 2)


def test_a_captured_float_that_changes_becomes_a_variable():
    t = 0.0

    def function(x):
        return x * math.cos(t)

    compiled = tr.compile(function)
    with replays(38):
        for t in np.linspace(0, 1, 40).tolist():
            assert bits(compiled(ramp())) == bits(ramp() * math.cos(t))


def test_a_module_that_is_imported_inside(monkeypatch):
    module = types.ModuleType("settings_of_the_user")
    monkeypatch.setitem(sys.modules, module.__name__, module)

    @tr.compile
    def function(x):
        from settings_of_the_user import size

        return x * size

    with replays(2):
        for module.size in 2, 2, 3, 3:
            assert bits(function(ramp())) == bits(ramp() * module.size)


@pytest.mark.parametrize("name", [None, "statistics"])
def test_code_that_only_seems_to_be_of_a_library(name, monkeypatch):
    module = types.ModuleType("any")
    known = vars(module)
    del known["__name__"]
    if name:
        known |= {"__name__": name, "__file__": f"/project/{name}.py"}
        monkeypatch.setitem(sys.modules, name, module)
    exec("class Settings: size = 2\ndef function(x): return x * Settings.size", known)
    compiled = tr.compile(module.function)
    with replays(2):
        for module.Settings.size in 2, 2, 3, 3:
            assert bits(compiled(ramp())) == bits(ramp() * module.Settings.size)


def test_output_happens_only_while_recording(capsys):
    @tr.compile
    def step(x):
        print("recorded", file=sys.stdout)
        logging.getLogger("model").debug("recorded")
        x += tr.log(x)

    x, expected = ramp(7), ramp(7)
    with replays(3):
        for _ in range(4):
            step(x)
            expected += tr.log(expected)
    assert bits(x) == bits(expected)
    assert capsys.readouterr().out == "recorded\n"


class Wave:
    def __init__(self, start):
        self.u, self.v, self.t, self.dt, self.energy = ramp(start), ramp(2), 0.0, 0.1, None
        self.fields = {"w": ramp(3), "past": (ramp(), 0.0)}

    def step(self):
        self.t += self.dt
        self.u, self.v = self.v, self.u + self.dt * math.sin(self.t) * self.v
        self.fields["w"] = self.fields["w"] + self.fields["past"][0] * self.fields["past"][1]
        self.fields["past"] = self.u * 2, self.t
        self.energy = (self.v * self.v).sum()
        return self

    compiled_step = tr.compile(step)


def test_stores_are_replayed_for_every_instance():
    ours, theirs = [Wave(0), Wave(1)], [Wave(0), Wave(1)]
    for turn in range(6):
        with replays(2) if turn > 2 else contextlib.nullcontext():
            for one, other in zip(ours, theirs, strict=True):
                assert one.compiled_step() is one
                assert bits(vars(one)) == bits(vars(other.step()))
    references = [weakref.ref(each) for each in (one, one.u)]
    del ours, one
    assert [each() for each in references] == [None, None]


@pytest.mark.parametrize(
    "body",
    [
        "global array, real; real += 0.5; array = array * real",
        "global array; array += 1",
        "slotted.own = slotted.own * 0.5 + x",
        "items[0], items[1] = items[1] + x, items[0] * 2",
        "settings.table['a'] = [settings.table['a'][1] * x, x + 1]",
    ],
)
def test_other_stores_are_replayed(body):
    ours, theirs = (module_with(f"def function(x): {body}") for _ in range(2))
    compiled, state = tr.compile(ours["function"]), "array, real, slotted.own, items, settings.table"
    for turn in range(6):
        with replays(1) if turn > 3 else contextlib.nullcontext():
            compiled(ramp(turn))
        theirs["function"](ramp(turn))
        assert bits(eval(state, ours)) == bits(eval(state, theirs))


@pytest.mark.parametrize(
    "body",
    [
        "items.append(1); return x * len(items)",
        "items.append(items[-1] + x); return items[-2] * x",
        "global number; number += 1; return x * number",
        "helper.n = getattr(helper, 'n', 0) + 1; return x * helper.n",
        "Base.shared += 1; return x * settings.shared",
        "queue.append(queue.pop() + 1); return x * queue[0]",
        "settings.table[len(settings.table)] = 1; return x * len(settings.table)",
    ],
)
def test_a_function_that_changes_what_it_reads_runs_as_usual(body):
    ours, theirs = (module_with(f"def function(x): {body}") for _ in range(2))
    compiled = tr.compile(ours["function"])
    with one_warning("runs as usual"):
        for _ in range(40):
            assert bits(compiled(ramp())) == bits(theirs["function"](ramp()))


def test_an_array_that_is_kept():
    logger, history = keeping_logger()
    keep = tr.compile(lambda x: logger.error("", x + 1))
    with one_warning("keeps an array"):
        for n in range(4):
            keep(ramp(n))
    assert bits(history) == bits([(ramp(n) + 1,) for n in range(4)])


STREAM, COUNTER, CLOCK = np.random.default_rng(0), itertools.count(), time.perf_counter_ns


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda: random.random(), "random.random"),
        (lambda: np.random.rand(), "trine.random.Generator"),
        (lambda: STREAM.random(), "trine.random.Generator"),
        (lambda: tr.random.default_rng().random(), "no seed"),
        (lambda: time.perf_counter_ns(), "time.perf_counter_ns"),
        (lambda: CLOCK(), "time.perf_counter_ns"),
        (lambda: next(COUNTER), "count"),
        (lambda: scipy.sparse.random(1, 1, 1.0).sum(), "trine.random.Generator"),
        (lambda: statistics.NormalDist().samples(1)[0], "generator of random"),
    ],
)
def test_a_source_of_changing_values_is_not_replayed(function, words):
    compiled = tr.compile(lambda: tr.zeros(()) + function())
    with one_warning(words):
        assert len({float(compiled()) for _ in range(4)}) == 4


def test_a_draw_from_numpys_generator_out_of_sight_is_noticed():
    logger, drawn = keeping_logger(np.random.rand)
    compiled = tr.compile(lambda: logger.error("", 1))
    with one_warning("generator of numpy.random"):
        for _ in range(4):
            compiled()
    assert len(drawn) == 4
