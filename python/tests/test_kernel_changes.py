"""A kernel follows its plain function when what that reads, or its code, changes."""

import ast
import functools
import importlib
import linecache
import os
import pickle
import sys

import numpy as np
import pytest
from kernel_oracle import check, load
from oracle import assert_same

import trine as tr

WORLD = """
import collections, dataclasses, fractions, types
options, members, items, nested = {"a": 1}, {1}, [1, 2], ({"a": 1}, np.ones(2))
Pair = collections.namedtuple("Pair", "first second")
pair, share, scalar = Pair([1], 2), fractions.Fraction(1, 2), np.float32(0.5)
module = types.ModuleType("numpy")
module.rate = 2

@dataclasses.dataclass
class Box:
    size: int = 2
    area = property(lambda self: self.size**2)
    def __float__(self): return float(self.size)
    def __bool__(self): return self.size > 2
    def __mul__(self, other): return self.size * other

class Measure(float):
    unit = 2

box, measure = Box(), Measure(1)
boxes = (Box(),)
def inner(v, by=2, table=[1], *, plus=0): return v * by + len(table) + plus
def outer(v): return inner(v)
def other(v, by=2, table=[1], *, plus=0): return v - by
"""
CHANGES = [
    ("len(options)", "options['b'] = 2"),
    ("options['a']", "options['a'] = 2"),
    ("(1 if options else 2)", "options.clear()"),
    ("('b' in options)", "options['b'] = 2"),
    ("(options == nested[0])", "options['b'] = 2"),
    ("inner(1, **options)", "options['by'] += 1"),
    ("len(members)", "members.add(2)"),
    ("max(members)", "members.add(2)"),
    ("sum(members)", "members.add(2)"),
    ("(not members)", "members.clear()"),
    ("(i in items)", "items.append(0)"),
    ("len(nested[0])", "nested[0]['b'] = 2"),
    ("nested[1][0]", "nested[1][0] = 2"),
    ("max(nested[1])", "nested[1][0] = 2"),
    ("len(pair[0])", "pair.first.append(2)"),
    ("box.area", "box.size = 3"),
    ("float(box)", "box.size = 3"),
    ("math.sqrt(box)", "box.size = 4"),
    ("(box and 5 or 7)", "box.size = 3"),
    ("box * 2", "box.size = 3"),
    ("boxes[0].size", "boxes = (Box(),); check(); boxes[0].size = 3"),
    ("measure.unit", "measure.unit = 3"),
    ("float(share * 3)", "share = fractions.Fraction(1, 4)"),
    ("scalar", "scalar = np.float32(0.25)"),
    ("module.rate", "module.rate = 3"),
    ("max((1, 2), key=inner)", "inner.__defaults__ = (-1, [1])"),
    ("outer(i)", "inner.__defaults__ = (3, [1])"),
    ("outer(i)", "inner.__defaults__[1].append(2)"),
    ("outer(i)", "inner.__kwdefaults__['plus'] = 5"),
    ("outer(i)", "inner.__code__ = other.__code__"),
    ("shift", "f.__defaults__ = (7,)"),
    ("i", "f.__code__ = g.__code__"),
]


@pytest.mark.parametrize(("expression", "change"), CHANGES)
def test_a_change_is_noticed(expression, change, tmp_path):
    source = f"{WORLD}def f(i, shift=1): return i + {expression}\ndef g(i, shift=1): return -i\n"
    function = load(tmp_path, source)["f"]
    names, kernel, mapped = function.__globals__, tr.kernel(function), tr.vectorize(function)
    if "**" in expression:
        names["options"] = {"by": 2}

    def check_both():
        expected = [function(i) for i in range(3)]
        assert kernel(3).tolist() == mapped(tr.arange(3)).tolist() == expected
        return expected

    before = check_both()
    names["check"] = check_both
    exec(change, names)
    assert check_both() != before


def test_what_has_not_changed_is_not_translated_again(monkeypatch):
    options = {"a": 1}
    kernel = tr.kernel(lambda i, scale=2: i * scale + len(options) + np.iinfo(np.int8).max + np.sqrt(4.0))
    kernel(2)
    monkeypatch.setattr(kernel, "_trace", lambda *_: pytest.fail("it was translated again"))
    assert kernel(2).tolist() == [130, 132]


@pytest.fixture
def edited(tmp_path, monkeypatch):
    """Imports a module, and then gives its file another text."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def edit(first, second):
        path = tmp_path / "edited_helpers.py"
        path.write_text(first)
        module = importlib.import_module(path.stem)
        path.write_text(second)
        os.utime(path, (0, 0))
        return module

    yield edit
    del sys.modules["edited_helpers"]


@pytest.mark.parametrize("body", ["v + 2", "v + 1.0", "v - 1", "(lambda: v + 2)()", "v +"])
def test_an_edited_helper_is_refused_until_it_is_reloaded(body, edited):
    module = edited("def helper(v):\n    return v + 1\n", f"def helper(v):\n    return {body}\n")
    kernel = tr.kernel(lambda i: module.helper(i))
    with pytest.raises(TypeError, match=r"source of helper .* is not that of the code"):
        kernel(3)
    if body != "v +":
        importlib.reload(module)
        check(kernel, 3)


def test_an_edited_helper_is_not_pickled(edited):
    helper = edited("helpers = [lambda v: v + 1]\n", "helpers = [lambda v: v + 2]\n").helpers[0]
    with pytest.raises(TypeError, match="is not that of the code"):
        pickle.dumps(tr.kernel(lambda i: helper(i)))


def test_a_helper_that_has_only_moved_is_found(edited):
    first, second = "first = lambda v: v + 1\n", "second = lambda v: v * 5\n"
    module = edited(first + second, second + first)
    check(lambda i: (module.first(i), module.second(i)), 3)


def test_the_text_of_the_import_serves_after_an_edit(edited):
    text = "import trine as tr\ndef helper(v): return v + {}\nkernel = tr.kernel(lambda i: helper(i))\n"
    assert edited(text.format(1), text.format(20)).kernel(2).tolist() == [1, 2]


def test_code_without_a_source_is_refused():
    def shifted(i):
        return i + 1000

    kernel, code = tr.kernel(shifted), shifted.__code__
    shifted.__code__ = code.replace(co_consts=tuple(5 if each == 1000 else each for each in code.co_consts))
    with pytest.raises(TypeError, match="is not that of the code"):
        kernel(3)


def test_a_notebook_s_cell_is_found(monkeypatch):
    text, names = "import math\ndef f(i):\n    return math.floor(i / 2)\n", {}
    monkeypatch.setitem(linecache.cache, "<cell>", (len(text), None, text.splitlines(True), "<cell>"))
    for statement in ast.parse(text).body:
        exec(compile(ast.Module([statement], []), "<cell>", "exec"), names)
    check(names["f"], 5)


@pytest.mark.parametrize("separator", ["\f", "\u2028"])
def test_a_cell_whose_docstring_was_split_into_lines_is_found(separator, monkeypatch):
    text, names = f'def f(i):\n    """a{separator}b"""\n    return i + 1\n', {}
    lines = [line + "\n" for line in text.splitlines()]  # As IPython keeps them.
    monkeypatch.setitem(linecache.cache, "<cell>", (len(text), None, lines, "<cell>"))
    exec(compile(text, "<cell>", "exec"), names)
    check(names["f"], 5)


def test_a_folded_nan_is_no_edit():
    def undefined(i):
        return i + 1e999 * 0, (1e999 * 0, 2.0)[i % 2], i in (1e999 * 0, 1)

    check(undefined, 3)


def plus_one(function):
    @functools.wraps(function)
    def wrapper(*arguments, **keywords):
        return function(*arguments, **keywords) + 1

    return wrapper


def halved(function):
    @functools.wraps(function)
    def wrapper(v):
        return function(v) / 2

    return wrapper


def test_wrappers_are_not_skipped():
    scaled = tr.vectorize(lambda v, by=2: v * by)
    once, twice, root = plus_one(scaled), plus_one(halved(scaled)), plus_one(np.sqrt)
    kernel = tr.kernel(lambda i: (once(i), once(i, by=3), twice(i), root(i)))
    i = np.arange(4)
    expected = (i * 2 + 1, i * 3 + 1, i + 1.0, np.sqrt(i) + 1)
    assert_same(kernel(4), expected)
    assert_same(pickle.loads(pickle.dumps(kernel))(4), expected)
    assert_same(tr.vectorize(halved(scaled))(tr.arange(4)), i * 1.0)
