"""Polynomials. Whole coefficients make their arithmetic exact."""

import numpy as np
import pytest
from oracle import assert_same, assert_within, backward_error, check, each, evaluate, sample, whole

import trine as tr

NUMBERS = ["int8", "uint64", "float16", "float32", "float64", "complex64"]


@each("dtype", NUMBERS)
def test_arithmetic(dtype):
    p, q = whole(4, dtype), np.array([0, 2, 1], "int16")
    for name in ["polyadd", "polysub", "polymul", "polyval"]:
        for arguments in ["p, q", "q, p", "p, 2", "p[:0], q", "p, 0 * q"]:
            evaluate(f"xp.{name}({arguments})", False, p=p, q=q)
    check("polyval", whole((3, 2), dtype), whole((4, 1), dtype), signed_zeros=False)


@each("dtype", ["bool", *NUMBERS])
def test_vander(dtype):
    for arguments in ["x", "x, 0", "x, 1", "x, 3, True", "x[:0], 3"]:
        evaluate(f"xp.vander({arguments})", False, x=whole(5, dtype))


@each("dtype", NUMBERS)
def test_poly(dtype):
    for arguments in ["z", "z[:1]", "z[:0]", "xp.concat([z, z.conj()])"]:
        evaluate(f"xp.poly({arguments})", False, z=whole(3, dtype))


def assert_near(got, want, condition):
    bound = condition * backward_error(max(want.shape, default=1), want.dtype) * np.abs(want).max(initial=0)
    assert_within(got, want, bound, want.dtype)


def test_the_characteristic_polynomial():
    x = sample((4, 4), "float64")
    assert_near(tr.poly(x), np.poly(x), 4)


@each("p", [[1, -3, 2], [0, 1, 0, 4, 0, 0], [2j, 1], np.float32([2, -1]), [0, 0], [3, 0], [5], []])
def test_roots(p):
    got, want = tr.roots(p), np.roots(p)
    assert_near(got[tr.argsort(got.real + got.imag)], want[np.argsort(want.real + want.imag)], 4)


@each("columns", [(), (2,)])
@each("options", [{}, {"cov": True}, {"cov": "unscaled"}, {"w": np.arange(1, 13), "cov": True}])
def test_polyfit(columns, options):
    x, y = np.linspace(-1, 1, 12), sample((12, *columns), "float64")
    got, want = (np.polyfit(xp.asarray(x), y, 2, **options) for xp in (tr, np))
    for one, other in zip(got, want, strict=True) if options else [(got, want)]:
        assert_near(one, other, np.linalg.cond(np.vander(x, 3)) ** 2)


@each("dtype", ["int32", "float32", "complex128"])
def test_polyfit_in_full(dtype):
    x, y = np.arange(-4, 5).astype(dtype), whole(9, dtype)
    got, want = tr.polyfit(x, y, 1, full=True), np.polyfit(x, y, 1, full=True)
    for place in (0, 1, 3):
        assert_near(got[place], want[place], 1)
    assert (int(got[2]), got[4]) == (want[2], want[4])


def test_polyfit_objects_to_too_few_points():
    with pytest.warns(np.exceptions.RankWarning):
        tr.polyfit([1, 2], [3, 4], 2)
    with pytest.raises(ValueError, match="more than 2 points"):
        tr.polyfit([1, 2], [3, 4], 1, cov=True)
    with pytest.raises(TypeError, match="shapes"):
        tr.polyfit([1, 2], [3], 1)


def test_real_if_close():
    for values in [[1 + 1e-15j], [1 + 1e-13j], np.complex64([1e-6j]), [1, 2], np.zeros(0, complex)]:
        for tolerance in (100, 1e-14):
            assert_same(tr.real_if_close(values, tolerance), np.real_if_close(values, tolerance))


@each("dtype, degree, constant", [("float64", 2, 1e170), ("float64", 6, 1e-240), ("float32", 40, 1e15)])
def test_roots_far_from_the_unit_circle(dtype, degree, constant):
    sizes = abs(tr.roots(np.r_[1, np.zeros(degree - 1), -constant].astype(dtype)))
    radius = np.full(degree, constant ** (1 / degree))
    assert_within(sizes, radius, radius * backward_error(degree, dtype), dtype)
