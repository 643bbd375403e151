"""The three ways to run a program. Beside its own variables, a program may use:

    xp, kernels     Trine and the user kernels, or what stands for them
    given(...)      a seeded input
    matmul(a, b)    a @ b
    held(x)         x; NumPy gets a copy, since it does not guard against every overlap
    read(x, ...)    notes the values that these have now
    kept            a list
    share(x)        a NumPy array over the memory of x
    outside(...)    a seeded NumPy array, and `borrow(h)` an array over its memory

Off the host no memory is shared, and the last three give Trine's own arrays, so that a seed means one program
on every backend.
"""

import operator
import sys
from functools import cache, partial

import numpy as np

import trine as tr

from .. import user_kernels

# NumPy need not match these bit for bit, unless they work on integers.
INEXACT = {"sum", "mean", "cumsum", "matmul", "dot", "multiply", "exp", "sin", "tanh"}


@cache
def _stock(dtype, dyadic):
    rng, count = np.random.default_rng(0), 400_000
    if np.dtype(dtype).kind in "biu":
        return rng.integers(*{"b": (0, 2), "u": (0, 200)}.get(dtype[0], (-999, 999)), count).astype(dtype)
    parts = rng.integers(-16, 17, (2, count)) / 8 if dyadic else rng.standard_normal((2, count))
    return (parts[0] + 1j * parts[1] if dtype[0] == "c" else parts[0]).astype(dtype)


def seeded_input(shape, dtype, seed):
    stock, size = _stock(dtype, seed % 3 == 0), int(np.prod(shape))
    return np.array(
        stock[seed : seed + size] if seed + size < len(stock) else np.resize(stock, size)
    ).reshape(shape)


def _run(code, **vocabulary):
    """What the program reads, as pairs of a line's number and values."""
    readings = []

    def read(*arrays):
        line = sys._getframe(1).f_lineno
        readings.extend((line, np.array(x)) for x in arrays)

    names = {"held": lambda x: x, "read": read, "kept": [], **vocabulary}
    try:
        exec(code, names)
    finally:
        names.clear()
    return readings


def _trine_vocabulary():
    def given(*recipe):
        return tr.asarray(seeded_input(*recipe))

    vocabulary = {"given": given, "matmul": operator.matmul}
    if tr.default_device().uses_host_memory:
        return vocabulary | {
            "share": np.asarray,
            "outside": seeded_input,
            "borrow": partial(tr.asarray, copy=False),
        }
    return vocabulary | {"share": lambda x: x[...], "outside": given, "borrow": lambda x: x[...]}


def as_written(code):
    return _run(code, xp=tr, kernels=user_kernels, **_trine_vocabulary())


# One operation at a time


def _unwrapped(x):
    if type(x) in (tuple, list):
        return type(x)(map(_unwrapped, x))
    return x.array if type(x) is _Finished else x


def _at_once(function, *operands, **options):
    result = function(*map(_unwrapped, operands), **{name: _unwrapped(x) for name, x in options.items()})
    if isinstance(result, tr.Array):
        tr.eval(result)
        result = _Finished(result)
    tr.synchronize()
    return result


class _Finished:
    """An array whose every operation has run before the next is called."""

    __slots__ = ["array"]

    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return np.array(self.array)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        found = _at_once(getattr, self, name)
        return partial(_at_once, found) if callable(found) else found


def _forward(name):
    method = getattr(tr.Array, name)
    setattr(_Finished, name, lambda *operands: _at_once(method, *operands))


for _name in ["add", "sub", "mul", "truediv", "floordiv", "mod", "and", "or", "xor", "rshift"]:
    for _prefix in ("", "r", "i"):
        _forward(f"__{_prefix}{_name}__")
for _name in ["neg", "abs", "invert", "lt", "le", "gt", "ge", "getitem", "setitem"]:
    _forward(f"__{_name}__")


class _Stepwise:
    """A module or a function whose calls run at once. The results of inexact ones are noted."""

    def __init__(self, target, name, noted):
        self._target, self._name, self._noted = target, name, noted

    def __getattr__(self, name):
        return _Stepwise(getattr(self._target, name), name, self._noted)

    def __call__(self, *operands, **options):
        result = _at_once(self._target, *operands, **options)
        if self._name in INEXACT:
            self._noted.append(np.array(result.array))
        return result


def one_at_a_time(code):
    """The readings, and the result of each inexact operation."""
    noted = []
    vocabulary = {"xp": tr, "kernels": user_kernels, **_trine_vocabulary()}
    return _run(code, **{name: _Stepwise(x, name, noted) for name, x in vocabulary.items()}), noted


# NumPy


def _exact_and_bound(name, operands, options, dtype):
    """The result in double precision, and how far docs/numerics.md lets one in `dtype` be from it."""
    function, info = getattr(np, name), np.finfo(dtype)
    operands = [np.asarray(x, complex if dtype.kind == "c" else float) for x in operands]
    exact = function(*operands, **options)
    if name in ("exp", "sin", "tanh"):
        return exact, 5 * (float(info.eps) * abs(exact) + float(info.smallest_subnormal))
    sizes = function(*map(abs, operands), **options)
    if name in ("sum", "mean", "cumsum"):
        error = float(info.eps) * abs(exact) + 2 * operands[0].size * 2.0**-52 * sizes
        return exact, error + float(info.smallest_subnormal)
    terms = 4 + (0 if name == "multiply" else operands[0].shape[-1])
    return exact, terms * (float(info.eps) * sizes + float(info.smallest_subnormal))


class _NumPy:
    """Checks each of Trine's inexact results and goes on with it, so that all the rest must match exactly."""

    def __init__(self, noted):
        self._noted = iter(noted)

    def __getattr__(self, name):
        return partial(self._adopt, name) if name in INEXACT else getattr(np, name)

    def eval(self, *_):
        pass

    synchronize = eval

    def _adopt(self, name, *operands, **options):
        got, want = next(self._noted), getattr(np, name)(*operands, **options)
        assert (got.shape, got.dtype) == (want.shape, want.dtype), f"{name} gave {got.dtype}{got.shape}"
        if got.dtype.kind not in "fc":
            return want
        exact, bound = _exact_and_bound(name, operands, options, got.dtype)
        near = abs(got - exact) <= bound
        if not near.all():
            # Near the end of the range, whether a result overflows depends on the order of its terms.
            out_of_range = ~(abs(exact) + bound / float(np.finfo(got.dtype).eps) < np.finfo(got.dtype).max)
            assert (near | out_of_range).all(), f"{name} gave {got}, and should give {exact}"
        return got[()]


def in_numpy(code, noted):
    xp = _NumPy(noted)
    with np.errstate(all="ignore"):
        return _run(
            code,
            xp=xp,
            kernels=user_kernels.InNumPy,
            matmul=xp.matmul,
            held=lambda x: x.copy() if isinstance(x, np.ndarray) else x,
            given=seeded_input,
            outside=seeded_input,
            share=lambda x: x[...],
            borrow=lambda x: x[...],
        )
