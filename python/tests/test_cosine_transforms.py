import itertools

import numpy as np
import scipy.fft
from oracle import LAYOUTS, each, sample
from replaying import agrees, replays
from with_scipy import assert_like, assert_refused, check_against

import trine as tr

TYPES = [1, 2, 3, 4]


def check(name, *arguments, **options):
    __tracebackhide__ = True
    check_against(getattr(scipy.fft, name), getattr(tr.fft, name), *arguments, **options)


def test_the_definition():
    x, k = sample(9, "float64"), np.arange(9)
    angles = np.pi * (2 * k + 1) / 18
    assert_like(tr.fft.dct(x), 2 * np.cos(k[:, None] * angles) @ x)
    assert_like(tr.fft.dst(x), 2 * np.sin((k[:, None] + 1) * angles) @ x)


@each("kind", TYPES)
@each("name", ["dct", "idct", "dst", "idst"])
def test_lengths_and_norms(name, kind):
    for length, norm in itertools.product([1, 2, 3, 8, 15], [None, "ortho", "forward"]):
        if length > 1 or kind > 1 or "dst" in name:
            check(name, sample(length, "float64"), kind, norm=norm)
    check(name, sample(8, "float64"), kind, norm="ortho", orthogonalize=False)
    check(name, sample(8, "float64"), kind, orthogonalize=True)


@each("kind", TYPES)
def test_dtypes_layouts_and_axes(kind):
    for dtype, layout in zip(["float32", "int16", "complex128", "float16", "float64"], LAYOUTS, strict=False):
        x = sample((6, 5, 4), dtype)
        check("dct", x, kind, 9, 0, layout=layout)
        check("idst", x, kind, 3, 1, layout=layout)
        check("dctn", x, kind, layout=layout)
        check("idctn", x, kind, (7, -1), (2, 0), "ortho", layout=layout)
    check("dct", np.ones((0, 4)), kind)


def test_in_a_compiled_function():
    with replays(1):
        agrees(
            lambda x: tr.fft.idst(tr.fft.dctn(x), 4),
            [(tr.asarray(sample((6, 8), "float64", seed)),) for seed in range(2)],
        )


@each("real", [False, True])
def test_fast_lengths(real):
    for target in [*range(300), 10**6 + 1, 2**40 + 1]:
        assert tr.fft.next_fast_len(target, real) == scipy.fft.next_fast_len(target, real)


def test_errors():
    assert_refused(tr.fft, "dct(x, 5)", "the type must be from 1 to 4, not 5")
    assert_refused(tr.fft, "dct(x[:1], 1)", "the length along axis 0 cannot be 1")
    assert_refused(tr.fft, "dst(x[:0])", "the length along axis 0 cannot be 0")
    assert_refused(tr.fft, "idct(x, n=-1)", "the length cannot be -1")
    assert_refused(tr.fft, "idst(x, norm='unit')", "'unit' is not one of backward, ortho, forward")
    assert_refused(tr.fft, "dctn(x, s=(3, 4), axes=0)", r"lengths \(3, 4\) do not match axes")
    assert_refused(tr.fft, "idctn(x, axes=1)", "axis 1")
    assert_refused(tr.fft, "next_fast_len(-1)", "the target must be from 0")
