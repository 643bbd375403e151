"""The lines and variables of a program that is being written, and the choice of views of them.

Nothing is run: each expression is written for a given shape and dtype, so a program is valid by construction.
"""

import math
import random
from dataclasses import dataclass
from itertools import combinations

DTYPES = ["float64"] * 8 + ["float32"] * 4 + ["int64", "int32", "int32", "int16", "uint8", "float16"]
DTYPES += ["complex64", "complex128"]
# Each row is a weight and a range of sizes. Tiny work runs at its call, and only larger work is merged.
SIZES = [(4, 1, 4), (46, 5, 120), (14, 121, 2000), (32, 3000, 9000), (4, 9001, 45_000)]


class Varying(int):
    """An extent that depends on the loop's counter. It prints as its formula, and counts as its maximum."""

    def __new__(cls, formula, least, most):
        extent = super().__new__(cls, most)
        extent.formula, extent.least = formula, least
        return extent

    def __repr__(self):
        return self.formula

    def __eq__(self, other):
        return repr(self) == repr(other)

    def __ne__(self, other):
        return not self == other

    __str__ = __repr__
    __hash__ = None


def is_fixed(*extents):
    return Varying not in map(type, extents)


def may_be_empty(shape):
    return any(getattr(extent, "least", extent) == 0 for extent in shape)


def replaced(shape, axis, *extents):
    return (*shape[:axis], *extents, *shape[axis + 1 :])


@dataclass(eq=False)
class Variable:
    name: str
    shape: tuple
    dtype: str
    writable: bool = True
    # Only of a row-major array is it certain that NumPy and Trine both reshape it as a view.
    row_major: bool = False


class Scope:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.inputs, self.lines, self.variables, self.names = [], [], [], 0
        # The count of the loop that is being written, or 0, and the variables that it must not delete.
        self.iterations, self.outer = 0, []
        # While this is a dictionary, slices repeat, so that statements meet at the same points.
        self.usual_windows = None
        self.dtypes = [self.pick(DTYPES) for _ in range(self.pick([1, 1, 1, 2, 2, 3]))]
        self.shape = self._main_shape()
        self.largest = max(2 * math.prod(self.shape), 64)

    def pick(self, choices):
        return choices[int(self.rng.random() * len(choices))]

    def between(self, least, most):
        return least + int(self.rng.random() * (most - least + 1))

    def chance(self, share):
        return self.rng.random() < share

    def _main_shape(self):
        _, least, most = self.rng.choices(SIZES, [row[0] for row in SIZES])[0]
        size, rank = self.between(least, most), self.pick([1, 1, 2, 2, 2, 2, 3])
        side = max(round(size ** (1 / rank)), 1)
        if self.chance(0.45):
            return (side,) * rank
        shape = [min(self.pick([1, 2, 3, 4, 8, side + 1, side + 3, 2 * side]), size) for _ in range(rank - 1)]
        shape.insert(self.between(0, rank - 1), max(size // math.prod(shape), 1))
        return tuple(shape)

    # Lines and variables

    def emit(self, line):
        self.lines.append("    " + line if self.iterations else line)

    def new_name(self, letter="v"):
        self.names += 1
        return f"{letter}{self.names}"

    def recipe(self, shape, dtype):
        return f"{shape}, '{dtype}', {self.between(0, 999)}"

    def given(self, shape, dtype):
        """A new input. It is made at the top of the program, so it may be asked for anywhere."""
        variable = Variable(self.new_name(), tuple(map(int, shape)), dtype, row_major=True)
        self.inputs.append(f"{variable.name} = given({self.recipe(variable.shape, dtype)})")
        self.variables.insert(0, variable)
        self.outer.append(variable)
        return variable

    def bind(self, text, shape, dtype, **properties):
        variable = Variable(self.new_name(), shape, dtype, **properties)
        self.emit(f"{variable.name} = {text}")
        self.variables.append(variable)
        return variable

    def drop(self, variable):
        if variable in self.variables and not (self.iterations and variable in self.outer):
            self.variables.remove(variable)
            self.emit(f"del {variable.name}")

    def dtype(self):
        return self.dtypes[0] if self.chance(0.6) else self.pick(self.dtypes)

    def array(self):
        """A writable variable with axes of fixed extents, and more often a large one."""
        found = [v for v in self.variables if v.writable and v.shape and is_fixed(*v.shape)]
        if not found:
            return self.given(self.shape, self.dtype())
        return max(self.pick(found), self.pick(found), key=lambda v: math.prod(v.shape))

    # Shapes and views

    def part_of(self, shape):
        """The shape of a view: everything, the interior, a row, a column, an element, or a growing part."""
        match self.pick(["all"] * 6 + ["inner"] * 4 + ["any", "any", "line", "line", "element", "growing"]):
            case "all":
                return shape
            case "inner":
                cut = self.pick([1, 2, 2])
                return tuple(n - cut if n > cut and self.chance(0.8) else n for n in shape)
            case "line" if shape:
                return replaced(shape, self.between(0, len(shape) - 1))
            case "element":
                return ()
            case "growing" if self.iterations and shape:
                return self.growing(shape)
        return tuple(self.pick([n, (n + 1) // 2, self.between(1, n)]) for n in shape)

    def growing(self, shape):
        axis = self.between(0, len(shape) - 1)
        span = min(self.iterations - 1, shape[axis])
        counter = "i" if span == self.iterations - 1 else f"i % {span + 1}"
        least = self.pick([0, min(1, shape[axis] - span), shape[axis] - span])
        formula = self.pick([f"({counter} + {least})", f"({least + span} - {counter})"])
        return replaced(shape, axis, Varying(formula, least, least + span))

    def position(self, last):
        """A number from 0 to `last`, which may move with the loop."""
        if self.iterations and last and self.chance(0.3):
            counter = "i" if last >= self.iterations else f"i % {last + 1}"
            return self.pick([counter, counter, f"{last} - {counter}"])
        return self.pick([0, last, last // 2, self.between(0, last)])

    def window(self, extent, length):
        """A slice of exactly this length."""
        if self.usual_windows is None or self.chance(0.12):
            return self._new_window(extent, length)
        key = f"{extent} {length}"
        if key not in self.usual_windows:
            self.usual_windows[key] = self._new_window(extent, length)
        return self.usual_windows[key]

    def _new_window(self, extent, length):
        if extent == length:
            return "::-1" if self.chance(0.07) else ":"
        step = self.pick([1, 1, 2, 3])
        step = step if (length - 1) * step < extent else 1
        first = self.position(extent - max(length - 1, 0) * step - 1)
        stride = f":{step}" if step > 1 else ""
        if isinstance(first, str) or not is_fixed(length):
            return f"{first}:{first} + {length}{stride.replace(':', ' * ')}{stride}"
        last = first + (length - 1) * step
        if self.chance(0.12):
            return f"{last}:{first - 1 if first else ''}:{-step}"
        return f"{first}:{last + 1}{stride}"

    def subscript(self, extents, shape):
        """One that takes a view of `shape` from an array of `extents`, or None if there is none."""

        def fits(axes):
            lengths = dict(zip(axes, shape, strict=True))
            return all(
                lengths.get(axis, 1) <= n if is_fixed(n) else lengths.get(axis) == n
                for axis, n in enumerate(extents)
            )

        choices = list(filter(fits, combinations(range(len(extents)), len(shape))))
        if not choices:
            return None
        lengths = dict(zip(self.pick(choices), shape, strict=True))
        parts = [
            self.window(n, lengths[axis]) if axis in lengths else str(self.position(n - 1))
            for axis, n in enumerate(extents)
        ]
        return ", ".join(parts) if set(parts) - {":"} else "..."

    def cut(self, variable, shape):
        """A view of the variable as its base and its subscript, or None."""
        base, extents = variable.name, variable.shape
        if len(extents) > 1 and self.chance(0.08):
            key = self.subscript(extents[::-1], shape)
            if key:
                return f"{base}.T", key
        key = self.subscript(extents, shape)
        return key and (base, key)

    def view(self, shape, dtype, writable=False):
        """A base and a subscript. It is often of the newest variable that suits, which makes chains."""
        found = [
            v
            for v in self.variables
            if v.dtype == dtype and len(v.shape) >= len(shape) and (v.writable or not writable)
        ]
        while found:
            variable = found.pop(-1 if self.chance(0.3) else self.between(0, len(found) - 1))
            if view := self.cut(variable, shape):
                return view
        extents = self.shape if self.subscript(self.shape, shape) else [max(int(n), 1) for n in shape]
        return self.cut(self.given(extents, dtype), shape)

    def leaf(self, shape, dtype):
        base, key = self.view(shape, dtype)
        return base if key == "..." else f"{base}[{key}]"
