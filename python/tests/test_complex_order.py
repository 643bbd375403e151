"""Complex numbers are ordered by their real parts, and then by their imaginary ones."""

import itertools

import numpy as np
from oracle import COMPLEX, each, evaluate, sample, whole

import trine as tr

PARTS = [-np.inf, -1, 1, np.inf, np.nan]
SPECIAL = np.array([complex(*parts) for parts in itertools.product(PARTS, PARTS)])


def with_gaps(shape, dtype):
    """Ties, and NaN in one part or the other."""
    x = whole(shape, dtype)
    x.reshape(-1)[3::17] = complex(np.nan, 2)
    x.reshape(-1)[5::23] = complex(1, np.nan)
    return x


@each("dtype", COMPLEX)
@each("name", ["less", "less_equal", "greater", "greater_equal", "minimum", "maximum", "fmin", "fmax"])
def test_every_pair(name, dtype):
    evaluate(f"xp.{name}(x[:, None], x)", x=SPECIAL.astype(dtype))


@each("dtype", COMPLEX)
@each("shape", [(1, 1), (9, 6), (3, 5000)])
@each("name", ["min", "max", "argmin", "argmax"])
def test_extremes(name, shape, dtype):
    for x, axis in itertools.product([whole(shape, dtype), with_gaps(shape, dtype)], [None, 0, 1]):
        evaluate(f"xp.{name}(x, {axis})", x=x)


@each("name", ["nanmin", "nanmax", "nanargmin", "nanargmax", "median", "nanmedian"])
def test_beside_nan(name):
    for shape, axis in itertools.product([(9, 6), (8, 7)], [None, 0, 1]):
        evaluate(f"xp.{name}(x, {axis})", False, x=whole(shape, "complex128"))
        x = with_gaps(shape, "complex128")
        np.testing.assert_array_equal(getattr(tr, name)(x, axis), getattr(np, name)(x, axis))


@each("name", ["min", "max", "argmin", "argmax"])
def test_infinite_extremes(name):
    for value in complex(np.inf, np.inf), complex(-np.inf, -np.inf):
        evaluate(f"xp.{name}(x)", x=np.full(7, value))


@each(
    "call",
    [
        "xp.clip(x, -1 + 1j, 2)",
        "xp.maximum.accumulate(x, 1)",
        "xp.minimum.reduceat(x, [0, 4])",
        "xp.max(x, 1, where=x.real < 2, initial=-9)",
        "x[x.real < 2].max()",
        "xp.ptp(x, 0)",
        "xp.pad(x, 1, 'maximum')",
        "xp.sort(x)",
        "xp.sort(y)",
    ],
)
def test_what_follows_from_the_order(call):
    evaluate(call, False, x=whole((9, 6), "complex64"), y=sample((9, 6), "complex64"))
