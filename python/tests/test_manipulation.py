import numpy as np
import pytest
from oracle import DTYPES, WIDTHS, assert_same, check, each, evaluate, sample

import trine as tr

VIEWS = [
    "xp.permute_dims(x, (1, 2, 0))",
    "xp.matrix_transpose(x)",
    "xp.swapaxes(x, 0, -1)",
    "xp.moveaxis(x, (0, 1), (-1, 0))",
    "xp.expand_dims(x, (0, -2))",
    "xp.squeeze(x[:, None])",
    "xp.flip(x)",
    "xp.flip(x, (0, 2))",
]
OTHERS = [
    "x.copy()",
    "x.T.ravel()",
    "xp.reshape(x, (x.shape[2], x.shape[0] * x.shape[1]))",
    "xp.unstack(x, axis=1)",
    "xp.broadcast_to(x[:, :, None], (2, *x.shape[:2], 3, x.shape[2]))",
    "xp.broadcast_arrays(x, x[:, :, :1])",
    "xp.roll(x, 11)",
    "xp.roll(x, (-1, 9, 2), (0, 2, 0))",
    "xp.tile(x, 2)",
    "xp.tile(x, (2, 1, 3, 1))",
    "xp.tile(x, (0, 2))",
    "xp.repeat(x, 3)",
    "xp.repeat(x, 2, axis=1)",
    "xp.repeat(x, 0, axis=-1)",
    "xp.repeat(x, xp.arange(x.shape[2]) % 3, axis=2)",
    "xp.concat([x, x[:1], x[:0], x[::-1]])",
    "xp.concat([x, x[..., 1:]], axis=-1)",
    "xp.concat([x, x.T], axis=None)",
    "xp.stack([x, x[::-1], x], axis=2)",
    "xp.hstack([x, x])",
    "xp.vstack([x.ravel(), x.T.ravel()])",
    "xp.tril(x, 1)",
    "xp.triu(x, -2)",
    "xp.diagonal(x, 1, 2, 0)",
    "xp.meshgrid(x.ravel()[:5], x.ravel()[:3])",
    "xp.meshgrid(x.ravel()[:5], x.ravel()[:3], x.ravel()[:2], indexing='ij')",
]
MODES = ["constant", "edge", "reflect", "symmetric", "wrap"]


@each("expression", VIEWS + OTHERS)
def test_rearrangements(expression):
    for dtype in WIDTHS:
        for shape in [(3, 4, 5), (1, 1, 1), (2, 0, 3)]:
            evaluate(expression, x=sample(shape, dtype, special=0.2))


@each("expression", [*VIEWS, "x.reshape(6, 10)", "x[:, 1:3].reshape(3, 10)", "xp.unstack(x)[1]", "x.imag"])
def test_views_write_through(expression):
    x = sample((3, 4, 5), "complex64")
    a = tr.asarray(x)
    for xp, base in ((np, x), (tr, a)):
        eval(expression, {"xp": xp, "x": base})[..., 1::2] = 9
    assert_same(a, x)


def test_reshape_is_a_view_whenever_numpy_can_make_one():
    x = sample((4, 6, 10), "int32")
    for expression in ("x", "x.T", "x[::2]", "x[:, ::-1]", "x[..., ::2]", "x[::-1, ::-1, ::-1]", "x[:, :3]"):
        host, a = (eval(expression, {"x": base}) for base in (x, tr.asarray(x)))
        first, second, third = host.shape
        for shape in [(-1,), (first, -1), (-1, third), (2, first // 2, 1, second, third), (third, -1)]:
            want = host.reshape(shape)
            if np.shares_memory(want, x):
                assert_same(a.reshape(shape, copy=False), want, f"{expression} to {shape}")
            else:
                with pytest.raises(ValueError):
                    a.reshape(shape, copy=False)


@each(
    "expression",
    [
        "x.T.ravel()",
        "xp.concat([x, x[::-1]], axis=1)",
        "xp.stack([x, x[::-1]], axis=-1)",
        "xp.roll(x, (100, -7), (0, 1))",
        "xp.tile(x, (1, 2))",
        "xp.repeat(x, xp.arange(x.shape[0]) % 3, axis=0)",
        "xp.pad(x, 2, 'reflect')",
        "xp.diff(x, axis=0)",
        "xp.triu(x, 1)",
    ],
)
def test_threaded_sizes(expression):
    for shape, dtype in [((389, 401), "float32"), ((70_001, 2), "int8")]:
        evaluate(expression, x=sample(shape, dtype))


def test_many_dimensions():
    evaluate("x.T.ravel()", x=sample((2, 2, 2) + (1,) * 27, "int64"))
    evaluate("xp.flip(x, (1, 4, 9)).T + x", x=sample((2,) * 12, "int16"))


def test_joining_promotes():
    for first in DTYPES:
        for second in DTYPES:
            x, y = sample(5, first), sample(5, second, 1)
            assert_same(tr.concat([tr.asarray(x), tr.asarray(y)]), np.concat([x, y]), f"{first} {second}")


def test_joining_more_pieces_than_a_kernel_has_operands():
    evaluate("xp.concat([x[i, : i % 5] for i in range(300)])", x=sample((300, 4), "float32"))
    evaluate("xp.stack([row + 1 for row in x], axis=1)", x=sample((300, 4), "float32"))


@each("mode", MODES)
@each("dtype", WIDTHS)
def test_pad(dtype, mode):
    # Some widths are several times the extent, so that the pattern repeats.
    for shape, width in [
        ((5,), 0),
        ((1,), 3),
        ((2,), (7, 4)),
        ((4, 5), (1, 13)),
        ((3, 1, 4), ((0, 2), (2, 1), (9, 0))),
        ((0, 3), ((0, 0), (1, 2))),
    ]:
        check("pad", sample(shape, dtype), pad_width=width, mode=mode)


@each("dtype", DTYPES)
def test_pad_with_constants(dtype):
    for shape in [(3, 4), (0, 2)]:
        check("pad", sample(shape, dtype), pad_width=(1, 2), constant_values=7)
        check("pad", sample(shape, dtype), pad_width=((2, 1), (1, 3)), constant_values=(0, 5))


@each("dtype", DTYPES)
def test_diff(dtype):
    x = sample((5, 37), dtype, special=0.1)
    for n, axis in [(0, 0), (1, -1), (2, 0), (4, 1), (5, 0), (9, 0)]:
        check("diff", x, n=n, axis=axis)
    evaluate("xp.diff(x, 2, prepend=x[:, :3], append=y)", x=x, y=sample((), dtype))


@each("dtype", DTYPES)
def test_diagonals(dtype):
    for k in (-7, -2, 0, 1, 6):
        for shape in [(0,), (4,), (3, 5), (5, 3), (0, 2)]:
            check("diag", sample(shape, dtype, special=0.3), k=k)
        assert_same(tr.eye(4, 6, k, dtype), np.eye(4, 6, k, dtype), k)
