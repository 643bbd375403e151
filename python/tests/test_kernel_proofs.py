"""Checks that a call's shape and numbers prove are dropped, and no others."""

import os
import random
from functools import partial

import numpy as np
import pytest
from kernel_oracle import load
from oracle import each

import trine as tr
from examples import example

SEEDS = range(*map(int, os.environ.get("TRINE_TEST_SEEDS", "0:40").split(":")))
pytestmark = pytest.mark.skipif("TRINE_VALIDATE" in os.environ, reason="validation keeps every check")


def checks_in(kernel, shape, *arguments):
    placed = [
        tr.asarray(each, device="serial") if isinstance(each, np.ndarray) else each for each in arguments
    ]
    return kernel.source(shape, *placed).count("require")


@tr.kernel
def shifted(i, x, shift, out):
    out[i] = x[i + shift]


def test_each_call_is_judged_by_its_own_numbers():
    x, out = np.arange(10.0), np.zeros(8)
    assert [checks_in(shifted, 8, x, shift, out) for shift in (0, 2, 3, -1)] == [0, 0, 1, 1]
    assert checks_in(shifted, 9, x, 0, out) == 1
    placed, written = tr.asarray(x), tr.zeros(8)
    for _ in range(2):
        shifted(8, placed, 2, written)
        np.testing.assert_array_equal(written, x[2:])
        for shape, source, shift in [(8, placed, 3), (9, placed, 0), (8, placed[:9], 2), (8, placed, -1)]:
            with pytest.raises(IndexError, match="out of range"):
                shifted(shape, source, shift, written)


def test_the_examples_of_groups_and_windows_need_no_checks():
    a, b = np.zeros((35, 21), np.float32), np.zeros((21, 49), np.float32)
    tiles, product = [range(0, 35, 16), range(0, 49, 16)], example("tiled_product").multiply_tiles
    assert checks_in(product, tiles, a, b, a @ b) == 0
    assert checks_in(product, tiles, a, b[1:], a @ b) == 1
    assert checks_in(example("bitonic_sort").sort_rows, 5, np.zeros((5, 64))) == 0
    assert checks_in(example("median_filter").median, a.shape, a) == 0


def test_an_index_from_memory_is_checked_unless_its_dtype_is_narrow():
    look_up = tr.kernel(lambda i, table, keys: table[keys[i]])
    keys = np.zeros(4, np.uint8)
    assert [checks_in(look_up, 4, np.zeros(length), keys) for length in (256, 255)] == [0, 1]


def test_a_replay_checks_what_depends_on_a_changing_float():
    step = tr.compile(lambda x, time, out: at_time(len(out), x, time, out))
    at_time = tr.kernel(copy_from_time)
    x, out = tr.arange(10.0), tr.zeros(4)
    for time in (0.5, 1.5, 2.5, 6.5):
        step(x, time, out)
    np.testing.assert_array_equal(out, [6, 7, 8, 9])
    with pytest.raises(IndexError):
        step(x, 7.5, out)


def copy_from_time(i, x, time, out):
    out[i] = x[i + int(time)]


def run_total(i, ends, x):
    total = 0.0
    for k in range(ends[i], ends[i + 1]):
        total += x[k]
    return total


def run_total_ahead(i, ends, x):
    total, k = 0.0, ends[i]
    while k < ends[i + 1]:
        k += 1
        total += x[k]
    return total


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("function", [run_total, run_total_ahead])
def test_a_run_is_checked_at_both_ends(function, dtype):
    """Compiled code checks the whole run before its loop, if it can."""
    size = 100_000
    kernel, x = tr.kernel(function), np.arange(size, dtype=float)
    good = [0, 3, 3, 1, 70_000, size - 1]
    for ends in good, good, [*good, size], [*good, size + 1], [-1, 2], [5, -5], [size + 9, size + 9]:
        run = partial(kernel, len(ends) - 1, tr.asarray(ends, dtype), tr.asarray(x))
        try:
            expected = [function(i, ends, x.view(Strict)) for i in range(len(ends) - 1)]
        except IndexError:
            with pytest.raises(IndexError):
                run().tolist()
        else:
            assert run().tolist() == expected
        tr.finish_compiling()


class Strict(np.ndarray):
    """As in a kernel, a computed index does not count from the end."""

    def __getitem__(self, index):
        if index < 0:
            raise IndexError
        return int(self.view(np.ndarray)[index])


class Writer:
    """Writes kernels whose indices are near their array's ends, behind guards that are often too weak."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.pick = self.rng.choice

    def number(self, names, depth=2):
        if depth == 0 or self.rng.random() < 0.4:
            return self.pick([*names, "i", "i", "n", "m", "len(x)", "int(keys[i])"])
        a, b = self.number(names, depth - 1), self.number(names, depth - 1)
        small = self.pick(["1", "1", "2", "3", "4"])
        return self.pick(
            [f"({a} {symbol} {small})" for symbol in ("+", "-", "-", "*", "//", "%", ">>", "&", "^", "|")]
            + [f"({a} {symbol} {b})" for symbol in "+-^&"]
            + [f"min({a}, {b})", f"max({a}, {b})", f"abs({a})", f"({a} % (abs({b}) + 1))"]
            + [
                f"({a} if {self.condition(names, b, 0)} else {b})",
                f"np.uint8(np.int64({a})).astype(np.int64)",
            ]
        )

    def condition(self, names, subject, depth=1):
        if depth > 0 and self.rng.random() < 0.6:
            a, b = (self.condition(names, subject, depth - 1) for _ in range(2))
            return self.pick(
                [f"({a} and {b})"] * 2 + [f"({a} or {b})", f"(not {a})", f"({a} & {b})", f"({a} | {b})"]
            )
        limit = self.pick(["0", "0", "-1", "1", "len(x)", "len(x)", "len(x) - 1", "n", self.number(names, 0)])
        return f"({subject} {self.pick(['<', '<', '<=', '>', '>=', '>=', '==', '!='])} {limit})"

    def block(self, names, depth, leave="return total"):
        return [
            f"    {line}" for _ in range(self.pick([1, 2, 2])) for line in self.statement(names, depth, leave)
        ]

    def statement(self, names, depth, leave):
        index = self.number(names)
        guard = self.condition(names, index)
        counter, jump = f"k{depth}", self.pick(["break", "continue", "return total"])
        match self.pick(
            ["read", "guarded", "guarded", "leave", "set", "clamp"] + ["if", "for", "while"] * (depth > 0)
        ):
            case "read":
                return [f"total ^= x[{index}]"]
            case "guarded":
                return [f"if {guard}:", f"    total ^= x[{index}]"]
            case "leave":
                return [f"if {guard}:", f"    {leave}", f"total ^= x[{index}]"]
            case "set":
                return [f"v = {self.pick([f'int({index}) % 13', 'v + 1', 'v - 1', 'v // 2'])}"]
            case "clamp":
                return [
                    f"if {self.condition(names, 'v')}:",
                    f"    v = {self.pick(['0', 'n'])}",
                    "total ^= x[v]",
                ]
            case "if":
                return [
                    f"if {guard}:",
                    *self.block(names, depth - 1, leave),
                    "else:",
                    *self.block(names, depth - 1, leave),
                ]
            case "for":
                bounds = self.pick(["n", "m, n", "i", "n, m, -1", "0, len(x), 3", "i, i + 3"])
                return [f"for {counter} in range({bounds}):", *self.block([*names, counter], depth - 1, jump)]
        test, change = self.pick([("<= n", "*= 2"), ("< len(x)", "+= 1"), ("> 0", "//= 2"), (">= m", "-= 1")])
        body = self.block([*names, counter], depth - 1, self.pick(["break", "return total"]))
        return [f"{counter} = i + 1", f"while {counter} {test}:", *body, f"    {counter} {change}"]

    def source(self):
        lines = ["def f(i, x, keys, n, m):", "    total, v = 0, i", *self.block(["v"], 2), "    return total"]
        return "\n".join(lines) + "\n"


@each("seed", SEEDS)
def test_a_random_kernel_raises_exactly_when_its_function_does(seed, tmp_path):
    writer = Writer(seed)
    source = writer.source()
    function = load(tmp_path, source)["f"]
    for _ in range(12):
        kernel = tr.kernel(function)  # A new one has room for another variant.
        points, length, n, m = (writer.rng.randrange(*ends) for ends in [(1, 7), (1, 14), (0, 9), (-2, 4)])
        x, keys = np.arange(length) + 1, np.array([writer.rng.randrange(-1, 9) for _ in range(points)])
        print(f"{points} points, {length} elements, n = {n}, m = {m}, keys {keys}\n{source}")
        try:
            expected = [function(i, x.view(Strict), keys, n, m) for i in range(points)]
        except IndexError:
            with pytest.raises(IndexError):
                kernel(points, tr.asarray(x), tr.asarray(keys), n, m)
        else:
            assert kernel(points, tr.asarray(x), tr.asarray(keys), n, m).tolist() == expected
