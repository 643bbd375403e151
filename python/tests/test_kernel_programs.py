"""Random kernels against their plain functions, bit for bit. TRINE_TEST_SEEDS=40:1000 tries more of them."""

import os
import random

import numpy as np
from kernel_oracle import check, load
from oracle import each, sample

import trine as tr

SEEDS = range(*map(int, os.environ.get("TRINE_TEST_SEEDS", "0:40").split(":")))
DTYPES = ["int8", "uint8", "int16", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64"]
# Both sides of each limit at which indices stop fitting in 32 bits.
EDGES = [2**30 - 1, 2**30, 2**30 - 20, 2**31 - 1, 2**31 - 20, 2**31, 2**32 - 1, 46341, 65536]
# Python's integers never wrap, so they are kept below these numbers of bits: in a local, and on the way.
KEPT, WIDEST = 40, 62
TABLE = [*EDGES, *range(-3, 4)]
MARGIN = 4  # The inputs are this much longer than the shape.


class Writer:
    """Writes functions in which a local never changes its type, so that plain Python is an exact oracle.

    An expression that is `shared` has no input that differs between points. The locals that end in 0 are only
    given such values, so whether they differ depends on the control flow alone.
    """

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.pick = self.rng.choice
        self.dtypes = self.rng.sample(DTYPES, self.pick([1, 1, 2, 3]))
        self.indices = self.pick([["i"], ["i"], ["h", "i"], ["g", "h", "i"]])
        self.row = "".join(f"{name}, " for name in self.indices[:-1])
        arrays = [f"{role}_{dtype}" for dtype in self.dtypes for role in ("x", "out")]
        self.parameters = ", ".join(
            [*self.indices, "n", "few", "edge", "order", "bins", "log", *arrays, "unused"]
        )
        self.room = self.pick([1, 3, 5, 70])  # Of the local array, which lies in memory if it is large.
        self.helpers, self.counters, self.results, self.loops, self.budget = [], [], [], 0, 0

    def chance(self, share):
        return self.rng.random() < share

    def local(self, kind, shared):
        return f"{kind}_{0 if shared else self.rng.randrange(3)}"

    def weak_leaf(self, shared):
        counters = [(name, KEPT) for name, is_shared in self.counters if is_shared or not shared]
        leaves = [("n", 12), ("few", 4), ("edge", 33), (self.local("w", shared), KEPT), *counters * 2]
        leaves += [(str(self.rng.randrange(-3, 9)), 4), (str(self.pick(EDGES) * self.pick([1, -1])), 33)]
        if not shared:
            leaves += [("i", 12)] * 3 + [(self.pick(self.indices), 12), (f"int(order[{self.row}i])", 12)]
            leaves += [(self.pick(["int(row.sum())", "int(row @ row)", "int(row[i % 3])"]), 24)]
        return self.pick(leaves)

    def weak(self, depth, shared, limit=KEPT):
        """A Python integer, and how many bits it may have."""
        text, bits = (
            self.weak_leaf(shared) if depth <= 0 or self.chance(0.2) else self.weak_operation(depth, shared)
        )
        return (text, bits) if bits <= limit else (f"({text} % {2**limit - self.pick([0, 5])})", limit)

    def weak_operation(self, depth, shared):
        (a, a_bits), (b, b_bits) = (self.weak(depth - 1, shared or self.chance(0.2)) for _ in range(2))
        most = max(a_bits, b_bits) + 1
        kinds = ["+", "+", "-", "-", "*", "divide", "divide", "shift", "bits", "pick", "unary", "cast"]
        match self.pick([*kinds, "look up", "fold"]):
            case "look up":
                own = [] if shared else [(f"int(own[{a} % {self.room}])", KEPT + 1)] * 2
                return self.pick([(f"TABLE[{a} % {len(TABLE)}]", 33), *own])
            case "fold":
                items = self.pick(
                    [f"term ^ {a} for term in range({b} % 4 + 1)", f"term for term in ({a}, {b})"]
                )
                return f"{self.pick(['sum', 'min', 'max'])}({items})", most + 2
            case "+" | "-" as symbol:
                return f"({a} {symbol} {b})", most
            case "*":
                b, b_bits = self.weak(depth - 1, shared, WIDEST - a_bits)
                return f"({a} * {b})", a_bits + b_bits
            case "divide":
                divisor = self.pick([f"({b} | 1)", f"(abs({b}) + 1)", "2", "8", "7", "-1", "-4", "n"])
                return f"({a} {self.pick(['//', '%'])} {divisor})", max(most, 12)
            case "shift":
                return self.pick([(f"({a} << ({b} & 15))", a_bits + 15), (f"({a} >> ({b} & 63))", a_bits)])
            case "bits":
                return f"({a} {self.pick('&|^')} {b})", most
            case "pick":
                choice = f"({a} if {self.condition(depth - 1, shared)} else {b})"
                return self.pick([f"min({a}, {b})", f"max({a}, {b})", choice]), most
            case "unary":
                return f"({self.pick(['-', '~', 'abs'])}({a}))", a_bits + 1
        narrow = [dtype for dtype in self.dtypes if "int" in dtype and "64" not in dtype]
        if narrow and self.chance(0.7):
            return f"int({self.typed(self.pick(narrow), depth - 1, shared)})", 32
        return f"int({self.condition(depth - 1, shared)})", 1

    def element(self, dtype, depth, shared):
        anywhere = f"{self.weak(depth - 1, shared)[0]} % n"
        if shared:
            return f"x_{dtype}[{'0, ' * (len(self.indices) - 1)}{self.pick([anywhere, '-1', '2'])}]"
        near = f"i + {self.rng.randrange(MARGIN)}"
        index = self.pick(["i", near, "i + few % 4", "n - i", "i // 2", f"order[{self.row}i]", anywhere])
        return self.pick([f"x_{dtype}[{self.row}{index}]"] * 5 + [f"out_{dtype}[{self.row}i]"])

    def converted(self, dtype, depth, shared):
        source = self.pick([*self.dtypes, "weak"])
        if source == "weak":
            return f"np.{dtype}(np.int64({self.weak(depth, shared)[0]}))"
        if "float" in source and "int" in dtype:  # NumPy does not saturate.
            name = self.local(source, shared)
            return f"(np.{dtype}({name}) if 0 <= {name} < 100 else np.{dtype}(3))"
        return f"np.{dtype}({self.typed(source, depth, shared)})"

    def typed(self, dtype, depth, shared):
        if depth <= 0 or self.chance(0.2):
            return self.local(dtype, shared) if self.chance(0.55) else self.element(dtype, depth, shared)
        a, b = self.typed(dtype, depth - 1, shared), self.typed(dtype, depth - 1, shared or self.chance(0.2))
        floating = "float" in dtype
        match self.pick(["binary"] * 4 + ["weak", "weak", "unary", "pick", "cast"]):
            case "unary":
                return f"({self.pick(['-', 'abs', *(['np.sqrt', 'np.floor'] if floating else ['~'])])}({a}))"
            case "pick":
                test = self.condition(depth - 1, shared)
                return self.pick([f"({a} if {test} else {b})"] + ([] if floating else [f"min({a}, {b})"]))
            case "cast":
                return self.converted(dtype, depth - 1, shared)
            case "weak":
                number = self.weak(depth - 1, shared)[0]
                b = self.pick([number, "0.5", "-1.3"] if floating else [f"({number} & 31)", "1", "4", "7"])
                a, b = self.pick([(a, b), (a, b), (b, a)])
        symbols = ["+", "-", "*"] * 2 + (["/"] if floating else ["//", "%", "<<", ">>", "&", "|", "^"])
        return f"({a} {self.pick(symbols)} {b})"

    def condition(self, depth, shared):
        if depth > 0 and self.chance(0.3):
            a, b = (self.condition(depth - 1, shared or self.chance(0.3)) for _ in range(2))
            return f"({self.pick([f'{a} and {b}', f'{a} or {b}', f'not {a}', f'{a} != {b}', f'{a} & {b}'])})"
        symbol, dtype, number = (
            self.pick(["<", "<=", ">", ">=", "!="]),
            self.pick(self.dtypes),
            self.weak(depth, shared)[0],
        )
        match self.pick(["residue"] * 3 + ["typed", "typed", "weak", "flag", "run", "member"]):
            case "member":
                span = f"range({self.pick(['3', 'few, n', '40, few, -3'])})"
                search = f"{self.pick(['any', 'all'])}(term {symbol} {number} % 5 for term in {span})"
                return self.pick([f"({number} % 9 in {span})", search])
            case "residue":
                return f"({number} % {self.pick([2, 3, 5])} {self.pick(['==', '!='])} 1)"
            case "typed":
                return f"({self.typed(dtype, depth, shared)} {symbol} {self.typed(dtype, depth - 1, shared)})"
            case "weak":
                return f"({number} {symbol} {self.weak(depth - 1, shared)[0]})"
            case "run" if not shared:  # Whole vectors then go the same way.
                return f"(i {symbol} n // 2)"
        return self.local("flag", shared)

    def value(self, kind, shared, depth=2):
        if kind == "flag":
            return self.condition(depth - 1, shared)
        return self.weak(depth, shared)[0] if kind == "w" else self.typed(kind, depth, shared)

    def simple(self):
        dtype, shared = self.pick(self.dtypes), self.chance(0.25)
        number = self.weak(1, shared)[0]
        kinds = ["store", "store", "log", "count", "swap", "call", "guarded", "own", "own", "row", "row"]
        match self.pick(["assign"] * 6 + kinds):
            case "own":
                return f"own[{number} % {self.room}] {self.pick(['=', '^='])} {self.value('w', shared)}"
            case "row":
                changed = f"(row * 3 + log[{self.row}i] + {number}) % 1000"
                return self.pick(
                    [f"row = {changed}", f"log[{self.row}i] {self.pick(['=', '+=', '^='])} {changed}"]
                )
            case "store":
                return f"out_{dtype}[{self.row}i] {self.pick(['=', '+=', '-='])} {self.value(dtype, shared)}"
            case "log":
                return (
                    f"log[{self.row}i, {number} % 3] {self.pick(['=', '+=', '^='])} {self.value('w', shared)}"
                )
            case "count":
                return f"bins[{number} % 7] += {self.weak(1, shared, 20)[0]}"
            case "swap":
                kind = self.pick([dtype, "w", "flag"])
                return f"{kind}_1, {kind}_2 = {kind}_2, {self.pick([f'{kind}_1', f'{kind}_0'])}"
            case "call" if self.helpers:
                name, results = self.pick(self.helpers)
                return f"{', '.join(results)} = {name}({self.parameters}, {number})"
            case "guarded":  # The lanes that do not read would be far out of range.
                index = self.pick([number, "i * 3 - 9", "i - 5", "i + 9", "i - few", "n - 9 - i"])
                return f"{dtype}_1 = x_{dtype}[{self.row}{index}] if 0 <= {index} < n else {dtype}_2"
        kind = self.pick([dtype, dtype, "w", "w", "flag"])
        name = self.local(kind, shared)
        shared = name.endswith("_0")
        if kind == "w" and self.chance(0.4):
            return f"{name} = ({name} * 3 + {self.value(kind, shared, 1)}) % {self.pick(EDGES)}"
        return f"{name} {self.pick(['=', '+=']) if kind == dtype else '='} {self.value(kind, shared)}"

    def loop(self, depth):
        self.loops += 1
        name, shared = f"k{self.loops}", self.chance(0.45)
        turns, start = (
            f"{self.weak(1, shared)[0]} % {self.pick([3, 4, 5])}",
            self.weak(1, shared, KEPT - 1)[0],
        )
        step = self.pick(
            ["2", "-1", "-3", "(few | 1)", str(2**30), f"({self.weak(0, shared)[0]} % 5 - 2 | 1)"]
        )
        head = self.pick(
            [
                [f"for {name} in range({self.pick([turns, turns, '3'])}):"],
                [f"for {name} in range({start}, {start} + {turns} * {step}, {step}):"],
                [f"for {name} in reversed(range({start}, {start} + {turns} * {step}, {step})):"],
                [f"for {name}, w_2 in zip(range({turns}), TABLE):"],
                [f"for {name} in range(3):", f"    own[{name} % {self.room}] ^= {name} + i"],
                [f"for {name} in range({turns}):", f"    w_{self.pick('12')} = {name}"],
                [f"{name} = 0", f"while {name} < {turns} + 1:", f"    {name} += 1"],
                [f"{name} = 0", f"while {name} < 3 and {self.condition(1, shared)}:", f"    {name} += 1"],
                [
                    f"{name} = 0",
                    "while True:",
                    f"    {name} += 1",
                    f"    if {name} > {turns}:",
                    "        break",
                ],
            ]
        )
        self.counters.append((name, shared))
        body = self.block(depth - 1, in_loop=True)
        self.counters.pop()
        return head + body + ([f"w_1 = {name}"] if head[0].endswith("= 0") and self.chance(0.4) else [])

    def branch(self, depth, in_loop):
        lines = []
        for word in ["if", *self.pick([[], [], ["else"], ["else"], ["elif"], ["elif", "else"]])]:
            lines.append("else:" if word == "else" else f"{word} {self.condition(1, self.chance(0.3))}:")
            lines += self.block(depth - 1, in_loop)
            if self.chance(0.45 if in_loop else 0.1):
                jumps = ["break", "continue"] * 2 * in_loop + [f"return {', '.join(self.results)}"]
                lines.append("    " + self.pick(jumps))
        return lines

    def block(self, depth, in_loop, count=None):
        lines = []
        for _ in range(count or self.pick([1, 1, 2, 2, 3])):
            self.budget -= 1
            if depth > 0 and self.budget > 0 and self.chance(0.6):
                lines += self.loop(depth) if self.chance(0.45) else self.branch(depth, in_loop)
            else:
                lines.append(self.simple())
        return ["    " + line for line in lines]

    def function(self, name, extra, depth, budget):
        # A local that is not returned is dead after its last use, which frees its register and its mask.
        names = [f"{kind}_{place}" for kind in ["w", "flag", *self.dtypes] for place in range(3)]
        self.results, self.budget = self.rng.sample(names, self.rng.randint(1, 6)), budget
        lines = [
            f"w_0, w_1, w_2 = few, i, {extra or 'edge'}",
            "flag_0, flag_1, flag_2 = few > 0, i % 3 == 0, False",
            f"own, row = tr.local({self.room}, np.int64), np.array([i % 7, few, 5])",
        ]
        lines += [f"{t}_0, {t}_1, {t}_2 = np.{t}(5), x_{t}[{self.row}i], np.{t}(n % 9)" for t in self.dtypes]
        lines = ["    " + line for line in lines] + self.block(depth, False, count=depth + 1)
        lines = [f"def {name}({self.parameters}, {extra}):", *lines, f"    return {', '.join(self.results)}"]
        self.helpers.append((name, self.results))
        return "\n".join(lines) + "\n"

    def source(self):
        helper = self.function("helper", "given", 2, 5) if self.chance(0.5) else ""
        program = self.function("program", "", self.pick([2, 3, 4]), self.pick([8, 14, 20]))
        return f"TABLE = {TABLE}\n{helper}{program}"

    def call(self, lengths):
        """A shape, and the arguments for it."""
        seed, n = self.rng.randrange(2**30), self.pick(lengths)
        shape = (*[self.pick([1, 2, 3] if n < 200 else [1]) for _ in self.indices[1:]], n)
        order = np.random.default_rng(seed).integers(0, n, shape, self.pick(["int32", "int64"]))
        arguments = [n, self.rng.randint(-3, 6), self.pick(EDGES) * self.pick([1, 1, -1]), order]
        arguments += [np.zeros(7, np.int64), np.zeros((*shape, 3), np.int64)]
        for dtype in self.dtypes:
            arguments.append(
                sample((*shape[:-1], n + MARGIN), dtype, seed, 0.03 if "float" in dtype else 0.3)
            )
            arguments.append(sample(shape, dtype, seed + 1))
        # One long array, even if it is not used, gives every index of the call 64 bits.
        return shape, [*arguments, tr.broadcast_to(tr.asarray(0), (self.pick([1, 1, 2**31]),))]


@each("seed", SEEDS)
def test_a_random_kernel_computes_what_its_function_does(seed, tmp_path):
    writer = Writer(seed)
    source = writer.source()
    kernel = tr.kernel(load(tmp_path, source)["program"], checks=writer.chance(0.7))
    shape, arguments = writer.call([37, 64, 67, 131, 1100])
    layouts = [writer.pick(["dense"] * 4 + ["offset", "stepped", "reversed", "transposed"]) for _ in range(7)]
    summable = len(writer.results) <= 4 and not any("float" in name for name in writer.results)
    options = {"layouts": layouts, "summed": summable and writer.chance(0.3), "note": f"of\n{source}"}
    check(kernel, shape, *arguments, **options)
    # Another value of the same sign takes the same compiled code down other paths.
    arguments[1] = (arguments[1] + 1) % 7 if arguments[1] >= 0 else arguments[1] - 1
    check(kernel, shape, *arguments, **options)
