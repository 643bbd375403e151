"""The modes of `pad` that compute their borders, and `linspace` between arrays, on which a ramp stands."""

import numpy as np
import pytest
from oracle import assert_same, assert_within, check, each, evaluate, precise, roundings, sample, whole

import trine as tr

WIDTHS = [2, (0, 4), ((4, 1), (0, 16))]


@each("dtype", ["uint8", "int32", "float64"])
@each(
    "options",
    [
        {"mode": "maximum"}, {"mode": "minimum", "stat_length": 2},
        {"mode": "mean", "stat_length": ((1, 2), (4, 2))}, {"mode": "median"},
        {"mode": "median", "stat_length": (2, 99)}, {"mode": "linear_ramp"},
        {"mode": "linear_ramp", "end_values": ((8, 1), (0, 4))}, {"mode": "reflect", "reflect_type": "odd"},
        {"mode": "symmetric", "reflect_type": "odd"}, {"constant_values": ((1, 2), (3, 4))},
    ],
)  # fmt: skip
def test_modes(options, dtype):
    for shape in [(4, 4), (1, 2)]:
        for width in WIDTHS:
            check("pad", whole(shape, dtype, limit=9), pad_width=width, signed_zeros=False, **options)


def test_other_forms():
    def ends(line, width, axis, options):
        line[: width[0]] = options["value"] + axis

    x = whole((2, 3), "int64")
    check("pad", x, pad_width=(2, 1), mode=ends, value=7)
    assert_same(tr.pad(x, {-1: (1, 2)}), np.pad(x, ((0, 0), (1, 2))))
    assert_same(tr.pad(x, 1, "empty")[1:-1, 1:-1], x)


@each(
    "options",
    [
        {"mode": "edge", "constant_values": 1}, {"mode": "maximum", "stat_length": 0},
        {"mode": "mean", "stat_length": -1}, {"mode": "reflect", "reflect_type": "other"}, {"mode": "other"},
    ],
)  # fmt: skip
def test_refusals(options):
    with pytest.raises(ValueError, match=r"pad|max"):
        tr.pad(tr.ones(3), 1, **options)


@each(
    "arguments",
    [
        "a, b, 5", "a, 2, 4, False", "0, b, 1", "a, b, 0", "a, b, 9, axis=-1", "a, b, 5, dtype=int",
        "a, b, 5, retstep=True", "0, 1, 4, False, True", "0, 1, 1, retstep=True", "a * 1j, b, 3",
        "[0, 1], (2, 5), 3",
    ],
)  # fmt: skip
def test_linspace(arguments):
    evaluate(f"xp.linspace({arguments})", False, a=whole((2, 3), "float64"), b=whole(3, "int8", 1) + 7)


def test_linspace_stays_in_range():
    start, stop = np.array([-1e308, 0, np.inf]), np.array([1e308, 2e-323, np.inf])
    want = [[-1e308, 0, np.inf], [0, 1e-323, np.inf], [1e308, 2e-323, np.inf]]
    assert_same(tr.linspace(tr.asarray(start), stop, 3), np.array(want))
    a, b = sample(5, "float64"), sample(5, "float64", 1)
    exact = np.linspace(precise(a), precise(b), 100)
    assert_within(
        tr.linspace(tr.asarray(a), b, 100), exact, roundings(abs(a) + abs(b), "float64", 3), "float64"
    )
