"""Kernels whose points are groups of lanes, against their plain functions, in which lanes come in turn."""

import math
import os
import random
import typing

import numpy as np
import pytest
from kernel_oracle import check, load
from oracle import assert_same, each, sample, special_values, whole
from replaying import bits, replays

import trine as tr

SEEDS = range(*map(int, os.environ.get("TRINE_TEST_SEEDS", "0:16").split(":")))
GROUPS, WIDTH = 5, 64


def tree_sum(i, x):
    tile = tr.local(WIDTH, x.dtype)
    for t in tr.lanes(WIDTH):
        tile[t] = x[i, t]
    half = WIDTH // 2
    while half > 0:
        for t in tr.lanes(WIDTH):
            if t >= half:
                continue
            tile[t] += tile[t + half]
        half //= 2
    return tile[0]


def lanes_meet(i, x, totals, everyone):
    bins, best, mask = tr.local(4, x.dtype), tr.local(1, x.dtype), np.array([x[i, 0], x[i, 1]])
    for t in tr.lanes(WIDTH):
        bins[t % 4] += x[i, t]
        best[0] = max(best[0], x[i, t])
        mask ^= x[i, t]
        totals[i] -= x[i, t]
        everyone[t % 3] += x[i, t]
    return bins[i % 4], best[0], mask[0], mask[1]


def takes_tickets(i, x, out):
    count, kept, tickets = tr.local(1, np.int32), tr.local(WIDTH, x.dtype), tr.local(1, np.int64)
    for t in tr.lanes(WIDTH):
        if x[i, t] > 0:
            kept[tr.atomic_add(count, 0, 1)] = x[i, t]
    total = 0
    for place in range(count[0]):
        total += int(kept[place])
        kept[place] = place + tr.atomic_add(out[i], 0, 1)
    for t in tr.lanes(WIDTH - 1):
        out[i, t + 1] = kept[t] + total
    return tr.atomic_max(tickets, 0, 3), tickets[0]


def owns_arrays(i, x, out):
    if i == 2:
        return -1
    for t in tr.lanes(7):
        small, large = tr.local(3, x.dtype), tr.local(70, x.dtype)
        for k in range(t + i):
            small[k % 3] += x[i, k]
            large[k % 2 * 69] += x[i, k]
        out[i, t] = small[t % 3] + large[-1]
    return i


@each("dtype", ["int8", "int32", "int64"])
def test_lanes_share_arrays_and_lose_no_update(dtype):
    x = whole((GROUPS, WIDTH), dtype, limit=99)
    check(tree_sum, GROUPS, x, layouts=("transposed",))
    check(lanes_meet, GROUPS, x, np.zeros(GROUPS, dtype), np.zeros(3, dtype))


def test_a_group_s_own_statements_run_once():
    x = whole((GROUPS, WIDTH), "int32", limit=99)
    check(takes_tickets, GROUPS, x, np.ones_like(x))
    check(owns_arrays, GROUPS, x, np.ones_like(x))


@each("dtype", ["bool", "float16", "complex128"])
def test_lanes_have_up_to_three_axes(dtype):
    def turn(h, i, x, out):
        block = tr.local((2, 3, 5), x.dtype)
        for a, b, c in tr.lanes(block.shape):
            block[a, b, c] = x[h, i, a, b, c]
        for c, b in tr.lanes(5, 3):
            out[h, i, c, b] = block[(i + b) % 2, b, c]

    check(turn, (2, 3), sample((2, 3, 2, 3, 5), dtype), np.zeros((2, 3, 5, 3), dtype))


ON_ALL = [(tr.abs, 1), (tr.negative, 1), (tr.minimum, 2), (tr.maximum, 2), (tr.floor_divide, 2)]
ON_INTEGERS = [*ON_ALL, (tr.remainder, 2), (tr.bitwise_left_shift, 2), (tr.bitwise_right_shift, 2)]
ON_FLOATS = [*ON_ALL, (tr.sqrt, 1), (tr.floor, 1), (tr.ceil, 1), (tr.trunc, 1), (tr.copysign, 2)]
ON_FLOATS += [(tr.sin, 1), (tr.atan2, 2)]


@each("dtype", ["int8", "int64", "uint16", "uint64", "float32", "float64"])
def test_lanes_give_the_bits_that_arrays_do(dtype):
    """On a CPU, a group is compiled to other code than arrays and other kernels are."""
    functions = ON_FLOATS if "float" in dtype else ON_INTEGERS

    def formulas(a, b):
        casts = [tr.astype(a, to) for to in (tr.int8, tr.uint32, tr.int64, tr.uint64, tr.float16)]
        return *[function(*(a, b)[:count]) for function, count in functions], *casts, tr.round(a)

    @tr.kernel
    def apply(i, x, results):
        for t in tr.lanes(len(x)):
            values = formulas(x[i], x[t])
            [store(results[place], i, t, values[place]) for place in range(len(values))]

    def store(array, i, t, value):
        array[i, t] = value

    x = tr.asarray(special_values(dtype))
    expected = [np.asarray(each) for each in formulas(*tr.broadcast_arrays(x[:, None], x))]
    results = tuple(tr.asarray(np.zeros_like(each)) for each in expected)
    named = typing.NamedTuple("Results", [(f"result{place}", tr.Array) for place in range(len(results))])
    apply(len(x), x, named(*results))
    assert_same(results, expected)


def test_groups_are_reduced_and_replayed():
    kernel, x = tr.kernel(tree_sum), whole((GROUPS, WIDTH), "int32", limit=99)
    assert_same(kernel.sum(GROUPS, x), x.sum())
    assert_same(kernel.min(GROUPS, x), x.sum(1, np.int32).min())

    def step(x):
        return kernel(GROUPS, x + 1), kernel.max(GROUPS, x)

    compiled = tr.compile(step)
    compiled(tr.asarray(x))
    with replays(2):
        for scale in (2, 3):
            assert bits(compiled(tr.asarray(x * scale))) == bits(step(tr.asarray(x * scale)))


def test_updates_of_a_lane_s_own_elements_are_plain():
    @tr.kernel
    def scale(i, x):
        tile = tr.local((4, 8))
        for y, t in tr.lanes(4, 8):
            tile[y, t] += 2
            x[i * 4 + y, t + i] /= tile[y, t]

    x = tr.ones((12, 11), device="serial")
    program = scale.source(3, x)
    assert program.count("scatter") == program.count(" store\n") == 3


def test_a_lane_s_failed_check_ends_the_call():
    @tr.kernel
    def spin(i, places):
        done = tr.local(40, tr.bool)
        for t in tr.lanes(40):
            done[places[i, t]] = True
        while not done[17]:
            pass

    places = tr.arange(40)[None] + tr.zeros((3, 1), tr.int64)
    spin(3, places)
    places[1, 17] = 40
    with pytest.raises(
        IndexError, match=r"index 40 is out of range for axis 0 of a shared local array.*:\d+"
    ):
        spin(3, places)


def test_the_largest_group_runs():
    def mirror(i, x):
        first, second = tr.local(4096), tr.local(2048)
        for t in tr.lanes(1024):
            first[4095 - t], second[2047 - t] = x[t], i
        for t in tr.lanes(1024):
            first[t] = first[3072 + t] + second[1024 + t]
        return tr.atomic_add(first, i, 1), first[i], first[1023]

    check(mirror, 2, np.arange(1024.0))


@pytest.mark.parametrize(
    ("body", "error", "words"),
    [
        ("for t in tr.lanes(33, 32): x[t[0]] = 1", ValueError, "1 to 1024 lanes, not 1056"),
        ("a = tr.local(6145)\nfor t in tr.lanes(2): a[t] = 1", ValueError, "share 49152 bytes, but .* 49160"),
        ("for t in tr.lanes(1, 1, 1, 1): pass", ValueError, "one to three axes"),
        ("for t in tr.lanes(i): pass", TypeError, "must be a constant"),
        ("s = 0\nfor t in tr.lanes(4): s += t", TypeError, "each lane sets a s of its own"),
        ("for t in tr.lanes(4): s = t\nx[i] = s", TypeError, "each lane sets a s of its own"),
        ("s = 0\nfor k in range(i):\n x[k] = s\n for t in tr.lanes(4): s = t", TypeError, "each lane sets"),
        (
            "s = 0\nif i > 0:\n for t in tr.lanes(4): s = t\nx[i] = s",
            ValueError,
            "s is used before it is set",
        ),
        ("x[i] = sum(t for t in tr.lanes(4))", TypeError, "cannot assign a variable from outside"),
        ("for t in tr.lanes(4): break", TypeError, "cannot break or return"),
        ("for t in tr.lanes(4):\n if t > i: return", TypeError, "cannot break or return"),
        ("for t in tr.lanes(4):\n for u in tr.lanes(2): pass", TypeError, "cannot be inside another"),
        ("for t in tr.lanes(4): x[t] = rng.random()", TypeError, "draw before their loop"),
        ("for t in reversed(tr.lanes(4)): pass", TypeError, "not over lanes"),
    ],
)
def test_what_lanes_cannot_do_is_refused(body, error, words, tmp_path):
    source = "def f(i, x, rng):\n" + "".join(f"    {line}\n" for line in body.splitlines())
    with pytest.raises(error, match=rf"f: .*{words}.*program\.py:\d+"):
        tr.kernel(load(tmp_path, source)["f"])(2, tr.zeros(4), tr.random.default_rng(0))


class Writer:
    """Writes kernels without races: in each loop, lanes read one shared array and write the other."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.pick = self.rng.choice
        self.size = self.pick([1, 5, 64, 70])
        self.loops = 0

    def number(self, leaves, array, depth=2):
        if depth == 0:
            return self.pick([*leaves, str(self.rng.randrange(9))])
        a, b = (self.number(leaves, array, self.rng.randrange(depth)) for _ in range(2))
        elements = [f"int({array}[{self.pick([a, a, '0'])} % {self.size}])", f"int(x[i, {a} % 70])"]
        return self.pick([*elements, f"({a} {self.pick('+-^')} {b})", f"({a} * {b} % 97)", f"min({a}, {b})"])

    def lanes(self):
        shape = self.pick([(self.size,), (self.size,), (1,), (33,), (3, 7), (2, 1, 5)])
        names = "uvw"[: len(shape)]
        flat = " + ".join(f"{name} * {math.prod(shape[axis + 1 :])}" for axis, name in enumerate(names))
        source, target = self.rng.sample("ab", 2)

        def number():
            return self.number(["t", "t", "own", "i", "s", *names], source)

        def own():
            return self.pick(
                [f"{target}[t] {self.pick(['=', '+=', '^='])}", f"{target}[t] = {target}[t] * 3 +"]
            )

        symbol = self.pick(["+=", "-=", "^=", "|="])
        meets = self.rng.random() < 0.4
        lines = [f"t, own = {flat}, s"]
        for _ in range(self.rng.randint(1, 4)):
            shared = (
                f"{target}[{number()} % {self.size}] {symbol}" if meets else f"if t < {self.size}: {own()}"
            )
            choices = [
                *[[f"{shared} {number()}"]] * 3,
                [f"own = {number()}"],
                [f"if {number()} % 3 == 0: continue"],
                [f"for k in range({number()} % 4):", f"    own += {number()}", "    if own % 5 == 0: break"],
                [f"out[i, t] {self.pick(['=', '+='])} {number()}"],
                [f"counts[{self.pick(['i', f'{number()} % 3'])}] += {number()}"],
            ]
            lines += self.pick(choices)
        return [f"for {', '.join(names)} in tr.lanes{shape}:", *self.indented(lines)]

    @staticmethod
    def indented(lines):
        return ["    " + line for line in lines]

    def statement(self, depth):
        def number():
            return self.number(["i", "s"], self.pick("ab"))

        match self.pick(["lanes"] * 3 + ["own"] * 2 + ["branch", "loop", "loop"] * (depth > 0)):
            case "lanes":
                return self.lanes()
            case "branch":
                return [f"if {number()} % 2:", *self.block(depth - 1), "else:", *self.block(depth - 1)]
            case "loop":
                self.loops += 1
                head = f"for k{self.loops} in range({number()} % 3 + 1):"
                jump = self.pick(["break", "continue", "return s, a[0], b[-1]"])
                return [head, *self.block(depth - 1), f"    if {number()} % 4 == 0: {jump}", *self.block(0)]
        element = self.pick([f"{self.pick('ab')}[{number()} % {self.size}]", f"out[i, {number()} % 70]"])
        return [self.pick([f"s = {number()} % 1000", f"{element} {self.pick(['=', '+='])} {number()}"])]

    def block(self, depth, count=None):
        return self.indented(
            [line for _ in range(count or self.pick([1, 2])) for line in self.statement(depth)]
        )

    def source(self):
        start = [f"s, a, b = i, tr.local({self.size}, np.int64), tr.local({self.size}, np.int64)"]
        body = self.indented(start) + self.block(2, 5) + ["    return s, a[0], b[-1]"]
        return "def f(i, x, out, counts):\n" + "\n".join(body) + "\n"


@each("seed", SEEDS)
def test_a_random_kernel_with_groups_computes_what_its_function_does(seed, tmp_path):
    writer = Writer(seed)
    source, groups = writer.source(), writer.pick([3, 19])
    kernel = tr.kernel(load(tmp_path, source)["f"], checks=seed % 4 != 0)
    x = whole((groups, 70), "int64", limit=99)
    check(kernel, groups, x, x * 2, np.zeros(groups, np.int64), note=f"of\n{source}")


def test_complex_products_are_rounded_part_by_part():
    """A C compiler may fuse them in the lanes of a group, and in a loop that each point takes by itself."""

    @tr.kernel
    def by_lanes(row, a, b, out):
        for t in tr.lanes(64):
            out[row, t] = a[row, t] * b[row, t]

    @tr.kernel
    def by_loop(row, ends, a, b, out):
        total = 0j
        for k in range(ends[row], ends[row + 1]):
            total = total + a[k] * b[k]
        out[row] = total

    a, b = np.random.default_rng(0).normal(size=(2, 4, 128)).view(complex)
    wanted = (a.real * b.real - a.imag * b.imag) + 1j * (a.real * b.imag + a.imag * b.real)
    out, flat = tr.zeros((4, 64), complex), tr.zeros(256, complex)

    def run():
        by_lanes(4, a, b, out)
        by_loop(256, tr.arange(257), a.ravel(), b.ravel(), flat)

    tr.warm_up(run)
    run()
    assert out.tobytes() == flat.tobytes() == wanted.tobytes()
