"""Writes expressions of a given shape and dtype.

An operation that NumPy need not match bit for bit is always spelled as one of `runs.INEXACT`. No value
depends on the sign of a zero, which `minimum` and `maximum` leave open in NumPy.
"""

import math
import re

import numpy as np

from .scope import is_fixed, may_be_empty, replaced

# X has the result's shape. A broadcasts to it, Y is such an array or a number, and C is a condition.
CHOICES = ["xp.where(C, X, Y)", "X.copy()"]
ORDERED = [*CHOICES, "xp.minimum(X, Y)", "xp.maximum(X, Y)", "abs(X)", "(-X)"]
SUMS = ["(X + Y)", "(X - Y)", "(Y - X)"] * 3
# These keep magnitudes, so that a long loop does not end in infinities, which would hide a wrong value.
DAMPED = ["((X + Y) * 0.5)", "((X - Y) * 0.625)"] * 4 + ["(X * xp.clip(A, -1, 1))", "(X * 0.75)"]
DAMPED += [*ORDERED, "(X / (abs(A) + 1))", "xp.sqrt(abs(X))", "xp.sin(X)", "xp.tanh(X)"]
INTEGER = [*SUMS, *ORDERED, "(X * 3)", "(X * Y)", "(X ^ Y)", "(X >> 1)", "(X // 3)", "(X % 61)", "(~X)"]
FORMS = {
    "damped": DAMPED,
    "f": [*SUMS, *DAMPED, *["(X * Y)"] * 5, "(X / 3)", "xp.square(X)", "xp.floor(X)", "(X % 2)"],
    "i": INTEGER,
    "u": INTEGER,
    "c": [*SUMS, *CHOICES, "(-X)", "xp.conj(X)", "xp.multiply(X, Y)", *["xp.multiply(X, 0.25)"] * 3],
    "b": ["(X & A)", "(X | A)", "(X ^ A)", "(~X)"],
}
NUMBERS = {
    "f": ["0.5", "2", "1", "0", "(-1.25)", "0.375"],
    "i": ["1", "2", "3", "0", "(-5)"],
    "u": ["1", "2", "3", "0", "7"],
    "c": ["0.5", "1", "2j"],
    "b": ["True", "False"],
}
PARTS = {"complex64": "float32", "complex128": "float64"}
FIELD = re.compile(r"\b[XAYC]\b")


def kind(dtype):
    return dtype[0]


def ordered_dtype(scope):
    dtype = scope.dtype()
    return PARTS.get(dtype, dtype)


def number(scope, dtype):
    if scope.iterations and dtype != "bool" and scope.chance(0.3):
        return "(i % 5 * 0.25)" if kind(dtype) == "f" else "(i % 5)"
    return scope.pick(NUMBERS[kind(dtype)])


def formula(scope, dtype, fields):
    """One elementwise operation, whose operands come from the functions in `fields`."""
    forms = FORMS["damped" if kind(dtype) == "f" and scope.iterations > 3 else kind(dtype)]
    return FIELD.sub(lambda field: fields[field[0]](), scope.pick(forms))


def expression(scope, shape, dtype, depth):
    """It may be a view of a variable."""
    if depth > 0 and scope.chance(0.6):
        return operation(scope, shape, dtype, depth - 1)
    if len(shape) > 1 and is_fixed(*shape) and scope.chance(0.03):
        return f"xp.broadcast_to({smaller(scope, shape, dtype, depth)}, {shape})"
    return scope.leaf(shape, dtype)


def smaller(scope, shape, dtype, depth):
    """An expression that broadcasts to the shape."""
    kept = [scope.chance(0.5) for _ in shape]
    text = expression(scope, tuple(n for n, keep in zip(shape, kept, strict=True) if keep), dtype, depth)
    if kept == sorted(kept):
        return text
    return f"{text}[{', '.join(':' if keep else 'None' for keep in kept)}]"


def broadcastable(scope, shape, dtype, depth):
    return (smaller if scope.chance(0.2) else expression)(scope, shape, dtype, depth)


def operand(scope, shape, dtype, depth):
    """What can be combined with an array of this shape and dtype, and changes neither."""
    if scope.chance(0.22):
        return number(scope, dtype)
    other = scope.dtype()
    promotes = other != dtype and kind(dtype) != "c" and np.can_cast(other, dtype)
    return broadcastable(scope, shape, other if promotes else dtype, depth)


def operation(scope, shape, dtype, depth):
    """An expression whose result shares no memory with a variable."""
    if dtype != "bool" and scope.chance(scope.variety):
        maker = scope.pick(scope.makers if shape else [reduction, reduction, product, converted, sliced])
        if text := maker(scope, shape, dtype, depth):
            return text
    return elementwise(scope, shape, dtype, depth)


def elementwise(scope, shape, dtype, depth):
    if dtype == "bool" and scope.chance(0.8):
        compared = ordered_dtype(scope)
        left, right = expression(scope, shape, compared, depth), operand(scope, shape, compared, 0)
        return f"({left} {scope.pick(['<', '>', '>=', '<='])} {right})"
    fields = {
        "X": lambda: expression(scope, shape, dtype, depth),
        "A": lambda: broadcastable(scope, shape, dtype, depth),
        "Y": lambda: operand(scope, shape, dtype, depth),
        "C": lambda: elementwise(scope, shape, "bool", 0),
    }
    return formula(scope, dtype, fields)


def indices(scope, extent, count):
    if count <= 4 and is_fixed(count) and scope.chance(0.3):
        return str([scope.between(-extent, extent - 1) for _ in range(count)])
    return f"({expression(scope, (count,), 'int64', 0)} % {extent})"


def widened(text, dtype):
    """Sums of integers have 64 bits."""
    return f"{text}.astype('{dtype}')" if kind(dtype) in "iu" and dtype != "int64" else text


def reduced(scope, text, source, dtype, options=""):
    """A reduction of `text`, which has the shape `source`."""
    names = ["sum", "sum"]
    if not may_be_empty(source):
        names += {"f": ["mean", "max", "min"], "c": ["mean"]}.get(kind(dtype), ["max", "min", "argmax"])
    name = scope.pick(names)
    if name == "argmax":
        return f"{text}.argmax({options}).astype('{dtype}')"
    if name in ("max", "min") or kind(dtype) in "iu":
        return widened(f"{text}.{name}({options})", dtype)
    total = f"xp.{name}({text}, {options})" if options else f"xp.{name}({text})"
    return _damped(scope, total, dtype, math.prod(source)) if name == "sum" else total


def _damped(scope, total, dtype, terms):
    if kind(dtype) != "f" or not (scope.iterations or scope.chance(0.5)):
        return total
    return f"({total} * {2.0 ** -min(terms.bit_length(), 14)})"


def _further_extent(scope, shape):
    """The extent of one more axis, which may grow with the loop."""
    extent = max(min(scope.pick(scope.shape), scope.largest // max(math.prod(shape), 1)), 1)
    return scope.growing((extent,))[0] if scope.iterations and scope.chance(0.3) else extent


# Each of these gives an operation, or None if it has none for the shape and dtype.


def reduction(scope, shape, dtype, depth):
    if not shape:
        source = scope.part_of(scope.shape) or scope.shape
        return reduced(scope, expression(scope, source, dtype, depth), source, dtype)
    if len(shape) > 2:
        return None
    axis = scope.between(0, len(shape))
    source = (*shape[:axis], _further_extent(scope, shape), *shape[axis:])
    return reduced(scope, expression(scope, source, dtype, depth), source, dtype, f"axis={axis}")


def product(scope, shape, dtype, depth):
    if len(shape) > 2 or math.prod(shape) > 2000:
        return None
    inner = _further_extent(scope, shape)
    split = scope.between(0, 1) if len(shape) == 1 else len(shape) // 2
    left = expression(scope, (*shape[:split], inner), dtype, depth)
    right = expression(scope, (inner, *shape[split:]), dtype, depth)
    text = f"{scope.pick(['matmul', 'matmul', 'xp.dot'])}({left}, {right})"
    return _damped(scope, text, dtype, 4 * inner)


def converted(scope, shape, dtype, depth):
    other = scope.pick([*scope.dtypes, "bool"])
    text = expression(scope, shape, other, depth)
    if kind(other) == "c" and kind(dtype) != "c":
        part = scope.pick(["real", "imag"])
        if PARTS[other] == dtype:
            return f"{elementwise(scope, shape, other, depth)}.{part}"
        text, other = f"{text}.{part}", PARTS[other]
    if kind(other) == "f" and kind(dtype) in "iu":
        # NumPy leaves the conversion of a float that is out of range undefined.
        text = f"xp.clip(xp.nan_to_num({text} * 8), 0, 100)"
    return f"{text}.astype('{dtype}')"


def sliced(scope, shape, dtype, depth):
    key = scope.subscript(scope.shape, shape)
    return key and f"{elementwise(scope, scope.shape, dtype, depth)}[{key}]"


def transposed(scope, shape, dtype, depth):
    order = scope.rng.sample(range(len(shape)), len(shape))
    source = tuple(shape[order.index(axis)] for axis in range(len(shape)))
    return f"xp.permute_dims({elementwise(scope, source, dtype, depth)}, {tuple(order)})"


def reshaped(scope, shape, dtype, depth):
    if not is_fixed(*shape):
        return None
    size = math.prod(shape)
    sources = [(size,), shape[::-1], *((n, size // n) for n in (2, 3, *scope.shape) if size % n == 0)]
    return f"{elementwise(scope, scope.pick(sources), dtype, depth)}.reshape({shape})"


def rolled(scope, shape, dtype, depth):
    shifts = [scope.pick(["1", "-1", "0", "2", "-7", "i" if scope.iterations else "1"]) for _ in shape]
    axis = scope.between(0, len(shape) - 1)
    every = f"({', '.join(shifts)},), axis={tuple(range(len(shape)))}"
    how = scope.pick([f"{shifts[0]}, axis={axis}"] * 4 + [every, every, shifts[0]])
    return f"xp.roll({expression(scope, shape, dtype, depth)}, {how})"


def padded(scope, shape, dtype, depth):
    if not is_fixed(*shape):
        return None
    widths = [scope.pick([(1, 1), (1, 1), (0, 0), (2, 0), (0, 1)]) if n > 2 else (0, 0) for n in shape]
    source = tuple(n - sum(width) for n, width in zip(shape, widths, strict=True))
    mode = scope.pick(["", "", ", constant_values=1", ", 'edge'", ", 'wrap'", ", 'reflect'", ", 'symmetric'"])
    return f"xp.pad({expression(scope, source, dtype, depth)}, {widths}{mode})"


def joined(scope, shape, dtype, depth):
    axis = scope.between(0, len(shape) - 1)
    extent = shape[axis]
    if not is_fixed(extent):
        return None
    if extent <= 4 and scope.chance(0.7):
        pieces = [expression(scope, replaced(shape, axis), dtype, depth) for _ in range(extent)]
        return f"xp.stack([{', '.join(pieces)}], axis={axis})"
    ends = sorted({extent, *(scope.pick([1, max(extent - 1, 1), scope.between(1, extent)]) for _ in "ab")})
    lengths = [end - start for start, end in zip([0, *ends], ends, strict=False)]
    pieces = [expression(scope, replaced(shape, axis, n), dtype, depth) for n in lengths]
    return f"xp.concat([{', '.join(pieces)}], axis={axis})"


def repeated(scope, shape, dtype, depth):
    axis = scope.between(0, len(shape) - 1)
    if not is_fixed(shape[axis]):
        return None
    times = scope.pick([n for n in (2, 3, 5, shape[axis]) if shape[axis] % n == 0])
    source = expression(scope, replaced(shape, axis, shape[axis] // times), dtype, depth)
    if scope.chance(0.5):
        return f"xp.repeat({source}, {times}, axis={axis})"
    return f"xp.tile({source}, {replaced((1,) * len(shape), axis, times)})"


def differenced(scope, shape, dtype, depth):
    axis = scope.between(0, len(shape) - 1)
    if not is_fixed(shape[axis]) or shape[axis] >= max(scope.shape):
        return None
    return f"xp.diff({expression(scope, replaced(shape, axis, shape[axis] + 1), dtype, depth)}, axis={axis})"


def gathered(scope, shape, dtype, depth):
    axis = scope.between(0, len(shape) - 1)
    extent = scope.shape[axis] if len(shape) == len(scope.shape) else max(int(shape[axis]), 1)
    source = expression(scope, replaced(shape, axis, extent), dtype, depth)
    return f"{source}[{':, ' * axis}{indices(scope, extent, shape[axis])}]"


def routine(scope, shape, dtype, depth):
    source, axis = expression(scope, shape, dtype, depth), scope.between(0, len(shape) - 1)
    if kind(dtype) != "c" and scope.chance(0.4):
        # With AVX-512, NumPy 2.4 may leave float16 out of order unless the sort is stable.
        return f"xp.sort({source}, axis={axis}, stable=True)"
    return _damped(scope, widened(f"xp.cumsum({source}, axis={axis})", dtype), dtype, shape[axis])


def vectorized(scope, shape, dtype, depth):
    if dtype not in ("float64", "int32") or scope.iterations > 3:
        return None
    return f"kernels.blend({expression(scope, shape, dtype, depth)}, {scope.leaf(shape, dtype)})"


MAKERS = [reduction, product, converted, sliced, rolled, joined] * 2
MAKERS += [transposed, reshaped, padded, repeated, differenced, gathered, routine, vectorized]
