"""The arrays of a program that is being written, and the choice of operands from them."""

import math
import random

import numpy as np
from oracle import DTYPES

from .steps import input_step, numpy_run, outline

# Around a vector, a GPU block and a tile.
LONG_EXTENTS = [15, 16, 17, 33, 63, 64, 65, 129, 257, 511, 513, 1025, 4097]
# Past the sizes at which work is split among threads.
LARGE_SHAPES = [(2**18 + 3,), (70_000, 3), (3, 70_001), (2, 66_000, 2), (515, 515), (7, 5000, 5)]
LARGE_SHARE = 0.01


class Unsuitable(Exception):
    """The operands that were drawn do not suit the operation."""


def require(condition):
    if not condition:
        raise Unsuitable


def broadcasts_to(shape, target):
    return len(shape) <= len(target) and all(
        a in (1, b) for a, b in zip(shape[::-1], target[::-1], strict=False)
    )


class Pool:
    """NumPy runs each step as it is added, which gives shapes and dtypes. No choice depends on a value."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.pick = self.rng.choice
        self.steps, self.run, self.count = [], numpy_run(), 0
        self.usable, self.read_only = [], set()
        self.dtypes = [
            *self.rng.sample(DTYPES, self.pick([1, 2, 3])),
            self.pick(["float32", "float64", "int32"]),
        ]
        self.large = self.chance(LARGE_SHARE)
        self.shape = self.pick(LARGE_SHAPES) if self.large else self.small_shape()
        self.largest = max(2 * math.prod(self.shape), 3000)
        self.flavours = self.pick(
            [["ordinary"], ["ordinary", "whole"], ["ordinary", "whole", "spiked", "special"]]
        )

    def __getitem__(self, name):
        return self.run.arrays[name]

    def shape_of(self, expression):
        return np.shape(eval(expression, self.run.vocabulary, self.run.arrays))

    def chance(self, share):
        return self.rng.random() < share

    def small_shape(self):
        shape = [self.pick([1, 2, 3, 3, 4, 5, 7]) for _ in range(self.pick([1, 1, 2, 2, 2, 3, 3, 4]))]
        axis = self.rng.randrange(len(shape))
        match self.pick(["plain"] * 8 + ["long"] * 11 + ["square"] * 3 + ["empty", "0-d"]):
            case "long":
                shape[axis] = self.pick([n for n in LONG_EXTENTS if n * math.prod(shape) < 10_000] or [9])
            case "square":
                shape = [self.pick([2, 5, 16, 17, 40])] * 2
            case "empty":
                shape[axis] = 0
            case "0-d":
                shape = []
        return tuple(shape)

    # Adding steps

    def do(self, step):
        try:
            outline(self.run, step)
        except (TypeError, ValueError, OverflowError) as refusal:
            raise Unsuitable from refusal
        self.steps.append(step)

    def new_name(self):
        self.count += 1
        return f"v{self.count - 1}"

    def make(self, expression, usable=True):
        name = self.new_name()
        self.do(f"{name} = {expression}")
        if usable and self[name].size <= self.largest:
            self.usable.append(name)
        return name

    def given(self, shape, dtype=None, flavour=None):
        name, seed = self.new_name(), self.rng.randrange(1000)
        self.do(
            input_step(
                name, shape, dtype or self.pick(self.dtypes), seed, flavour or self.pick(self.flavours)
            )
        )
        self.usable.append(name)
        return name

    def drop(self, name):
        self.do(f"del {name}")
        self.usable.remove(name)

    # Choosing operands

    def array(self, kinds="biufc", suits=lambda _: True, writable=False):
        """Mostly the newest that suits, which makes chains to fuse."""
        names = [name for name in self.usable if self[name].dtype.kind in kinds and suits(self[name])]
        names = [name for name in names if not (writable and name in self.read_only)]
        require(names)
        if self.large and self.chance(0.8):
            names = [name for name in names if self[name].size > 50_000] or names
        return names[-1] if self.chance(0.3 if writable else 0.55) else self.pick(names)

    def partner(self, shape, kinds="biufc", dtype=None, may_grow=False):
        """An array that broadcasts to the shape, or with it if the result may grow."""

        def suits(x):
            if dtype is not None and x.dtype != dtype:
                return False
            if may_grow and all(
                1 in (a, b) or a == b for a, b in zip(x.shape[::-1], shape[::-1], strict=False)
            ):
                return math.prod(np.broadcast_shapes(x.shape, shape)) <= self.largest
            return broadcasts_to(x.shape, shape)

        names = [name for name in self.usable if self[name].dtype.kind in kinds and suits(self[name])]
        if names and self.chance(0.85 if len(names) > 1 else 0.5):
            return self.pick(names)
        if self.chance(0.4):
            shape = [self.pick([1, n, n]) for n in shape[self.rng.randint(0, len(shape)) :]]
        fitting = [
            [name for name in names if np.dtype(name).kind in kinds] for names in (self.dtypes, DTYPES)
        ]
        return self.given(shape, dtype or self.pick(fitting[0] or fitting[1]))

    def operand(self, shape, kinds="biufc", may_grow=False):
        """A partner, or now and then a Python number."""
        if self.chance(0.75):
            return self.partner(shape, kinds, may_grow=may_grow)
        numbers = {
            "b": ["True"],
            "i": ["0", "1", "2", "3", "7", "(-2)"],
            "f": ["0.5", "0.1", "(-1.5)"],
            "c": ["2j"],
        }
        return self.pick([number for kind in kinds for number in numbers.get(kind, [])])

    def axis(self, name):
        require(self[name].ndim)
        return self.rng.randrange(-self[name].ndim, self[name].ndim)

    def indices(self, extent, shape=None):
        """They are reduced to the extent where they are used, since any array may be written before then."""
        require(extent)
        if shape is not None:
            source = self.partner(shape, "iu")
        elif self.chance(0.5):
            source = self.array("iu")
        else:
            source = self.given(
                (self.pick([1, 3, 20, min(extent, 2**18)]),), self.pick(["int32", "int64", "uint8"])
            )
        signed = self[source].dtype.kind == "i"
        fits = extent <= np.iinfo(self[source].dtype).max and self[source].dtype != "uint64"
        text = f"{source} % {extent}" if fits else f"xp.astype({source}, 'int64') % {extent}"
        return text + (f" - {extent}" if signed and self.chance(0.3) else ""), self[source].size

    def window(self, extent, length):
        """A slice of exactly this length."""
        if length == 0:
            return "0:0"
        step = self.pick([step for step in (1, 1, 1, 2, 3) if (length - 1) * step < extent])
        first = self.rng.randrange(extent - (length - 1) * step)
        last = first + (length - 1) * step
        if self.chance(0.25):
            return f"{last}:{first - 1 if first else ''}:{-step}"
        return f"{first}:{last + 1}" + (f":{step}" if step > 1 else "")

    def part_of(self, shape):
        lengths = [self.pick([n, n, n, max(n - 1, 1), (n + 1) // 2]) if n else 0 for n in shape]
        return tuple(0 if self.chance(0.01) else n for n in lengths)

    def region(self, shape, part):
        """A subscript that takes a view of the shape `part`."""
        return ", ".join(map(self.window, shape, part)) or "..."
