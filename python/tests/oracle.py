"""Seeded inputs, their strided Trine views, and every tolerance that the comparisons with NumPy use."""

import warnings
from contextlib import contextmanager

import numpy as np
import pytest

import trine as tr

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
ORDERED = ["bool", *INTEGERS, *FLOATS]
DTYPES = [*ORDERED, *COMPLEX]
LIBRARY = ["float32", "float64", *COMPLEX]  # What BLAS, LAPACK and FFT libraries compute in.
WIDTHS = ["bool", "int16", "float16", "float32", "int64", "complex64", "complex128"]  # Each way to move data.
LAYOUTS = ["dense", "transposed", "reversed", "stepped", "offset", "broadcast"]


def each(name, values):
    return pytest.mark.parametrize(name, list(values), ids=lambda value: str(value).replace(" ", ""))


@contextmanager
def quietly():
    """NumPy warns of the overflows, NaNs and empty slices that the tests are about."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", RuntimeWarning)
        yield


# Inputs


def _generator(shape, seed):
    return np.random.default_rng([seed, *np.atleast_1d(shape).astype(int)])


def _by_parts(dtype, make):
    """`make(part, dtype)` gives the real and the imaginary parts. Arithmetic would spoil infinite ones."""
    dtype = np.dtype(dtype)
    if dtype.kind != "c":
        return np.asarray(make(0, dtype)).astype(dtype)
    result = np.asarray(make(0, np.finfo(dtype).dtype)).astype(dtype)
    result.imag = make(1, np.finfo(dtype).dtype)
    return result


def special_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = [0, 1, 2, 7, info.bits - 1, info.bits, info.max - 1, info.max, info.min, info.min + 1]
        return np.array(values + ([-1, -2, -7] if info.min else []), dtype)
    info = np.finfo(dtype)
    sizes = np.array([0, 0.5, 1, 1.5, 2.5, info.smallest_subnormal, info.tiny, info.max, np.inf, np.nan])
    grid = np.meshgrid(*[np.concatenate([sizes, -sizes])] * (2 if dtype.kind == "c" else 1))
    return _by_parts(dtype, lambda part, _: grid[part].ravel())


def sample(shape, dtype, seed=0, special=0.0):
    """Integers over their whole range, or normal floats. `special` is the share of special values."""
    rng = _generator(shape, seed)

    def draw(_, real):
        if real.kind == "b":
            return rng.random(shape) < 0.5
        if real.kind == "f":
            return rng.standard_normal(shape)
        return rng.integers(np.iinfo(real).min, np.iinfo(real).max, shape, real, endpoint=True)

    values = _by_parts(dtype, draw)
    if special:
        values = np.where(rng.random(shape) < special, rng.choice(special_values(dtype), shape), values)
    return values


def whole(shape, dtype, seed=0, limit=3):
    """Small whole numbers: they tie often, and their sums and products are exact in any order."""
    rng = _generator(shape, seed)
    low, high = {"b": (0, 1), "u": (0, limit)}.get(np.dtype(dtype).kind, (-limit, limit))
    return _by_parts(dtype, lambda *_: rng.integers(low, high, shape, endpoint=True))


def with_nans(values, share=0.2):
    if values.dtype.kind not in "fc":
        return values
    return np.where(_generator(values.shape, 99).random(values.shape) < share, np.nan, values)


def view(values, layout):
    """A Trine view of these values. What lies between and around its elements is not zero."""
    if layout == "dense" or values.ndim == 0:
        return tr.asarray(values.copy())
    if layout == "transposed":
        return tr.asarray(values.T.copy()).T
    if layout == "reversed":
        return tr.flip(tr.asarray(np.flip(values).copy()))
    if layout == "stepped":
        shape, inside = (*values.shape[:-1], 2 * values.shape[-1]), np.s_[..., 1::2]
    else:
        assert layout == "offset"
        shape, inside = (*values.shape[:-1], values.shape[-1] + 3), np.s_[..., 1:-2]
    base = np.full(shape, 77).astype(values.dtype)
    base[inside] = values
    return tr.asarray(base)[inside]


def pair(values, layout):
    """Equal NumPy and Trine arrays. To broadcast, both repeat the first position of the first axis."""
    if layout != "broadcast":
        return values, view(values, layout)
    first = values[:1] if values.ndim else values
    return np.broadcast_to(first, values.shape).copy(), tr.broadcast_to(view(first, "dense"), values.shape)


def layouts_for(values, turn=0):
    """Every layout for a small array. A large one is dense, and takes its turn at one of the others."""
    return LAYOUTS if values.size <= 5000 else ["dense", LAYOUTS[1 + (turn + sum(values.shape)) % 5]]


def pairs(values, turn=0):
    """The NumPy array, the Trine one, and a description, for each of `layouts_for`."""
    for layout in layouts_for(values, turn):
        yield *pair(values, layout), f"{layout} {values.dtype}{list(values.shape)}"


# Tolerances


def eps(dtype):
    return float(np.finfo(dtype).eps)


def precise(values):
    """For a reference whose own error is negligible."""
    return np.asarray(values).astype(np.clongdouble if np.iscomplexobj(values) else np.longdouble)


def double(values):
    return np.asarray(values).astype(np.result_type(values, np.float64))


def ulps(exact, dtype, count):
    """`count` from the correctly rounded result, which is half of one from the exact."""
    info = np.finfo(dtype)
    exponent = np.frexp(np.clip(np.abs(exact), info.tiny, info.max))[1]
    return (count + 0.5) * np.ldexp(np.longdouble(info.eps), exponent - 1)


def roundings(size, dtype, count):
    """The error of `count` operations in `dtype` on numbers of this size."""
    return count * (eps(dtype) * np.abs(size) + float(np.finfo(dtype).smallest_subnormal))


def accumulated(exact, total_size, count, dtype):
    """For `count` terms that are combined in double precision, and then rounded to `dtype`."""
    return roundings(exact, dtype, 1) + roundings(total_size, "float64", count)


def backward_error(side, dtype):
    """Relative to the norm: the threshold of LAPACK's tests, 30 unit roundoffs times the side."""
    return 15 * max(side, 1) * eps(dtype)


def fft_error(length, dtype):
    """Relative to the norm. Bluestein's method takes three transforms, of up to four times the length."""
    return 3 * np.log2(4 * length) * eps(dtype)


# Comparisons


def fetch(got, shape, dtype, note=""):
    __tracebackhide__ = True
    assert isinstance(got, tr.Array), f"{note}: got a {type(got)}"
    assert (got.shape, got.dtype) == (shape, np.dtype(dtype)), note
    return np.asarray(got)


def _require(right, got, want, note):
    __tracebackhide__ = True
    if not np.all(right):
        first = tuple(np.argwhere(~right)[0].tolist())
        wrong = f"{np.count_nonzero(~right)} of {right.size} are wrong"
        pytest.fail(f"{note}: {wrong}; at {first}, {got[first]!r} should be {want[first]!r}")


def _identical(got, want, signed_zeros):
    if want.dtype.kind == "c":
        return _identical(got.real, want.real, signed_zeros) & _identical(got.imag, want.imag, signed_zeros)
    if want.dtype.kind != "f":
        return got == want
    same = (got == want) & (np.signbit(got) == np.signbit(want) if signed_zeros else True)
    return same | (np.isnan(got) & np.isnan(want))


def assert_same(got, want, note="", signed_zeros=True):
    """Equal dtype, shape and values, of an array or of each in a tuple. All NaNs are alike."""
    __tracebackhide__ = True
    if isinstance(want, tuple | list):
        for place, (one, other) in enumerate(zip(got, want, strict=True)):
            assert_same(one, other, f"{note}, result {place}", signed_zeros)
        return
    want = np.asarray(want)
    got = fetch(got, want.shape, want.dtype, note)
    _require(_identical(got, want, signed_zeros), got, want, note)


def assert_within(got, exact, bound, dtype, note=""):
    """Each value is within `bound` of the exact one, or is the NaN or infinity that this rounds to."""
    __tracebackhide__ = True
    exact = np.asarray(exact)
    got = fetch(got, exact.shape, dtype, note)
    with quietly():
        rounded = exact.astype(dtype)
        near = np.isfinite(exact) & (np.abs(got - exact) <= bound)
        _require(near | (got == rounded) | (np.isnan(got) & np.isnan(rounded)), got, exact, note)


def assert_small(error, bound, note=""):
    __tracebackhide__ = True
    error, bound = np.broadcast_arrays(error, bound)
    _require(error <= bound, error, bound, f"{note}, errors against their bounds")


def agree(function, *operands, note="", signed_zeros=True):
    """`function(xp, *operands)` gives the same with NumPy as with Trine, whatever the operands' layouts."""
    __tracebackhide__ = True
    for layout in layouts_for(max(operands, key=np.size), operands[0].itemsize):
        # Operands get different layouts, but for the dense case, which has paths of its own.
        start = LAYOUTS.index(layout)
        chosen = [LAYOUTS[(start + place) % 6 if start else 0] for place in range(len(operands))]
        hosts, arrays = zip(*map(pair, operands, chosen), strict=True)
        with quietly():
            want = function(np, *hosts)
        given = [f"{how} {x.dtype}{list(x.shape)}" for x, how in zip(hosts, chosen, strict=True)]
        assert_same(function(tr, *arrays), want, f"{note} of {', '.join(given)}", signed_zeros)


def check(name, *operands, signed_zeros=True, **options):
    """`agree`, for the function of this name."""
    __tracebackhide__ = True

    def call(xp, *arrays):
        return getattr(xp, name)(*arrays, **options)

    agree(call, *operands, note=f"{name} {options}", signed_zeros=signed_zeros)


def evaluate(expression, signed_zeros=True, **operands):
    """`agree`, for an expression in `xp` and the operands' names."""
    __tracebackhide__ = True

    def call(xp, *arrays):
        return eval(expression, {"xp": xp, **dict(zip(operands, arrays, strict=True))})

    agree(call, *operands.values(), note=expression, signed_zeros=signed_zeros)
